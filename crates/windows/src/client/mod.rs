//! The tools' side of a recorder: asking it, following what it sends, and reporting the result.

mod follow;
mod link;
mod notices;
mod plan;
mod report;
mod text;

pub use follow::{follow, stop};
pub use link::Link;
pub(crate) use link::Silence;
pub use plan::{End, Outcome, Plan, Streaming};
pub use report::{Printer, conclude};
