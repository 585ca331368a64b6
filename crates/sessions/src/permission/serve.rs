//! Files one request and waits for its verdict, for as long as the session waits too.

use super::calls::{Call, Calls, closest};
use super::{Listening, Request, Route, State, Store};
use anyhow::Result;
use base::process::Process;
use claude::permission_request::Decision;
use claude::sessions::{Session, Status};
use follow::{Start, Watcher};
use rustix::event::{PollFd, PollFlags};
use serde_json::Value;
use std::io::{Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// How many past rows may hold the call.
const LOOK_BACK: u64 = 500;
/// By then, rows from before the request have been written.
const ROWS_LAND: Duration = Duration::from_millis(300);
/// By then, the request is filed though no row matches it.
const NO_ROW: Duration = Duration::from_millis(1500);
/// How long a subagent's dialog is held back for a watcher, and how long a session gets to show
/// that it waits for a person at all.
const BRIEFLY: Duration = Duration::from_secs(3);
const HEARTBEAT: Duration = Duration::from_secs(1);
/// What the waiting side replies when it takes a verdict.
pub(super) const TAKEN: &[u8] = b"taken\n";

pub struct Asking {
    pub id: String,
    pub route: Route,
    pub session_id: String,
    pub agent_id: Option<String>,
    pub name: String,
    pub input: Value,
    pub transcript: PathBuf,
}

struct Server<'a> {
    session: &'a Session,
    store: Store,
    request: Request,
    calls: Calls,
    watcher: Watcher,
    began: Instant,
    seen_waiting: bool,
}

/// Calls `deliver` at most once. It returns early once `cancel` is readable.
pub fn serve(
    session: &Session,
    asking: Asking,
    cancel: BorrowedFd,
    deliver: impl FnOnce(&Request, &Decision) -> Result<()>,
) -> Result<()> {
    let calls = Calls::open(&asking.transcript, Start::Last(LOOK_BACK))?;
    let request = Request {
        id: asking.id,
        session_id: asking.session_id,
        agent_id: asking.agent_id,
        tool_use_id: None,
        name: asking.name,
        input: asking.input,
        raised: crate::stream::now(),
        state: State::Waiting,
        route: asking.route,
        session: session.process.clone(),
        server: Process::current(),
        transcript: asking.transcript,
        from: Vec::new(),
    };
    let (store, watcher, began) = (Store::of(session), Watcher::default(), Instant::now());
    let mut server = Server { session, store, request, calls, watcher, began, seen_waiting: false };
    server.store.sweep();
    let Some(listener) = server.file(cancel)? else { return Ok(()) };
    let waited = server.wait_for_verdict(&listener, cancel);
    let _ = std::fs::remove_file(server.store.socket(&server.request));
    let verdict = waited?;
    let mut ended = server.request.clone();
    if ended.state != State::Lapsed {
        ended.input = Value::Null;
    }
    // On a full disk the verdict still counts.
    let saved = server.store.save(&ended);
    if let Some((decision, mut giver)) = verdict {
        deliver(&server.request, &decision)?;
        // So it does if its giver has gone: a hook that fails is not heard.
        let _ = giver.write_all(TAKEN);
        return Ok(());
    }
    saved
}

