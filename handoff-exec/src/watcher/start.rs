//! How a watcher starts, and takes over from an earlier one.

use super::console::{self, Console};
use super::door::Door;
use super::{TYPING_PAUSE, Watcher};
use anyhow::{Result, ensure};
use base::signals::{SIGCHLD, SIGHUP, SIGINT, SIGTERM, SIGWINCH, Signals};
use config::paths::ServerState;
use handoff::address::Address;
use handoff::link::{Link, Patience};
use handoff::protocol::{Seat, Status};
use std::time::{Duration, Instant};
use tmux::Server;

#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    /// The client that opened the window holds the start lock.
    InWindow,
    Foreground,
}

pub fn run(server: &Server, start: Start, keys: bool) -> Result<()> {
    base::log::start(ServerState::beside(server.socket()).log(), "watcher");
    // In a window, an error would vanish with the pane.
    watch(server, start, keys).inspect_err(|error| base::log::write(format_args!("{error:#}")))
}

fn watch(server: &Server, start: Start, keys: bool) -> Result<()> {
    let (address, in_window) = (Address::of(server), start == Start::InWindow);
    let keyboard = keys.then(console::keyboard).flatten();
    let starting = (!in_window).then(|| address.lock_start(Patience::usual().deadline));
    let starting = starting.transpose()?;
    let earlier = take_over(server, keyboard.is_some())?;
    let ending = Signals::catch(&[SIGINT, SIGTERM, SIGHUP])?;
    let changes = Signals::catch(&[SIGCHLD, SIGWINCH])?;
    let door = Door::open(address)?;
    let mut console = Console::open(keyboard.is_some())?;
    drop(starting);
    console.greet();

    let pane = Server::surrounding().and(std::env::var("TMUX_PANE").ok());
    let done = earlier.iter().flat_map(|status| &status.projects);
    let watcher = Watcher {
        console,
        door,
        seat: Seat { in_window, keyboard, pane },
        peers: Vec::new(),
        successors: Vec::new(),
        onlookers: Default::default(),
        queue: Default::default(),
        turn: None,
        done: done.map(|(project, counts)| (project.clone(), counts.done)).collect(),
        last_number: 0,
        last_look: Instant::now(),
        // The earlier watcher's clients come back in any order, and are sorted meanwhile.
        not_before: Instant::now() + if earlier.is_some() { TYPING_PAUSE } else { Duration::ZERO },
        closing: None,
    };
    watcher.serve(&ending, &changes)
}

/// Takes over from a watcher that has no person of its own, and gives its last status.
fn take_over(server: &Server, keys: bool) -> Result<Option<Status>> {
    let Some(link) = Link::connect(server, Patience::usual())? else { return Ok(None) };
    let Status { pid, seat, .. } = &link.status;
    ensure!(
        keys && (seat.in_window || seat.keyboard.is_none()),
        "a watcher is already running {seat} (pid {pid}); use it, or end it with `handoff-exec stop`"
    );
    link.take_over(crate::control::note_wait).map(Some)
}
