//! Holds an interactive Claude Code on a tmux server of its own, so that a program can drive it
//! and a person can attach to it.
//!
//! ```text
//! driver ── Lease ──> keeper (the tmux pane's program) ──> Claude Code
//! ```
//!
//! A driver, such as `claude-tmux`, creates a [`Folder`] for the session's files and gives
//! [`Lease::start`] a [`Launch`]. The [`Lease`] is its connection to the [`keeper`]. When that
//! closes, even by SIGKILL, the keeper ends the session and removes every trace, unless it was told
//! to keep it. A later driver finds a kept session with [`Held::of`] and calls [`Lease::take`].
//!
//! Anyone with a [`Held`] can look at the screen, attach, or type through the [`keyboard`].

mod census;
mod claim;
mod cleanup;
pub mod editor;
mod environment;
mod folder;
mod helper;
pub mod keeper;
pub mod keyboard;
mod launch;
mod lease;
mod link;
mod protocol;
mod record;
mod session;
mod startup;
mod terminate;

pub use census::Census;
pub use claim::Claim;
pub use cleanup::sweep;
pub use environment::Environment;
pub use folder::Folder;
pub use helper::{FOLDER_VARIABLE, HELPER_FLAG, KEEPER, find_helper};
pub use launch::Launch;
pub use lease::Lease;
pub use protocol::IDLE_LIMIT;
pub use session::Held;
pub use startup::Startup;
