//! What every tool shares: how it starts, fails and exits, and how it keeps private files.

mod entry;
mod exit;
pub mod exports;
pub mod files;
pub mod fingerprint;
pub mod process;
pub mod program;
pub mod quote;
pub mod signals;
pub mod socket;
pub mod text;
pub mod time;

pub use entry::{main, note, report};
pub use exit::{Exit, OrExit};
