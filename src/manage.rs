//! Opening, closing and sharing windows.

use anyhow::{Context, Result, ensure};
use base::{Exit, OrExit};
use std::io::Write;
use std::path::PathBuf;
use tmux::PaneId;
use windows::{Reach, SharedSession, Target, Window};

pub fn new(name: &Target, dir: Option<PathBuf>, out: &mut dyn Write) -> Result<()> {
    let session = SharedSession::from_env()?;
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

/// With no names, the windows that the caller's project has opened.
pub fn kill(names: &[Target]) -> Result<()> {
    let session = SharedSession::from_env()?;
    let mut windows = Vec::new();
    // A wrong name closes nothing.
    for name in names {
        let window = session.require(name, Reach::of(session.caller()))?;
        if session.caller().is_agent() {
            window.require_not_private(name)?;
            ensure!(
                window.project().is_some(),
                "window {name} is the person's own pane; leave it open"
            );
        }
        windows.push(window);
    }
    if names.is_empty() {
        windows.extend(session.list()?.into_iter().map(|listed| listed.window).filter(|window| {
            let is_ours =
                window.project().is_some_and(|(root, _)| session.project.belongs_to(root));
            is_ours && window.name() != Target::handoff().name()
        }));
    }
    Window::kill_all(windows)
}

pub fn share(name: &Target, out: &mut dyn Write) -> Result<()> {
    let session = SharedSession::from_env()?;
    // The agent may have opened a window of this name because the person's was closed to it.
    let mut listed = session.list()?.into_iter().map(|listed| listed.window);
    let persons = listed.find(|window| window.is_private() && window.name() == name.as_str());
    persons.map_or_else(|| session.require(name, Reach::Anywhere), Ok)?.share()?;
    Ok(writeln!(out, "window {name} is open to the agent, in every project")?)
}

/// Lends the pane that this runs in to the project's agent.
pub fn share_this_pane(out: &mut dyn Write) -> Result<()> {
    let session = SharedSession::from_env()?;
    ensure!(
        !session.caller().is_agent(),
        "only the person lends a pane; ask them to type `claude-term share` in it"
    );
    let mut window = session.surrounding_window(&name_for_this_pane(&session)?)?;
    match window.project() {
        Some(_) => window.share()?,
        None => window.lend()?,
    }
    // Asking starts its recorder, without which no viewer would list it.
    window.ask(&windows::protocol::Request::Status { mark_read: false })?;
    let whom = match window.is_shared() {
        true => "the agent, in every project".to_owned(),
        false => format!("the agent in {}", session.project.root.display()),
    };
    let name = window.name();
    Ok(writeln!(
        out,
        "this shell is window {name} for {whom}; take it back with: claude-term unshare"
    )?)
}

/// The name that the person gave its tmux window, if that is fit and free.
fn name_for_this_pane(session: &SharedSession) -> Result<Target> {
    let own =
        PaneId::surrounding().context("this is not a tmux pane; start tmux, or name a window")?;
    let (pane, listed) = (session.server.pane(&own)?, session.list()?);
    let given = pane.window_name.parse::<Target>().ok().filter(|name| {
        !pane.auto_named
            && name.project().is_none()
            && !name.is_reserved()
            && name.require_creatable().is_ok()
    });
    let stem = given.map_or("shell".to_owned(), |name| name.to_string());
    let is_free =
        |name: &String| listed.iter().all(|one| one.pane.id == own || one.window.name() != name);
    let mut names =
        std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}-{number}")));
    names.find(is_free).unwrap_or(stem.clone()).parse().map_err(anyhow::Error::msg)
}

pub fn unshare(name: Option<&Target>, out: &mut dyn Write) -> Result<()> {
    let session = SharedSession::from_env()?;
    let mut window = match name {
        Some(name) => session.require(name, Reach::Anywhere)?,
        None => session.surrounding_window(&name_for_this_pane(&session)?)?,
    };
    if !window.is_private() {
        window.take_back()?;
    }
    let whose = window
        .project()
        .map_or("yours alone".to_owned(), |(_, label)| format!("open to {label} alone"));
    Ok(writeln!(out, "window {} is {whose}", window.name())?)
}
