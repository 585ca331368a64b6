//! Windows: named tmux panes that the agent and the person share. This crate is the tools' side;
//! each window's server is the program `ct-recorder`.
//!
//! - A [`SharedSession`] is one caller's view of the tmux session. It finds a [`Window`] by its name
//!   ([`Target`]) and [`Project`], or opens one ([`launch`], [`start`]).
//! - A window has a private folder ([`store`]) with its record and its recorder's socket, so a call
//!   to an open window never starts tmux.
//! - [`Window::ask`] sends a request of the [`protocol`], and [`client::follow`] turns the answer into
//!   text and an outcome.
//! - An [`Overview`] follows the state of all windows at once.
//! - [`shell`], [`waiting`] and [`tty`] are what both sides know about shells, prompts and terminals.

pub mod activity;
pub mod at_prompt;
pub mod attach;
pub mod client;
pub mod keys;
pub mod lasting;
pub mod launch;
mod name;
mod overview;
mod pattern;
pub mod processes;
mod project;
pub mod protocol;
mod server_args;
mod session;
pub mod shell;
pub mod start;
pub mod store;
pub mod tty;
pub mod typed_line;
pub mod waiting;
mod window;

pub use keys::Stroke;
pub use name::Target;
pub use overview::{Overview, WindowState};
pub use pattern::Pattern;
pub use project::Project;
pub use server_args::ServerArgs;
pub use session::{Listed, Reach, SharedSession};
pub use waiting::Prompt;
pub use window::Window;

/// No window's log holds more bytes.
pub const LONGEST_LOG: u64 = 65 << 20;
