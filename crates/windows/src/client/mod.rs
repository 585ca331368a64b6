//! The tools' side of a recorder: asking it, following what it sends, and reporting the result.

mod follow;
mod link;
mod notices;
mod plan;
mod report;
mod text;

pub use follow::follow;
pub use link::Link;
pub use plan::{End, Outcome, Plan, Streaming, pattern};
pub use report::{Printer, conclude};