impl Server<'_> {
    /// Waits for the call's row, since the request does not name its call, then files it.
    fn file(&mut self, cancel: BorrowedFd) -> Result<Option<UnixListener>> {
        self.calls.catch_up()?;
        let earlier = self.calls.undecided.clone();
        loop {
            if self.is_over()? {
                return Ok(None);
            }
            let lock = self.store.lock()?;
            let (waited, call) = (self.began.elapsed(), self.unclaimed_call());
            let certain = |call: &Call| call.input == self.request.input && !earlier.contains(call);
            let due = self.began + if call.is_some() { ROWS_LAND } else { NO_ROW };
            if call.as_ref().is_some_and(certain) || self.began + waited >= due {
                if let Some(call) = call {
                    self.request.tool_use_id = Some(call.id);
                    if self.request.route == Route::Channel {
                        self.request.input = call.input;
                    }
                }
                self.request.from = self.calls.follower.positions();
                let socket = self.store.socket(&self.request);
                let listener = base::socket::at(&socket, |path| UnixListener::bind(path))?;
                self.store.save(&self.request)?;
                return Ok(Some(listener));
            }
            drop(lock);
            if self.wait(&[cancel], Some(due))? == Some(0) {
                return Ok(None);
            }
        }
    }

    fn unclaimed_call(&self) -> Option<Call> {
        let mut others = self.store.all(self.session);
        others.retain(|other| other.route == self.request.route);
        let free = |call: &&Call| {
            call.name == self.request.name
                && others.iter().all(|other| other.tool_use_id.as_ref() != Some(&call.id))
        };
        closest(self.calls.undecided.iter().filter(free), &self.request.input).cloned()
    }

    /// Sets the request's last state, and gives the verdict and its giver if there was one.
    fn wait_for_verdict(
        &mut self,
        listener: &UnixListener,
        cancel: BorrowedFd,
    ) -> Result<Option<(Decision, UnixStream)>> {
        let exit = self.session.process.exit_descriptor();
        let mut fds = vec![cancel, listener.as_fd()];
        fds.extend(exit.as_ref().map(AsFd::as_fd));
        let unheard = self.request.agent_id.is_some() && !Listening::anyone(self.session);
        let mut verdict: Option<(Decision, UnixStream)> = None;
        self.request.state = loop {
            // Looked at after a verdict came too: an earlier answer in the terminal wins.
            if self.is_over()? {
                break State::Closed;
            }
            if let Some((decision, _)) = &verdict {
                self.request.state = State::Answered(decision.behavior());
                return Ok(verdict);
            }
            let brief = self.request.route == Route::Hook && !self.seen_waiting;
            let lapses = brief.then_some(self.began + BRIEFLY);
            if unheard || lapses.is_some_and(|at| Instant::now() >= at) {
                break State::Lapsed;
            }
            let heartbeat = exit.is_none().then(|| Instant::now() + HEARTBEAT);
            match self.wait(&fds, lapses.or(heartbeat))? {
                // The signal for an answer in the terminal is also the one for a timeout.
                Some(0) if self.request.tool_use_id.is_some() => break State::Lapsed,
                Some(0) => break State::Closed,
                Some(1) => verdict = receive(listener),
                _ => {}
            }
        };
        Ok(None)
    }

    /// Whether the session has stopped waiting. A yes in the terminal tells a hook nothing.
    fn is_over(&mut self) -> Result<bool> {
        self.calls.catch_up()?;
        if let Some(call) = &self.request.tool_use_id
            && self.calls.fate(call)?.is_some()
        {
            return Ok(true);
        }
        let Some(session) = self.session.refreshed() else { return Ok(true) };
        // A subagent's dialog comes after its hook, so the status speaks of other dialogs.
        let waiting = session.status == Status::Waiting && self.request.agent_id.is_none();
        self.seen_waiting |= waiting;
        Ok(self.seen_waiting && !waiting)
    }

    /// Gives the first of `fds` that is readable.
    fn wait(&mut self, fds: &[BorrowedFd], deadline: Option<Instant>) -> Result<Option<usize>> {
        self.watcher.watch(&self.request.transcript);
        self.watcher.watch(&self.session.status_file);
        let mut fds: Vec<_> = fds.iter().map(|fd| PollFd::new(fd, PollFlags::IN)).collect();
        self.watcher.wait(&mut fds, deadline)?;
        Ok(fds.iter().position(|fd| !fd.revents().is_empty()))
    }
}

fn receive(listener: &UnixListener) -> Option<(Decision, UnixStream)> {
    let (mut giver, _) = listener.accept().ok()?;
    giver.set_read_timeout(Some(HEARTBEAT)).ok()?;
    let mut bytes = Vec::new();
    giver.read_to_end(&mut bytes).ok()?;
    Some((serde_json::from_slice(&bytes).ok()?, giver))
}
