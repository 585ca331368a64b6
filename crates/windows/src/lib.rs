//! Shared windows: finding and creating them, the hooks in their shells, and the recorder that
//! stands between a window and the tools.

pub mod activity;
pub mod at_prompt;
pub mod client;
pub mod keys;
pub mod launch;
mod name;
mod project;
pub mod protocol;
mod server_args;
mod session;
pub mod shell;
pub mod start;
pub mod store;
pub mod tty;
pub mod waiting;
mod window;

pub use keys::Stroke;
pub use name::Target;
pub use project::Project;
pub use server_args::ServerArgs;
pub use session::{Listed, Reach, Session};
pub use store::state_dir;
pub use waiting::Prompt;
pub use window::Window;

/// No window's log holds more bytes.
pub const LONGEST_LOG: u64 = 65 << 20;
