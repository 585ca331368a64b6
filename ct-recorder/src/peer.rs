//! A connected tool. Each takes the log at its own pace, so a slow one holds up nobody.

use super::log::Log;
use super::reply::Reply;
use super::runs::Runs;
use ipc::Connection;
use rustix::event::{PollFd, PollFlags};
use windows::protocol::{Ending, Event, Party, RunId, Status};
use windows::waiting::Prompt;

const CHUNK: u64 = 64 << 10;

pub type PeerId = u64;

pub struct Peer {
    pub id: PeerId,
    pub connection: Connection,
    /// None until its first request, before which it is sent nothing.
    pub party: Option<Party>,
    pub watch: Option<Watch>,
    /// Its last watch, once all of that has been sent.
    pub finished: Option<Watch>,
    /// The command that it has asked to run, fit to show.
    pub command: Option<String>,
    /// That command has neither ended nor been refused, and the peer still waits for it.
    pub is_calling: bool,
    pub reply: Option<Reply>,
    pub subscribed: bool,
    /// What a subscriber was last told.
    pub told_status: Option<Status>,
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
    /// It only looks, and is nobody's reading.
    pub is_passive: bool,
    pub next: u64,
    pub catch_up_at: Option<u64>,
    pub leave_at: Option<u64>,
    pub told: Option<Prompt>,
}

impl Peer {
    pub fn new(id: PeerId, connection: Connection) -> Peer {
        Peer {
            id,
            connection,
            party: None,
            watch: None,
            finished: None,
            command: None,
            is_calling: false,
            reply: None,
            subscribed: false,
            told_status: None,
            gone: false,
        }
    }

    pub fn interest(&self) -> PollFd<'_> {
        match self.party {
            Some(_) => self.connection.poll_fd(),
            None => PollFd::new(&self.connection, PollFlags::IN),
        }
    }

    pub fn tell(&mut self, event: &Event) {
        self.is_calling &= !matches!(event, Event::Refused(_) | Event::Ended { .. });
        self.connection.queue(event);
    }

    pub fn is_backed_up(&self) -> bool {
        self.party.is_some() && self.connection.backlog() > 0
    }

    /// Sends all that the socket takes now.
    pub fn pump(&mut self, log: &Log, runs: &Runs, prompt: Option<&Prompt>) {
        loop {
            while self.connection.backlog() < CHUNK as usize && self.refill(log, runs, prompt) {}
            if !self.is_backed_up() || !self.connection.flush() {
                return;
            }
        }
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
            self.connection.queue_bytes(&log.read(watch.next, to));
            watch.next = to;
            return true;
        } else if watch.catch_up_at.take().is_some() {
            Event::CaughtUp
        } else if let Some(ending) = ending.or(leave_at.map(|_| Ending::Left)) {
            self.finished = self.watch.take();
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
