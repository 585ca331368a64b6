//! The watcher: one loop that takes requests from every project and gives each its turn in front
//! of the person. It keeps its queue in memory only, so nothing can run after it has gone.

mod asked;
mod command;
mod console;
mod copy;
mod door;
mod onlookers;
mod peer;
mod question;
mod requests;
mod running;
mod start;
mod terminal;
mod turn;
mod typing;

pub use start::{Start, run};

use anyhow::Result;
use asked::Asked;
use base::log::OrLog;
use base::signals::Signals;
use console::{CTRL_C, Console};
use door::Door;
use handoff::protocol::{AbortReason, Counts, Event, Pending, Seat, Stage, Status};
use onlookers::Onlookers;
use peer::Peer;
use rustix::event::{PollFd, PollFlags};
use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};
use turn::{Ending, Turn};

/// How often what gives no event is looked at: a running command, and the life of a client's agent.
const LOOK: Duration = Duration::from_millis(100);
/// How often it is looked at just after a key, which may have answered it.
const QUICK_LOOK: Duration = Duration::from_millis(15);
/// How often an idle watcher checks its socket, for clients that cannot find its note.
const IDLE_LOOK: Duration = Duration::from_secs(600);
/// No turn begins this soon after a discarded key: the rest of those keys is not meant for it.
const TYPING_PAUSE: Duration = Duration::from_millis(300);

#[derive(Clone, Copy, PartialEq)]
enum Closing {
    Stop,
    GiveWay,
}

/// The fields are dropped in order: the way is free before any client hears that we have gone.
struct Watcher {
    console: Console,
    door: Door,
    seat: Seat,
    /// Clients that have asked nothing yet, or have yet to take their last answer.
    peers: Vec<Peer>,
    /// Clients that wait for this watcher to go.
    successors: Vec<Peer>,
    onlookers: Onlookers,
    queue: VecDeque<Asked>,
    turn: Option<Turn>,
    /// How many turns each project has had.
    done: BTreeMap<String, usize>,
    last_number: u32,
    last_look: Instant,
    not_before: Instant,
    closing: Option<Closing>,
}

impl Watcher {
    fn serve(mut self, ending: &Signals, changes: &Signals) -> Result<()> {
        loop {
            let is_timeout = self.wait([ending, changes])?;
            let is_asked = changes.take() || is_timeout;
            if is_asked && self.door.restore().or_log("go on watching").is_none() {
                self.closing.get_or_insert(Closing::Stop);
            }
            self.on_keys();
            if ending.take() {
                self.closing = Some(Closing::Stop);
            }
            self.hear_requests();
            self.advance();
            self.tell_followers();
            if let Some(closing) = self.closing.filter(|_| self.turn.is_none()) {
                self.close(closing);
                return Ok(());
            }
        }
    }

    /// Tells whether it was an idle watcher's timer that ended the wait.
    fn wait(&self, signals: [&Signals; 2]) -> Result<bool> {
        let mut fds: Vec<_> = signals.map(|signals| PollFd::new(signals, PollFlags::IN)).into();
        fds.push(PollFd::new(&self.door.listener, PollFlags::IN));
        fds.extend(self.console.poll_fd());
        let queued = self.queue.iter().map(|asked| &asked.peer);
        let peers = self.peers.iter().chain(&self.successors).chain(self.onlookers.peers());
        fds.extend(peers.chain(queued).flat_map(Peer::poll_fd));
        fds.extend(self.turn.iter().flat_map(Turn::poll_fds));
        let needs_clock = self.is_after_key()
            || self.queue.iter().any(Asked::needs_clock)
            || self.turn.as_ref().map_or(!self.queue.is_empty(), Turn::needs_clock);
        let deadline = Instant::now() + if needs_clock { self.look_interval() } else { IDLE_LOOK };
        base::time::poll_until(&mut fds, Some(deadline))?;
        Ok(!needs_clock && deadline <= Instant::now())
    }

    fn on_keys(&mut self) {
        let Some(keys) = self.console.read_keys() else {
            return self.closing = Some(Closing::Stop);
        };
        match &mut self.turn {
            _ if keys.is_empty() => {}
            Some(turn) => turn.on_keys(&keys, &mut self.console),
            None if keys.contains(&CTRL_C) => self.closing = Some(Closing::Stop),
            None => self.not_before = Instant::now() + TYPING_PAUSE,
        }
    }

