//! A connected tool. Each takes the log at its own pace, so a slow one holds up nobody.

use super::log::Log;
use super::runs::Runs;
use std::io::{ErrorKind, Write};
use std::os::unix::net::UnixStream;
use windows::protocol::{self, Ending, Event, Inbox, RunId};
use windows::waiting::Prompt;

const CHUNK: u64 = 64 << 10;

pub type PeerId = u64;

pub struct Peer {
    pub id: PeerId,
    pub socket: UnixStream,
    pub inbox: Inbox,
    outbox: Vec<u8>,
    pub watch: Option<Watch>,
    pub gone: bool,
}

#[derive(Default)]
pub struct Watch {
    /// The watch ends with this run.
    pub run: Option<RunId>,
    /// This is the `ct-run` that started it.
    pub is_caller: bool,
    /// It was asked for what no caller has been given yet.
    pub takes_rest: bool,
    pub next: u64,
    pub catch_up_at: Option<u64>,
    pub leave_at: Option<u64>,
    pub told: Option<Prompt>,
}

impl Peer {
    pub fn new(id: PeerId, socket: UnixStream) -> Peer {
        Peer { id, socket, inbox: Inbox::default(), outbox: Vec::new(), watch: None, gone: false }
    }

    pub fn tell(&mut self, event: &Event) {
        protocol::push_message(&mut self.outbox, event);
    }

    pub fn is_backed_up(&self) -> bool {
        !self.outbox.is_empty()
    }

    /// Sends all that the socket takes now.
    pub fn pump(&mut self, log: &Log, runs: &Runs, prompt: Option<&Prompt>) {
        loop {
            while self.outbox.len() < CHUNK as usize && self.refill(log, runs, prompt) {}
            if !self.is_backed_up() || !self.flush() {
                return;
            }
        }
    }

    /// Whether the outbox is empty now.
    pub fn flush(&mut self) -> bool {
        match self.socket.write(&self.outbox) {
            Ok(count) => drop(self.outbox.drain(..count)),
            Err(error) => self.gone |= error.kind() != ErrorKind::WouldBlock,
        }
        self.outbox.is_empty()
    }

    /// Adds the watch's next frame, if it has one.
    fn refill(&mut self, log: &Log, runs: &Runs, prompt: Option<&Prompt>) -> bool {
        let Some(watch) = &mut self.watch else { return false };
        let run = watch.run.and_then(|id| runs.get(id));
        let ending = run.and_then(|run| run.ending.clone());
        // A caller on its way out still gets the end, if that has come meanwhile.
        let leave_at = watch.leave_at.filter(|_| ending.is_none());
        let limits = [run.and_then(|run| run.cut), watch.catch_up_at, leave_at];
        let limit = limits.into_iter().flatten().min().unwrap_or(log.end());
        let event = if watch.next < log.oldest().min(limit) {
            let resume = log.oldest().min(limit);
            Event::Gap(resume - std::mem::replace(&mut watch.next, resume))
        } else if watch.next < limit {
            let to = limit.min(watch.next + CHUNK);
            protocol::push_output(&mut self.outbox, &log.read(watch.next, to));
            watch.next = to;
            return true;
        } else if watch.catch_up_at.take().is_some() {
            Event::CaughtUp
        } else if let Some(ending) = ending.or(leave_at.map(|_| Ending::Left)) {
            self.watch = None;
            Event::Ended { ending, duration_ms: run.map_or(0, |run| run.duration_ms()) }
        } else if watch.told.as_ref() != prompt {
            watch.told = prompt.cloned();
            let Some(prompt) = prompt else { return false };
            Event::Waiting(prompt.clone())
        } else {
            return false;
        };
        self.tell(&event);
        true
    }
}
