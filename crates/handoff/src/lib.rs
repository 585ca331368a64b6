//! Brings a command, or a prompt, in front of the person.
//!
//! Each tmux server has at most one *watcher* (`handoff-exec start`), a process on a terminal that
//! only the person types into. It gives each request a turn, in order. This crate is the asking side:
//!
//! - [`hand_off`] has the watcher run a whole command, and waits for its result.
//! - [`Question`] borrows the person's screen and keys for a command that runs elsewhere.
//!
//! Either starts a watcher if none is running. [`admission`] says which commands may be handed off,
//! [`sudo`] whether a sudo needs the person at all, and [`protocol`] what goes over the socket.

pub mod admission;
mod client;
pub mod link;
pub mod protocol;
mod question;
pub mod script;
pub mod sudo;
mod wait;

pub use client::{Call, Outcome, hand_off, require_person};
pub use protocol::{Asker, Effects, Finished, Shell, Status, UNANSWERED};
pub use question::{Answer, Question};
pub use sudo::is_exempt;