    /// Moves the present turn on, and begins the next ones.
    fn advance(&mut self) {
        for mut asked in std::mem::take(&mut self.queue) {
            match asked.lapse(self.console.last_key) {
                Some(reason) => self.dismiss(asked.peer, Err(reason)),
                None => self.queue.push_back(asked),
            }
        }
        while self.advance_turn() && self.closing.is_none() && Instant::now() >= self.not_before {
            let Some(mut asked) = self.queue.pop_front() else { break };
            match turn::admit(&mut asked, &self.console) {
                Ok(work) => {
                    self.last_number += 1;
                    self.turn = Some(Turn::begin(self.last_number, asked, work, &mut self.console));
                }
                Err(reason) => self.dismiss(asked.peer, Err(reason)),
            }
        }
        if self.closing == Some(Closing::GiveWay)
            && let Some(turn) = self.turn.take_if(|turn| turn.can_move())
        {
            self.queue.push_front(turn.asked);
        }
    }

    /// Tells whether the next turn may begin.
    fn advance_turn(&mut self) -> bool {
        let Some(turn) = &mut self.turn else { return true };
        if self.closing == Some(Closing::Stop) {
            turn.abort(AbortReason::WatcherStopped);
        }
        let ending = turn.advance(&mut self.console);
        self.onlookers.show(&self.console.take_shown(), self.console.size());
        let Some(ending) = ending else { return false };
        if ending.as_ref().is_err_and(|reason| *reason != AbortReason::Interrupted) {
            // The person may be in the middle of an answer.
            let pause = self.console.last_key.map(|key| key + TYPING_PAUSE);
            self.not_before = pause.unwrap_or(self.not_before);
        }
        for viewer in self.onlookers.end_turn() {
            self.dismiss(viewer, Err(AbortReason::Withdrawn));
        }
        if let Some(Turn { asked, .. }) = self.turn.take() {
            *self.done.entry(asked.project).or_default() += 1;
            self.dismiss(asked.peer, ending);
        }
        true
    }

    fn is_after_key(&self) -> bool {
        self.console.last_key.is_some_and(|key| key.elapsed() < LOOK)
    }

    fn look_interval(&self) -> Duration {
        if self.is_after_key() { QUICK_LOOK } else { LOOK }
    }

    fn look(&mut self) {
        self.last_look = Instant::now();
        self.turn.iter_mut().for_each(Turn::look);
    }

    fn tell_followers(&mut self) {
        if !self.onlookers.has_followers() {
            return;
        }
        if self.last_look.elapsed() >= self.look_interval() {
            self.look();
        }
        let queued = |asked: &Asked| Pending {
            item: asked.item.clone(),
            stage: Stage::Queued,
            command: None,
        };
        let current = self.turn.iter().flat_map(Turn::pending);
        self.onlookers.list(current.chain(self.queue.iter().map(queued)).collect());
    }

    fn dismiss(&mut self, mut peer: Peer, ending: Ending) {
        peer.send_last(&Event::Ended(ending));
        self.peers.extend(Some(peer).filter(|peer| !peer.is_finished()));
    }

    fn close(mut self, closing: Closing) {
        let (last, farewell) = match closing {
            Closing::Stop => {
                (Event::Ended(Err(AbortReason::WatcherStopped)), "the watcher has stopped")
            }
            Closing::GiveWay => (Event::AskAgain, "another watcher has taken over"),
        };
        self.console.release_keyboard();
        self.console.say(farewell);
        let status = Event::Hello(self.status());
        self.successors.iter_mut().for_each(|successor| successor.send_last(&status));
        drop(self.door);
        for asked in &mut self.queue {
            asked.peer.send_last(&last);
        }
        for peer in &mut self.peers {
            // One that has only just connected has lost nothing, and finds the next watcher.
            peer.send_last(&Event::AskAgain);
            peer.drain();
        }
    }

    fn status(&self) -> Status {
        let counts =
            |(project, &done): (&String, _)| (project.clone(), Counts { pending: 0, done });
        let mut projects: BTreeMap<_, _> = self.done.iter().map(counts).collect();
        for asked in self.queue.iter().chain(self.turn.iter().map(|turn| &turn.asked)) {
            projects.entry(asked.project.clone()).or_default().pending += 1;
        }
        let current = self.turn.as_ref().map(Turn::describe);
        Status { pid: std::process::id(), seat: self.seat.clone(), current, projects }
    }
}
