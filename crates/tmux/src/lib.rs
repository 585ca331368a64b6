//! The only code that speaks to tmux. Users' text stays text: callers pass plain arguments, and
//! wrap in [`literal`] those that tmux expands as a format.

mod clients;
mod pane;
mod private;
mod server;

pub use clients::Client;
pub use pane::{Capture, Pane, PaneId};
pub use server::{Script, Server, is_harmless, literal};
