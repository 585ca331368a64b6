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
pub mod history;
pub mod permission;
pub mod stream;

use claude::Caller;

/// `things` names what is being guarded, in the plural.
pub fn require_person(caller: Caller, things: &str) -> anyhow::Result<()> {
    anyhow::ensure!(
        caller == Caller::Person,
        "{things} are the person's, and this call comes from Claude Code or an agent window; run \
         it from a terminal of your own"
    );
    Ok(())
}
