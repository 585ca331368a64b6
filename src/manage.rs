//! Opening, closing, sharing and attaching to windows.

use anyhow::{Context, Result, ensure};
use base::{Exit, OrExit};
use std::io::{self, IsTerminal, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use tmux::{Script, Server};
use windows::{Reach, Session, Target};

pub fn new(name: &Target, dir: Option<PathBuf>, out: &mut dyn Write) -> Result<()> {
    let session = Session::from_env()?;
    let dir = dir.map_or(Ok(session.directory.clone()), std::path::absolute)?;
    ensure!(dir.is_dir(), "{} is not a directory; give one that exists", dir.display());
    let (mut window, created) = session.find_or_create(name, &dir)?;
    ensure!(
        created,
        "window {name} exists; use it, pick another name, or close it with `claude-term kill {name}`"
    );
    let ready = window.await_ready().with_context(|| format!("opened window {name}"));
    ready.or_exit(if window.is_closed() { Exit::Lost } else { Exit::OutOfTime })?;
    Ok(writeln!(
        out,
        "window {name} is ready; watch it with: {}",
        session.attach_command_for(name)
    )?)
}

pub fn kill(name: &Target) -> Result<()> {
    let session = Session::from_env()?;
    let window = session.require(name, Reach::Anywhere)?;
    if claude::environment::called_by_agent() {
        window.require_not_private(name)?;
    }
    window.kill()
}

pub fn share(name: &Target, out: &mut dyn Write) -> Result<()> {
    Session::from_env()?.require(name, Reach::Anywhere)?.share()?;
    Ok(writeln!(out, "window {name} is open to the agent, in every project")?)
}

pub fn attach(name: Option<&Target>, out: &mut dyn Write) -> Result<()> {
    let session = Session::from_env()?;
    let pane = name.map(|name| session.require(name, Reach::Anywhere)?.pane()).transpose()?;
    let on_terminal = io::stdin().is_terminal() && io::stdout().is_terminal();
    if pane.is_none() && session.list()?.is_empty() {
        ensure!(
            on_terminal && Server::surrounding().is_none(),
            "session {} has no windows yet; open one with `claude-term new NAME`",
            session.name
        );
        // The person waits in a shell of their own, and the agent's windows appear beside it.
        base::files::private_dir(&session.state_dir())?;
        session.server.open_session(&session.name, &session.directory)?;
    }
    if !on_terminal {
        return Ok(writeln!(out, "{}", session.attach_command(pane.as_ref()))?);
    }
    let target = match &pane {
        Some(pane) => format!("={}:{}.{}", pane.session, pane.window_index, pane.id.as_str()),
        None => format!("={}:", session.name),
    };
    let verb = if Server::surrounding().is_some() { "switch-client" } else { "attach-session" };
    Err(session.server.client(&Script::new([verb, "-t", &target])).exec())
        .context("cannot start tmux")
}
