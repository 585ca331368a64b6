//! A caller's connection, and the job that it waits for. Nothing here blocks the watcher's loop.

use base::process;
use handoff::protocol::{Asker, Cut, Event, Job, Request, UNANSWERED};
use rustix::event::{PollFd, PollFlags};
use std::io::{ErrorKind, Write};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant, SystemTime};
use windows::protocol::{self, Frame, Inbox};

/// With this much unsent, the command is made to wait for its caller.
const BACKLOG: usize = 1 << 20;
const LAST_WRITE: Duration = Duration::from_secs(1);

pub struct Caller {
    socket: UnixStream,
    inbox: Inbox,
    outbox: Vec<u8>,
    /// What its terminal has printed, if it asks a question.
    printed: Option<Vec<u8>>,
    /// It has closed its sending side, or died.
    left: bool,
    dismissed: bool,
}

impl Caller {
    pub fn greet(socket: UnixStream, hello: &Event) -> Option<Caller> {
        socket.set_nonblocking(true).ok()?;
        let (inbox, outbox) = Default::default();
        let mut caller =
            Caller { socket, inbox, outbox, printed: None, left: false, dismissed: false };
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
        let mut frame = self.inbox.take();
        while let Ok(Some(Frame::Output(bytes))) = frame {
            self.printed.get_or_insert_default().extend(bytes);
            frame = self.inbox.take();
        }
        match frame {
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

    pub fn take_printed(&mut self) -> Option<Vec<u8>> {
        self.printed.take()
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        protocol::push_output(&mut self.outbox, bytes);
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

pub enum Task {
    Run(Box<Job>),
    Ask(Asker),
}

pub struct Asked<T = Task> {
    pub caller: Caller,
    pub origin: Origin,
    pub job: T,
}

/// Who asked, and when.
pub struct Origin {
    pub project: String,
    pub asked: SystemTime,
    attended: bool,
    since: Instant,
    /// The agent's process id and start time, if it was alive when it asked.
    agent: Option<(i32, u64)>,
}

impl Asked {
    pub fn to_run(caller: Caller, job: Box<Job>) -> Asked {
        let agent = job.agent.and_then(|pid| Some((pid, process::inspect(pid)?.started)));
        let (project, asked, attended) = (job.project.clone(), job.asked, job.attended);
        let origin = Origin { project, asked, attended, since: Instant::now(), agent };
        Asked { caller, origin, job: Task::Run(job) }
    }

    pub fn to_answer(caller: Caller, asker: Asker, asked: SystemTime) -> Asked {
        let project = windows::Project::of(asker.directory.as_ref()).root;
        let project = project.to_string_lossy().into_owned();
        let origin = Origin { project, asked, attended: true, since: Instant::now(), agent: None };
        Asked { caller, origin, job: Task::Ask(asker) }
    }
}

impl<T> Asked<T> {
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Asked<U> {
        Asked { caller: self.caller, origin: self.origin, job: change(self.job) }
    }

    pub fn swap<U>(self, job: U) -> (Asked<U>, T) {
        (Asked { caller: self.caller, origin: self.origin, job }, self.job)
    }

    /// Why the job is to be waited for no longer, if so.
    pub fn lapse(&mut self, last_key: Option<Instant>) -> Option<Cut> {
        let lives = |(pid, started)| process::inspect(pid).is_some_and(|it| it.started == started);
        if !self.caller.is_there() || !self.origin.agent.is_none_or(lives) {
            return Some(Cut::Withdrawn);
        }
        let unanswered = is_unanswered(self.origin.since, last_key, Instant::now());
        (unanswered && !self.origin.attended).then_some(Cut::Unanswered)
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
