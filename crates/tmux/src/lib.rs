//! The only code that speaks to tmux. Users' text stays text: callers pass plain arguments, and
//! wrap in [`literal`] those that tmux expands as a format.

mod clients;
mod control;
mod open;
mod pane;
mod private;
mod process;
mod seat;
mod server;
mod windows;

pub use clients::Client;
pub use control::{PaneViewer, Snapshot, Typing};
pub use open::NewWindow;
pub use pane::{Capture, Pane, PaneId};
pub use process::NoAnswer;
pub use seat::Seat;
pub use server::{Script, Server, is_harmless, literal};
pub use windows::Pipe;
