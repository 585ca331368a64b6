//! What every tool shares: how it starts, fails and exits, and how it keeps private files.
//!
//! A binary is `base::main(tool::run)`. That parses the arguments, calls `run`, and turns an error
//! into `tool: cause; next step` on stderr and one of the codes of [`Exit`]. A process with no stderr
//! that anyone reads writes to the [`log`] instead. The other modules are small helpers over the
//! system. None of them knows about tmux or Claude Code.

pub mod backwards;
mod entry;
mod exit;
pub mod exports;
pub mod files;
pub mod fingerprint;
pub mod hash;
pub mod log;
pub mod process;
pub mod program;
pub mod quote;
pub mod signals;
pub mod socket;
pub mod text;
pub mod time;

pub use entry::{main, note, report};
pub use exit::{Exit, OrExit, did_not_start, may_have_started};
