//! A seat is one terminal's own session, in a group with the shared one. It has the same windows but
//! its own current window, so that two terminals can show two, and it ends when its terminal leaves.

use crate::{Pane, PaneId, Script, Server};
use anyhow::Result;
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};

/// Between the shared session's name and a seat's number.
const SEPARATOR: char = '~';

pub struct Seat {
    server: Server,
    /// The session that it is grouped with.
    shared: String,
    name: String,
}

impl Server {
    /// A seat that is not made yet.
    pub fn seat(&self, session: &str) -> Seat {
        let shared = match session.rsplit_once(SEPARATOR) {
            Some((shared, number)) if number.parse::<u32>().is_ok() => shared,
            _ => session,
        };
        // One process may take several seats in turn, and the last may not have ended yet.
        static TAKEN: AtomicU32 = AtomicU32::new(0);
        let number = std::process::id() * 100 + TAKEN.fetch_add(1, Ordering::Relaxed) % 100;
        let name = format!("{shared}{SEPARATOR}{number}");
        Seat { server: self.clone(), shared: session.to_owned(), name }
    }

    /// How a person attaches with tmux alone, to a pane's window if one is given.
    pub fn attach_line(&self, session: &str, pane: Option<&Pane>) -> String {
        let target = pane
            .map_or(session.to_owned(), |pane| format!("{}:{}", pane.session, pane.window_index));
        format!("{} attach -t {}", self.command_line(), base::quote::posix(&target))
    }

    /// Opens a pane to the right of `pane`, and leaves the focus where it is.
    pub fn split_beside(&self, pane: &PaneId, command: &[std::ffi::OsString]) -> Result<()> {
        self.run(&Script::new(["split-window", "-h", "-d", "-t", pane.as_str()]).args(command))
            .map(drop)
    }

    /// The panes of the window that `pane` is in.
    pub fn panes_beside(&self, pane: &PaneId) -> Result<Vec<Pane>> {
        let mut panes = self.panes()?;
        let own = panes.iter().find(|found| found.id == *pane).cloned();
        panes.retain(|found| {
            own.as_ref().is_some_and(|own| {
                (&own.session, own.window_index) == (&found.session, found.window_index)
            })
        });
        Ok(panes)
    }

    /// Has tmux send this process SIGWINCH whenever the focus moves within `pane`'s window, or stop.
    pub fn signal_focus_changes(&self, pane: &PaneId, on: bool) -> Result<()> {
        let pid = std::process::id();
        let (hook, signal) = (
            format!("window-pane-changed[{pid}]"),
            format!("run-shell -b 'kill -WINCH {pid} 2>/dev/null || :'"),
        );
        let script = match on {
            true => Script::new(["set-hook", "-w", "-t", pane.as_str(), &hook, &signal]),
            false => Script::new(["set-hook", "-wu", "-t", pane.as_str(), &hook]),
        };
        self.run_if_up(&script).map(drop)
    }
}

impl Seat {
    /// A client that makes the seat and shows it, also from inside a pane.
    pub fn attach(&self, pane: Option<&PaneId>) -> Command {
        self.client(self.making(pane).then(["attach-session", "-t", &self.target()]))
    }

    /// A client that moves the terminal of the surrounding pane to the seat.
    pub fn switch(&self, pane: Option<&PaneId>) -> Command {
        // tmux 3.2 would destroy the seat in the midst of the switch, and crash.
        let target = self.target();
        let script = self
            .making(pane)
            .then(["set-option", "-t", &target, "destroy-unattached", "off"])
            .then(["switch-client", "-t", &target])
            .then(["set-option", "-t", &target, "destroy-unattached", "on"]);
        self.server.client(&script)
    }

    /// As [`Seat::attach`], for a side pane: no status line, no prefix key, and no say in sizes.
    pub fn attach_plainly(&self, pane: &PaneId) -> Command {
        let target = self.target();
        let mut script = self.grouping().then(["select-window", "-t", &self.target_of(pane)]);
        for (option, value) in [
            ("status", "off"),
            ("prefix", "None"),
            ("prefix2", "None"),
            ("detach-on-destroy", "on"),
        ] {
            script = script.then(["set-option", "-t", &target, option, value]);
        }
        self.client(script.then(["attach-session", "-E", "-f", "ignore-size", "-t", &target]))
    }

    /// Shows a pane's window to the client on the terminal `client`. `fit`: resize it to that.
    pub fn show(&self, client: &str, pane: &PaneId, fit: bool) -> Result<()> {
        let flag = if fit { "!ignore-size" } else { "ignore-size" };
        let script = Script::new(["refresh-client", "-t", client, "-f", "ignore-size"])
            .then(["select-window", "-t", &self.target_of(pane)])
            // Selecting is what makes tmux work out the sizes again.
            .then(["refresh-client", "-t", client, "-f", flag])
            .then(["select-window", "-t", &self.target_of(pane)]);
        self.server.run(&script).map(drop)
    }

    /// When its client last had a key, in seconds since 1970; none before one is attached.
    pub fn last_key(&self) -> Option<u64> {
        let asked = Script::new(["list-clients", "-t", &self.target(), "-F", "#{client_activity}"]);
        self.server.run(&asked).ok()?.lines().next()?.parse().ok()
    }

    pub fn close(&self) -> Result<()> {
        self.server.run_if_up(&Script::new(["detach-client", "-s", &self.target()])).map(drop)
    }

    fn client(&self, script: Script) -> Command {
        let mut client = self.server.client(&script);
        client.env_remove("TMUX").env_remove("TMUX_PANE");
        client
    }

    fn grouping(&self) -> Script {
        let (shared, name) = (format!("={}", self.shared), crate::literal(&self.name));
        let group = ["new-session", "-d", "-t", &shared, "-s", &name];
        crate::open::with_automatic_size(Script::default(), |script| script.then(group)).then([
            "set-option",
            "-t",
            &self.target(),
            "destroy-unattached",
            "on",
        ])
    }

    /// It is at the right window before it has a client, which would resize any that it passed.
    fn making(&self, pane: Option<&PaneId>) -> Script {
        let Some(pane) = pane else { return self.grouping() };
        let target = self.target_of(pane);
        self.grouping().then(["select-window", "-t", &target]).then(["select-pane", "-t", &target])
    }

    fn target(&self) -> String {
        format!("={}:", self.name)
    }

    fn target_of(&self, pane: &PaneId) -> String {
        format!("={}:.{}", self.name, pane.as_str())
    }
}
