//! The only code that knows Claude Code's files, hooks and wrapper. It reads them tolerantly: an
//! unknown field or row is kept or skipped, never an error.
//!
//! - A Bash call: [`wrapper`] decodes the line that Claude Code gives its shell prefix,
//!   [`environment`] reads the variables that come with it, and [`Caller`] says whose call it is.
//! - Its files: [`settings`], [`state_file`], the running [`sessions`] and each one's [`transcript`].
//! - What hooks read and answer: [`pre_tool_use`], [`permission_request`] and [`stop_hook`].
//! - Ways into a running session: [`inbox`], [`channel`] and [`mods`].
//! - For `claude-tmux`: the [`interactive`] program's flags, keys and screen, and what `claude -p`
//!   would [`print`](mod@print).

pub mod bash_rule;
mod caller;
pub mod channel;
pub mod environment;
pub mod hook_context;
pub mod inbox;
pub mod interactive;
pub mod mods;
pub mod permission_request;
pub mod pre_tool_use;
pub mod print;
pub mod rpc;
pub mod session_settings;
pub mod sessions;
pub mod settings;
pub mod state_file;
pub mod stop_hook;
pub mod transcript;
pub mod wrapper;

pub use caller::Caller;
