//! The only code that knows Claude Code's files, hooks and wrapper. It reads them tolerantly: an
//! unknown field or row is kept or skipped, never an error.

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
