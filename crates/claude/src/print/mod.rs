//! What `claude -p` prints, made from the rows of an interactive session's transcript. No I/O
//! but for a subagent's description.

mod ledger;
mod lines;
mod outcome;
mod partial;
mod turn;
mod turns;

pub use ledger::Ledger;
pub use lines::{Message, prompt_in};
pub use outcome::{Cost, Denial, Ending, Outcome};
pub use partial::Partials;
pub use turn::Turn;

/// A random UUID, version 4.
pub fn uuid() -> String {
    let bits = fastrand::u128(..) & !(0xf << 76 | 0x3 << 62) | 0x4 << 76 | 0x2 << 62;
    let hex = format!("{bits:032x}");
    [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
}
