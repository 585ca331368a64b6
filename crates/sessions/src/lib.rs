//! Follows and steers Claude Code's sessions from outside.
//!
//! - [`stream`] turns a session or a transcript into events.
//! - [`driver`] acts on a session: a prompt, an interrupt, a slash command.
//! - [`permission`] carries permission requests out of a session and verdicts back in.
//! - [`channel`] is a second way in, for a session that was launched with it.
//!
//! What Claude Code's files and messages look like is known only to the `claude` crate.

pub mod channel;
pub mod driver;
pub mod permission;
pub mod stream;
