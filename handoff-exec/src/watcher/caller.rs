//! A caller's connection, and the job that it waits for. Nothing here blocks the watcher's loop.

use crate::protocol::{Cut, Event, Job, Request, UNANSWERED};
use base::process;
use rustix::event::{PollFd, PollFlags};
use std::io::{ErrorKind, Write};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};
use windows::protocol::{self, Frame, Inbox};

/// With this much unsent, the command is made to wait for its caller.
const BACKLOG: usize = 1 << 20;
const LAST_WRITE: Duration = Duration::from_secs(1);

pub struct Caller {
    socket: UnixStream,
    inbox: Inbox,
    outbox: Vec<u8>,
    /// It has closed its sending side, or died.
    left: bool,
    dismissed: bool,
}

impl Caller {
    pub fn greet(socket: UnixStream, hello: &Event) -> Option<Caller> {
        socket.set_nonblocking(true).ok()?;
        let (inbox, outbox) = Default::default();
        let mut caller = Caller { socket, inbox, outbox, left: false, dismissed: false };
        caller.send(hello);
        Some(caller)
    }

    pub fn poll_fd(&self) -> Option<PollFd<'_>> {
        let mut wanted = PollFlags::empty();
        wanted.set(PollFlags::IN, !self.left);
        wanted.set(PollFlags::OUT, !self.outbox.is_empty());
        (!wanted.is_empty()).then(|| PollFd::new(&self.socket, wanted))
    }

    /// Sends and receives what can be without waiting.
    pub fn exchange(&mut self) -> Option<Request> {
        self.flush();
        while !self.left && !self.inbox.is_ready() {
            match self.inbox.fill(&self.socket) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                filled => self.left = !filled.unwrap_or(false),
            }
        }
        match self.inbox.take() {
            Ok(Some(Frame::Message(request))) => Some(request),
            Ok(None) => None,
            _ => {
                let why =
                    "the watcher cannot read the request; restart it with `handoff-exec stop`";
                self.send_last(&Event::Ended(Err(Cut::Refused(why.to_owned()))));
                self.left = true;
                None
            }
        }
    }

    pub fn is_there(&mut self) -> bool {
        self.exchange();
        !self.left
    }

    pub fn send(&mut self, event: &Event) {
        protocol::push_message(&mut self.outbox, event);
        self.flush();
    }

    pub fn send_output(&mut self, text: &str) {
        let mut rest = text;
        while !rest.is_empty() {
            let (piece, later) = rest.split_at(rest.floor_char_boundary(BACKLOG));
            protocol::push_output(&mut self.outbox, piece.as_bytes());
            rest = later;
        }
        self.flush();
    }

    /// Only the first last word is sent.
    pub fn send_last(&mut self, event: &Event) {
        if !std::mem::replace(&mut self.dismissed, true) {
            self.send(event);
        }
    }

    pub fn is_behind(&self) -> bool {
        self.outbox.len() > BACKLOG
    }

    pub fn is_finished(&self) -> bool {
        (self.dismissed || self.left) && self.outbox.is_empty()
    }

    /// Waits briefly for the caller to take what is left.
    pub fn drain(&mut self) {
        let _ = self.socket.set_nonblocking(false);
        let _ = self.socket.set_write_timeout(Some(LAST_WRITE));
        self.flush();
    }

    fn flush(&mut self) {
        while !self.outbox.is_empty() {
            match self.socket.write(&self.outbox) {
                Ok(count) => drop(self.outbox.drain(..count)),
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                Err(_) => (self.outbox, self.left) = (Vec::new(), true),
            }
        }
    }
}

pub struct Asked {
    pub caller: Caller,
    pub job: Job,
    since: Instant,
    /// The agent's process id and start time, if it was alive when it asked.
    agent: Option<(i32, u64)>,
}

impl Asked {
    pub fn new(caller: Caller, job: Job) -> Asked {
        let agent = job.agent.and_then(|pid| Some((pid, process::inspect(pid)?.started)));
        Asked { caller, job, since: Instant::now(), agent }
    }

    /// Why the job is to be waited for no longer, if so.
    pub fn lapse(&mut self, last_key: Option<Instant>) -> Option<Cut> {
        let lives = |(pid, started)| process::inspect(pid).is_some_and(|it| it.started == started);
        if !self.caller.is_there() || !self.agent.is_none_or(lives) {
            return Some(Cut::Withdrawn);
        }
        let unanswered = is_unanswered(self.since, last_key, Instant::now());
        (unanswered && !self.job.attended).then_some(Cut::Unanswered)
    }
}

fn is_unanswered(asked: Instant, last_key: Option<Instant>, now: Instant) -> bool {
    now >= last_key.map_or(asked, |key| key.max(asked)) + UNANSWERED
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ten_minutes_count_from_the_request_or_a_later_key() {
        let start = Instant::now();
        let minute = |count: u64| start + Duration::from_secs(60 * count);
        assert!(!is_unanswered(minute(1), None, minute(10)));
        assert!(is_unanswered(minute(1), None, minute(11)));
        assert!(!is_unanswered(minute(1), Some(minute(0)), minute(10)));
        assert!(!is_unanswered(minute(1), Some(minute(5)), minute(14)));
        assert!(is_unanswered(minute(1), Some(minute(5)), minute(15)));
    }
}
