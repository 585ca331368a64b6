//! An item, with what it takes to show it whole and to answer it.

use claude::sessions::Session;
use handoff::Stage;
use sessions::permission::Request;
use waiting::{Item, Kind, Location};

#[derive(Clone, Debug)]
pub struct Entry {
    pub item: Item,
    pub source: Source,
}

#[derive(Clone, Debug)]
pub enum Source {
    /// A permission request, a question or a plan.
    Request { session: Box<Session>, request: Box<Request> },
    /// A dialog that no hook was told of. Only the session's terminal can answer it.
    Dialog { session: Box<Session> },
    /// `reply` is the end of the turn, masked.
    Done { session: Box<Session>, reply: String },
    /// The whole `command` is known once its turn has come.
    Handoff { stage: Stage, command: Option<String>, location: Location },
    /// A prompt or a failure. `detail` is the last lines that the command printed, masked.
    Window { location: Location, detail: String },
    /// The watcher is stopped or stuck, so its handoffs cannot be listed.
    SilentWatcher,
}

impl Entry {
    /// The Claude Code session whose own screen it is on.
    pub fn session(&self) -> Option<&Session> {
        match &self.source {
            Source::Request { session, .. }
            | Source::Dialog { session }
            | Source::Done { session, .. } => Some(session),
            _ => None,
        }
    }

    /// Where a handoff or a window's command can be answered.
    pub fn location(&self) -> Option<&Location> {
        match &self.source {
            Source::Handoff { location, .. } | Source::Window { location, .. } => Some(location),
            _ => None,
        }
    }

    /// One line: how to get to what waits, and then what it is, since a narrow pane cuts the end off.
    pub fn hint(&self) -> String {
        let state = if self.item.kind == Kind::Failed { "failed" } else { "needs you" };
        let way = match self.location() {
            Some(Location::Window { name, .. }) => format!("claude-term attach {name}"),
            Some(Location::Terminal { device, .. }) => format!("ct-inbox, or terminal {device}"),
            _ => "ct-inbox".to_owned(),
        };
        format!("{state} ({way}): {}", crate::cut(&self.item.summary, 48))
    }
}
