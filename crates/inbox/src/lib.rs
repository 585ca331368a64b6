//! Tells the person that something waits for them: in tmux, on the desktop and in a status bar.
//! It does its best and never fails, because a command must not depend on being announced.

pub mod board;
mod desktop;
mod herald;
mod login;

pub use herald::Herald;
pub use login::login_line;

use config::{Config, When};
use tmux::{Client, PaneId};
use windows::Session;

const LONGEST_TEXT: usize = 300;

/// Where the person can answer.
#[derive(Clone, Debug)]
pub enum Place {
    /// A window of the shared session, which they may not be attached to.
    Window { name: String, pane: PaneId },
    /// A terminal that they chose, perhaps a pane.
    Terminal { device: String, pane: Option<PaneId> },
    /// No keys reach the command.
    Nowhere,
}

/// Who would see something happen in a place, at the moment of asking.
pub struct Audience<'a> {
    session: &'a Session,
    place: Place,
    clients: Vec<Client>,
    attach_command: Option<String>,
}

impl<'a> Audience<'a> {
    pub fn of(session: &'a Session, place: Place) -> Audience<'a> {
        let clients = session.server.clients().unwrap_or_default();
        let mut audience = Audience { session, place, clients, attach_command: None };
        if let (Place::Window { pane, .. }, false) = (&audience.place, audience.is_attached()) {
            let panes = session.server.panes().unwrap_or_default();
            let found = panes.iter().find(|found| found.id == *pane);
            audience.attach_command = Some(session.attach_command(found));
        }
        audience
    }

    pub fn is_attached(&self) -> bool {
        match &self.place {
            Place::Window { pane, .. } => {
                self.clients.iter().any(|client| client.reachable.contains(pane))
            }
            Place::Terminal { .. } => true,
            Place::Nowhere => false,
        }
    }

    /// How to reach the window, if nobody is attached to it.
    pub fn attach_command(&self) -> Option<&str> {
        self.attach_command.as_deref()
    }

    /// The end of a message to the agent, if nobody is attached.
    pub fn advice(&self) -> Option<String> {
        self.attach_command().map(|it| format!("; nobody is attached, so have them run: {it}"))
    }

    /// Says that `what` waits. Its credentials must be masked already.
    pub fn call(&self, what: &str) {
        let what = one_line(what);
        let (pane, place) = match &self.place {
            Place::Window { name, pane } => (Some(pane), format!(" in window {name}")),
            Place::Terminal { device, pane } => (pane.as_ref(), format!(" in terminal {device}")),
            Place::Nowhere => (None, String::new()),
        };
        // A message would hide the prompt from someone who is looking at it.
        let looks = |client: &&Client| pane.is_some_and(|pane| client.shown.contains(pane));
        for client in self.clients.iter().filter(|client| !looks(client)) {
            let _ = self
                .session
                .server
                .show_message(client, &format!("Claude needs you{place}: {what}"));
        }
        if self.wants(|notify| notify.start) {
            let how = self.attach_command().map(|command| format!("\nAttach with: {command}"));
            desktop::show(&format!("Claude needs you{place}"), &(what + &how.unwrap_or_default()));
        }
    }

    /// Says how a command that was called for has ended.
    pub fn release(&self, outcome: &str) {
        if self.wants(|notify| notify.finish) {
            desktop::show("Claude's command has finished", &one_line(outcome));
        }
    }

    fn wants(&self, choice: impl Fn(config::Notify) -> When) -> bool {
        match choice(Config::load().unwrap_or_default().settings.notify) {
            When::Away => !self.is_attached(),
            When::Always => true,
            When::Never => false,
        }
    }
}

fn one_line(text: &str) -> String {
    let kept = &text[..text.floor_char_boundary(LONGEST_TEXT)];
    let line = base::text::harmless(kept).replace(['\n', '\t'], " ");
    line + if kept.len() < text.len() { "…" } else { "" }
}
