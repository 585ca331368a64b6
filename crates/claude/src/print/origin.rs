//! Who began a turn. Anyone can prompt a session during a run, and such a turn is no part of the
//! run's output.

use serde_json::Value;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    /// The input box or stdin: the run, or a person who has attached.
    Typed,
    /// The mod: the run, or `ct-mirror prompt`.
    Submitted,
    /// Another program's message.
    Peer,
    /// The end of background work.
    Notification,
    /// Claude Code itself, going on from the turn before.
    Continuation,
}

impl Origin {
    /// Of a prompt's or a command's row.
    pub fn of(row: &Value) -> Origin {
        match row["origin"]["kind"].as_str() {
            None | Some("human") => Origin::Typed,
            // What a command stands for.
            Some("plugin") if row["isMeta"] == true => Origin::Continuation,
            Some("plugin") => Origin::Submitted,
            Some("peer" | "channel") => Origin::Peer,
            Some("task-notification") => Origin::Notification,
            Some(_) => Origin::Continuation,
        }
    }
}
