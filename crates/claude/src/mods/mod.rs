//! What Claude Code's mod API says, in the messages between our mod and its bridge.

mod calls;
mod messages;
mod turns;

pub use calls::{Check, Decision, HookResults, ShellCall, ShellInput, SubagentCall, Verdict};
pub use messages::{Done, FromMod, Heard, Order, ToMod, is_unknown_command};
pub use turns::{Chunk, EndReason, Step, Turn, TurnEnd, TurnUsage, Usage};
