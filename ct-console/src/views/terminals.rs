//! The terminals that a page can open, and showing one. Looking resizes and moves nothing.

use super::keyboard::Pressed;
use super::screen::{self, RECENT, SCROLLBACK, Shown, Step};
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
use std::time::{Duration, Instant};
use tmux::{PaneId, PaneViewer, Server, Snapshot, Typing};
use windows::keys::Stroke;
use windows::{Overview, WindowState};

/// The pause after a frame grows with its size, so that an echo is instant and a flood is cheap.
const PAUSE_PER_KIB: Duration = Duration::from_millis(2);
const WHILE_BEHIND: Duration = Duration::from_millis(100);
const CLOSED: &str = "this terminal has closed";

#[derive(Serialize)]
pub struct WindowCard {
    id: TerminalId,
    name: String,
    project: Option<String>,
    state: &'static str,
    command: Option<String>,
    exit_code: Option<u8>,
    changed: Option<u64>,
}

/// The person's own windows are not the page's to show.
pub fn list(all: &[WindowState]) -> Vec<WindowCard> {
    let card = |window: &WindowState| {
        let last = window.status.last.as_ref();
        WindowCard {
            id: TerminalId::Window(window.status.pane.clone()),
            name: window.name.clone(),
            project: window.project.as_ref().map(|root| root.to_string_lossy().into_owned()),
            state: window.status.state.name(),
            command: last.map(|last| crate::render::headline(&last.text)),
            exit_code: last.and_then(|last| last.exit_code),
            changed: last.map(|last| last.ended_ms.unwrap_or(last.started_ms)),
        }
    };
    all.iter().filter(|window| !window.private).map(card).collect()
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
        TerminalId::Window(pane) => {
            let session = windows::Session::for_caller(caller)?;
            let is_it = |window: &WindowState| window.status.pane == *pane && !window.private;
            let window = Overview::once(&session).into_iter().find(is_it).context(CLOSED)?;
            let (server, pane) = (session.server.clone(), PaneId::parse(pane).context(CLOSED)?);
            let (target, all) = (pane.clone(), console.sources.windows(caller));
            // The person may take a window back while it is shown.
            let is_taken_back = |one: &WindowState| one.private && one.status.pane == pane.as_str();
            let is_open =
                || !matches!(&*all.borrow(), Some(Ok(all)) if all.iter().any(is_taken_back));
            let (states, id) = (all.clone(), window.id.clone());
            let is_running = move || {
                let runs = |one: &WindowState| {
                    one.id == id && one.status.state != windows::protocol::State::Idle
                };
                matches!(&*states.borrow(), Some(Ok(all)) if all.iter().any(runs))
            };
            spawn.spawn(move || {
                keys.deliver(&typist, |keys| match keys {
                    // At a prompt the recorder would set aside what was typed at the desk.
                    Keys::Typed(text) if is_running() => {
                        session.by_id(&window.id).context(CLOSED)?.send(vec![Stroke::Text(text)])
                    }
                    keys => type_into(&session.server, &target, keys),
                });
            })?;
            show_pane(&server, &pane, &is_open, outlet, stop)
        }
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

/// Sends frames at the page's pace. It never waits, so a slow page only skips frames.
struct Display<'a> {
    outlet: &'a Outlet,
    shown: Shown,
    earliest: Instant,
}

impl<'a> Display<'a> {
    fn new(outlet: &'a Outlet) -> Display<'a> {
        Display { outlet, shown: Shown::default(), earliest: Instant::now() }
    }

    /// `capture` takes a number of rows of history. False if the page is behind.
    fn update(&mut self, mut capture: impl FnMut(usize) -> Result<Snapshot>) -> Result<bool> {
        self.earliest = Instant::now() + WHILE_BEHIND;
        if self.outlet.page.capacity() == 0 {
            return Ok(false);
        }
        let step = match self.shown.step(&capture(RECENT)?, false) {
            Step::NeedsScrollback => self.shown.step(&capture(SCROLLBACK)?, true),
            step => step,
        };
        let mut bytes = 0;
        if let Step::Send(frame, shown) = step {
            let Some(sent) = self.outlet.offer(frame) else { return Ok(false) };
            (self.shown, bytes) = (shown, sent);
        }
        self.earliest = Instant::now() + PAUSE_PER_KIB * (bytes >> 10) as u32;
        Ok(true)
    }
}
