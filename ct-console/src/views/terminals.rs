//! The terminals that a page can open, and showing one. Looking resizes and moves nothing.

use super::display::{Display, WHILE_BEHIND};
use super::keyboard::Pressed;
use super::screen::{self, SCROLLBACK};
use super::{Outlet, Stop, find_session};
use crate::protocol::{Keys, TerminalId};
use crate::render::conceal::Concealer;
use crate::server::Console;
use anyhow::{Context, Result, bail, ensure};
use claude::Caller;
use claude::sessions::{Found, Session};
use handoff::Sight;
use serde::Serialize;
use std::num::NonZeroU16;
use std::os::unix::fs::FileTypeExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;
use tmux::{PaneId, PaneViewer, Server, Typing};

use windows::{Overview, WindowState};

const CLOSED: &str = "this terminal has closed";

#[derive(Serialize)]
pub struct WindowCard {
    id: TerminalId,
    name: String,
    project: Option<String>,
    state: &'static str,
    command: Option<String>,
    /// `None` for a command that somebody stopped, which the page would show as a failure.
    exit_code: Option<u8>,
    changed: Option<u64>,
}

/// The person's own windows are not the page's to show.
pub fn list(all: &[WindowState]) -> Vec<WindowCard> {
    let card = |window: &WindowState| {
        let last = window.status.last.as_ref();
        WindowCard {
            id: TerminalId::Window(window.id.clone()),
            name: window.name.clone(),
            project: window.project.as_ref().map(|root| root.to_string_lossy().into_owned()),
            state: window.status.state.name(),
            command: last.map(|last| crate::render::headline(&last.text)),
            exit_code: last
                .filter(|last| last.stopped_by.is_none())
                .and_then(|last| last.exit_code),
            changed: last.map(|last| last.ended_ms.unwrap_or(last.started_ms)),
        }
    };
    all.iter().filter(|window| !window.private).map(card).collect()
}

pub fn has_pane(session: &Session) -> bool {
    session.tmux_pane.is_some() || held::Held::of(session).is_some()
}

/// Where Claude Code's own screen is. Its status file names a pane but no server, and every server
/// has a `%0`, so the pane must also be one that the session descends from.
pub fn pane_of(session: &Session) -> Option<(Server, PaneId)> {
    if let Some(held) = held::Held::of(session) {
        return Some((held.server(), held.pane().ok()?));
    }
    let wanted = PaneId::parse(session.tmux_pane.as_ref()?.rsplit('.').next()?)?;
    let ancestors = session.process.ancestors().map(|process| process.pid);
    let family = Vec::from_iter(ancestors.chain([session.process.pid]));
    let is_it = |pane: &tmux::Pane| pane.id == wanted && family.contains(&(pane.pid as u32));
    let usual = Server::users();
    let beside = usual.socket().parent()?.read_dir().into_iter().flatten().flatten();
    let others = beside.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_socket()));
    let mut servers =
        [usual.clone()].into_iter().chain(others.map(|entry| Server::at(entry.path())));
    let server =
        servers.find(|server| server.panes().is_ok_and(|panes| panes.iter().any(is_it)))?;
    Some((server, wanted))
}

pub fn show(
    console: &Console,
    id: &TerminalId,
    keys: Pressed,
    outlet: &Outlet,
    stop: Stop,
) -> Result<()> {
    let (caller, typist) = (console.caller, outlet.clone());
    let spawn = std::thread::Builder::new();
    match id {
        TerminalId::Window(id) => show_window(console, id, keys, outlet, stop),
        TerminalId::Claude(id) => {
            let Found::Live(session) = find_session(console, id)? else { bail!(CLOSED) };
            let (server, pane) = pane_of(&session).context("this session does not run in tmux")?;
            let (its_server, its_pane, claude) =
                (server.clone(), pane.clone(), session.process.clone());
            // Once Claude Code has exited, the pane is the person's own shell.
            spawn.spawn(move || {
                keys.deliver(&typist, |keys| {
                    ensure!(claude.is_alive(), CLOSED);
                    type_into(&its_server, &its_pane, keys)
                });
            })?;
            show_pane(&server, &pane, &|| session.process.is_alive(), outlet, stop)
        }
        TerminalId::Launch(id) => {
            let held = console.sources.launches.find(id)?;
            let (server, pane) = (held.server(), held.pane()?);
            spawn.spawn(move || keys.deliver(&typist, |keys| type_into(&server, &pane, keys)))?;
            show_pane(&held.server(), &held.pane()?, &|| true, outlet, stop)
        }
        TerminalId::Handoff(id) => {
            let target = id.clone();
            spawn.spawn(move || {
                keys.deliver(&typist, |(Keys::Typed(text) | Keys::Pasted(text))| {
                    let keys = handoff::Action::Keys(text.into_bytes());
                    handoff::act(&Server::users(), &target, keys, caller)
                });
            })?;
            show_handoff(id, caller, outlet, stop)
        }
    }
}

