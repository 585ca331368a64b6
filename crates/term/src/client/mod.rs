//! The tools' side of a recorder: asking it, following what it sends, and reporting the result.

mod follow;
mod link;
mod notices;
mod report;

pub use follow::{End, Outcome, Plan, Streaming, follow, pattern};
pub use link::Link;
pub use report::{Printer, conclude};
