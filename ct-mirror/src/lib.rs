//! Follows and answers a running Claude Code session.
//!
//! [`stream`] turns a session or a transcript into events, [`driver`] acts on a session, and
//! [`permission`] carries permission requests out of a session and verdicts back in.

mod channel;
mod commands;
pub mod driver;
pub mod permission;
pub mod stream;

pub use commands::{Args, run};
