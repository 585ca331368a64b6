//! Brings a command, or a prompt, in front of the person.
//!
//! Each tmux server has at most one *watcher* (`handoff-exec start`), a process on a terminal that
//! only the person types into. It gives each request a turn, in order. This crate is the asking side:
//!
//! - [`hand_off`] has the watcher run a whole command, and waits for its result.
//! - [`Question`] borrows the person's screen and keys for a command that runs elsewhere.
//!
//! Either starts a watcher if none is running. [`Listing`], [`View`] and [`act`] are for programs
//! that show the person what waits. [`admission`] says which commands may be handed off, [`sudo`]
//! whether a sudo needs the person at all, and [`protocol`] what goes over the socket.

pub mod address;
pub mod admission;
mod client;
mod first_version;
mod hint;
mod job;
pub mod link;
pub mod protocol;
mod question;
mod remote;
pub mod sudo;
mod wait;

pub use client::{Outcome, hand_off, require_person};
pub use hint::AttachHint;
pub use job::Handoff;
pub use protocol::{Action, Asker, Finished, Pending, Stage, UNANSWERED};
pub use question::{Answer, Question};
pub use remote::{Listing, Sight, View, act, is_watcher_running};
pub use sudo::is_exempt;
