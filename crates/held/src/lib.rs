//! Holds an interactive Claude Code on a tmux server of its own.
//!
//! The pane runs a [`keeper`], and Claude Code is its child. Whoever drives the session has a
//! [`Lease`], a connection to the keeper: when that closes, even by SIGKILL, the keeper ends the
//! session and removes every trace, unless it was told to keep it.

mod claim;
mod folder;
pub mod keeper;
pub mod keyboard;
mod launch;
mod lease;
mod orders;
mod session;
mod startup;

pub use claim::Claim;
pub use folder::{Folder, sweep};
pub use launch::{Environment, Launch, find_helper};
pub use lease::Lease;
pub use session::Held;
pub use startup::Startup;

/// Names the session's folder, for the helper programs that Claude Code starts.
pub const FOLDER_VARIABLE: &str = "CLAUDE_TERM_HELD";

/// The first argument of `claude-tmux` when it runs as one of those helpers.
pub const HELPER_FLAG: &str = "--held-helper";

/// The word after that flag which makes it the [`keeper`].
pub const KEEPER: &str = "keeper";

/// How long a kept session may idle by default.
pub const IDLE_LIMIT: std::time::Duration = std::time::Duration::from_secs(30 * 60);
