//! Takes the person to a row's terminal, in a tmux client on this one, and brings them back.

use super::Dashboard;
use super::rows::Row;
use anyhow::{Context, Result, ensure};
use base::signals::{SIGCHLD, Signals};
use claude::Caller;
use claude::sessions::Session;
use inbox::{Entry, Location};
use rustix::event::{PollFd, PollFlags};
use rustix::process::{Pid, Signal};
use std::process::{Child, Command};
use std::time::{Duration, Instant};
use windows::attach::Attach;

/// The next prompt of a dialogue comes within this time.
const NEXT_PROMPT: Duration = Duration::from_millis(1500);

impl Dashboard {
    pub(super) fn visit(&mut self, row: &Row) -> Result<()> {
        let (mut client, exits) = (client_for(row, self.caller)?, Signals::catch(&[SIGCHLD])?);
        self.screen.suspend();
        let visited = client.spawn().context("cannot start tmux");
        let visited = visited.and_then(|client| self.await_return(client, &exits, row));
        self.screen.resume()?;
        visited
    }

    /// Returns when the person detaches, or once nothing waits any more where they went to answer.
    fn await_return(&mut self, mut client: Child, exits: &Signals, row: &Row) -> Result<()> {
        let mut answered_at = None;
        loop {
            exits.take();
            if let Some(status) = client.try_wait()? {
                ensure!(status.success(), "tmux could not attach; try `claude-term attach`");
                return Ok(());
            }
            self.take_updates();
            answered_at = self.is_answered(row).then(|| answered_at.unwrap_or_else(Instant::now));
            let leave_at = answered_at.map(|moment| moment + NEXT_PROMPT);
            if self.is_ending || leave_at.is_some_and(|moment| moment <= Instant::now()) {
                // tmux's client takes this as a detach, and restores the terminal.
                rustix::process::kill_process(Pid::from_child(&client), Signal::TERM)?;
                client.wait()?;
                self.model.go_deaf(Instant::now());
                return Ok(());
            }
            let deadline = leave_at.unwrap_or(Instant::now() + super::REDRAW);
            self.wait(vec![PollFd::new(exits, PollFlags::IN)], deadline)?;
        }
    }

    fn is_answered(&self, row: &Row) -> bool {
        let Row::Entry(visited) = row else { return false };
        let process = |entry: &Entry| entry.session().map(|session| session.process.pid);
        let waits_there = |entry: &Entry| {
            entry.item.kind.is_urgent()
                && (entry.location(), process(entry)) == (visited.location(), process(visited))
        };
        visited.item.kind.is_urgent() && !self.model.entries.iter().flatten().any(waits_there)
    }
}

fn client_for(row: &Row, caller: Caller) -> Result<Command> {
    let (pane, session) = match row {
        Row::Entry(entry) => (entry.location().and_then(Location::pane), entry.session()),
        Row::Session(session, _) => (None, Some(session)),
        Row::Window(window) => (Some(&*window.status.pane), None),
    };
    if let Some(held) = session.and_then(held::Held::of) {
        return Ok(held.attach());
    }
    let (shared, pids) = (windows::SharedSession::for_caller(caller)?, pids_above(session));
    let mut panes = shared.server.panes()?.into_iter();
    let found = panes.find(|it| Some(it.id.as_str()) == pane || pids.contains(&(it.pid as u32)));
    let found = found.context("it is in a terminal outside this tmux; go there yourself")?;
    Ok(Attach::to(&shared, Some(&found)).nested().command())
}

/// One of these is the process of the session's pane.
fn pids_above(session: Option<&Session>) -> Vec<u32> {
    let Some(Session { process, .. }) = session else { return Vec::new() };
    process.ancestors().map(|ancestor| ancestor.pid).chain([process.pid]).collect()
}
