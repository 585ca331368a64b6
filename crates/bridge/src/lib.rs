//! The way into a running Claude Code.
//!
//! ```text
//! Claude Code [ mod/register.js ] <── pipes ──> ct-mirror bridge <── socket ──> this crate
//! ```
//!
//! The mod runs inside Claude Code, and only passes things on. It starts one `ct-mirror bridge`,
//! which makes the decisions and lives as long as the session. [`Bridge`] is that process's client:
//! it submits a prompt, runs a command, interrupts, and follows turns as they happen.
//!
//! The mod is optional, so every caller must work without a bridge. Nothing here checks who is
//! calling: a tool does that before it speaks as the person.

mod client;
pub mod files;
pub mod pre_tool_use;
pub mod protocol;
mod stand_in;

pub use client::{Bridge, Events, judged};
pub use files::{MOD_FILE, MOD_SOURCE, is_installed, last_usage};
pub use protocol::Event;
pub use protocol::Judged;
pub use stand_in::StandIn;