fn show_window(
    console: &Console,
    id: &str,
    keys: Pressed,
    outlet: &Outlet,
    stop: Stop,
) -> Result<()> {
    let session = windows::SharedSession::for_caller(console.caller)?;
    let is_it = |window: &WindowState| window.id == id && !window.private;
    let WindowState { id, status, .. } =
        Overview::once(&session).into_iter().find(is_it).context(CLOSED)?;
    let (server, pane) = (session.server.clone(), PaneId::parse(&status.pane).context(CLOSED)?);

    // The person may take a window back while it is shown. The shared list may not have it yet.
    let (all, wanted) = (console.sources.windows(console.caller), id.clone());
    let was_listed = Arc::new(AtomicBool::new(false));
    let is_open = move || {
        let is_it = |window: &WindowState| window.id == wanted && !window.private;
        let is_listed = matches!(&*all.borrow(), Some(Ok(all)) if all.iter().any(is_it));
        !was_listed.fetch_or(is_listed, Ordering::Relaxed) || is_listed
    };

    let (typist, target, takes_keys) = (outlet.clone(), pane.clone(), is_open.clone());
    let send = move |keys| {
        let mut window = session.by_id(&id).filter(|_| takes_keys()).context(CLOSED)?;
        if let Keys::Typed(text) = &keys {
            match window.press(text) {
                // An earlier release's recorder does not know this request.
                Err(error) if base::Exit::of(&error) == base::Exit::Refused => {}
                pressed => return pressed,
            }
        }
        type_into(&session.server, &target, keys)
    };
    std::thread::Builder::new().spawn(move || keys.deliver(&typist, send))?;
    show_pane(&server, &pane, &is_open, outlet, stop)
}

fn type_into(server: &Server, pane: &PaneId, keys: Keys) -> Result<()> {
    match keys {
        Keys::Typed(text) => server.type_privately(pane, text.as_bytes(), Typing::Keys),
        Keys::Pasted(text) => server.type_privately(pane, text.as_bytes(), Typing::Paste),
    }
}

fn show_pane(
    server: &Server,
    pane: &PaneId,
    is_open: &dyn Fn() -> bool,
    outlet: &Outlet,
    stop: Stop,
) -> Result<()> {
    let mut display = Display::new(outlet);
    // A pane may outlive the tmux session through which it was watched, so look for it again.
    while is_open()
        && let Ok(mut viewer) = PaneViewer::open(server, pane)
    {
        let mut watch = || {
            while viewer.wait(display.earliest, stop.0)? {
                ensure!(is_open(), CLOSED);
                if !display.update(|history| viewer.snapshot(history))? {
                    viewer.look_again();
                }
            }
            anyhow::Ok(())
        };
        let outcome = watch();
        drop(viewer);
        if outcome.is_ok() || !stop.wanted_after(Instant::now() + WHILE_BEHIND) {
            return Ok(());
        }
    }
    bail!(CLOSED)
}

fn show_handoff(id: &str, caller: Caller, outlet: &Outlet, stop: Stop) -> Result<()> {
    let mut view = handoff::View::open(&Server::users(), id, caller)?;
    let cells = |count| NonZeroU16::new(count).unwrap_or(NonZeroU16::MIN);
    let mut model = vt100::Parser::new(cells(24), cells(80), SCROLLBACK);
    let mut concealer = Concealer::default();
    let (mut display, mut is_stale) = (Display::new(outlet), false);
    while stop.is_wanted() {
        let mut is_over = false;
        while !is_over && let Some(sight) = view.take() {
            match sight {
                Sight::Resized(size) => model.set_size(cells(size.rows), cells(size.columns)),
                Sight::Output(bytes) => model.process(&concealer.filter(&bytes)),
                Sight::Refused(why) => bail!(why),
                Sight::Over => is_over = true,
            }
            is_stale = true;
        }
        if is_stale && (is_over || display.earliest <= Instant::now()) {
            is_stale = !display.update(|rows| Ok(screen::snapshot_of(model.screen_mut(), rows)))?;
        }
        ensure!(!is_over, "this handoff is over");
        let due = is_stale.then_some(display.earliest);
        base::time::poll_until(&mut [view.poll_fd(), stop.poll_fd()], due)?;
    }
    Ok(())
}
