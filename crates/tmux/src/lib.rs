//! The only code that speaks to tmux. A [`Server`] has a method for each thing that the tools do
//! there, and each call has a time limit.
//!
//! Users' text stays text: a `Script` is a list of plain arguments, and those that tmux expands as a
//! format go through `literal`. Neither leaves this crate.

mod clients;
mod control;
#[doc(hidden)]
pub mod control_message;
mod keys;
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
pub use server::{Server, is_harmless};

use server::{Script, literal};
pub use windows::Pipe;
