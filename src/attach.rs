//! `claude-term attach`.

use anyhow::{Context, Result, ensure};
use inbox::Location;
use std::io::{self, IsTerminal, Write};
use std::os::unix::process::CommandExt;
use tmux::{Pane, Server};
use windows::attach::Attach;
use windows::{Listed, Reach, SharedSession, Target};

pub fn run(name: Option<&Target>, out: &mut dyn Write) -> Result<()> {
    let session = SharedSession::from_env()?;
    let on_terminal = io::stdin().is_terminal() && io::stdout().is_terminal();
    let pane = match name {
        Some(name) => Some(session.require(name, Reach::Anywhere)?.pane()?),
        None => {
            let listed = session.list_for_status()?;
            if listed.is_empty() {
                ensure!(
                    on_terminal && Server::surrounding().is_none(),
                    "session {} has no windows yet; open one with `claude-term new NAME`",
                    session.name
                );
                // The person waits in a shell of their own, and the agent's windows appear beside it.
                base::files::private_dir(&session.state_dir())?;
                session.server.open_session(&session.name, &session.directory)?;
            }
            what_waits(&listed)
                .or_else(|| on_terminal.then(|| last_used(&session, listed)).flatten())
        }
    };
    if !on_terminal {
        return Ok(writeln!(out, "{}", session.attach_command(pane.as_ref()))?);
    }
    Err(Attach::to(&session, pane.as_ref()).command().exec()).context("cannot start tmux")
}

/// The window of the inbox's first item that has one.
fn what_waits(listed: &[Listed]) -> Option<Pane> {
    inbox::read().ok()?.iter().find_map(|entry| {
        let Location::Window { pane, .. } = entry.location()? else { return None };
        listed.iter().map(|one| &one.pane).find(|found| found.id.as_str() == pane).cloned()
    })
}

/// The project's windows come first.
fn last_used(session: &SharedSession, listed: Vec<Listed>) -> Option<Pane> {
    let ranked = listed.into_iter().rev().map(|Listed { mut window, pane, .. }| {
        let is_ours = window.project().is_some_and(|(root, _)| session.project.belongs_to(root));
        let last = window.describe(false).ok().and_then(|status| status.last);
        ((is_ours, last.map(|command| command.started_ms)), pane)
    });
    ranked.max_by_key(|(rank, _)| *rank).map(|(_, pane)| pane)
}
