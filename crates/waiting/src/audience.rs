//! Where the person can answer, and who would see something happen there.

use base::log::OrLog;
use serde::{Deserialize, Serialize};
use tmux::{Client, Server};

/// Panes are given by tmux's id, such as `%3`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Location {
    /// A window of the shared session, which the person may not be attached to.
    Window { name: String, pane: String },
    /// A terminal in which they started the watcher, perhaps a pane.
    Terminal { device: String, pane: Option<String> },
    /// Claude Code's own screen, perhaps a pane.
    Claude { pane: Option<String> },
    /// No keys reach the command.
    Nowhere,
}

impl Location {
    pub fn pane(&self) -> Option<&str> {
        match self {
            Location::Window { pane, .. } => Some(pane),
            Location::Terminal { pane, .. } | Location::Claude { pane } => pane.as_deref(),
            Location::Nowhere => None,
        }
    }

    /// To follow a verb, as in "needs you in window db". Empty if there is nothing to add.
    pub fn in_words(&self) -> String {
        match self {
            Location::Window { name, .. } => format!(" in window {name}"),
            Location::Terminal { device, .. } => format!(" in terminal {device}"),
            Location::Claude { .. } | Location::Nowhere => String::new(),
        }
    }
}

/// tmux's clients, at the moment of asking.
pub struct Audience<'a> {
    server: &'a Server,
    location: &'a Location,
    clients: Vec<Client>,
}

impl<'a> Audience<'a> {
    pub fn of(server: &'a Server, location: &'a Location) -> Audience<'a> {
        let clients = server.clients().or_log("list tmux's clients").unwrap_or_default();
        Audience { server, location, clients }
    }

    /// Whether the person is at a terminal from which they can get there.
    pub fn is_attached(&self) -> bool {
        match self.location {
            Location::Terminal { .. } => true,
            _ => self.clients.iter().any(|client| self.is_among(&client.reachable)),
        }
    }

    /// Whether the place is on a screen now. Outside tmux that cannot be known, and counts as no.
    pub fn is_looking(&self) -> bool {
        self.clients.iter().any(|client| self.is_among(&client.shown))
    }

    /// How to reach the window, if nobody is attached to it.
    pub fn attach_command(&self) -> Option<String> {
        let Location::Window { pane, .. } = self.location else { return None };
        let panes = (!self.is_attached()).then(|| self.server.panes().unwrap_or_default())?;
        let found = panes.iter().find(|found| found.id.as_str() == pane)?;
        Some(self.server.attach_line(&found.session, Some(found)))
    }

    /// The end of a message to the agent, if nobody is attached.
    pub fn advice(&self) -> Option<String> {
        self.attach_command().map(|it| format!("; nobody is attached, so have them run: {it}"))
    }

    /// Shows `text` in every client's status line.
    pub(crate) fn show_message(&self, text: &str) {
        for client in &self.clients {
            self.server.show_message(client, text).or_log("show a message in tmux");
        }
    }

    fn is_among(&self, panes: &[tmux::PaneId]) -> bool {
        panes.iter().any(|pane| Some(pane.as_str()) == self.location.pane())
    }
}
