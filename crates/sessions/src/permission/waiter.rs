//! Files one request and waits for its verdict, for as long as the session waits too.

use super::calls::{Calls, ToolCall, closest};
use super::request::VERSION;
use super::{Listening, Request, Route, State, Store};
use anyhow::Result;
use base::log::OrLog;
use base::process::Process;
use claude::permission_request::{Decision, Input, Suggestion};
use claude::sessions::{Session, Status, subagent_transcript};
use follow::{Start, Watcher};
use ipc::{Connection, Listener};
use rustix::event::{PollFd, PollFlags};
use serde_json::Value;
use std::os::fd::{AsFd, BorrowedFd};
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// How many past rows may hold the call.
const LOOK_BACK: u64 = 500;
/// By then, rows from before the request have been written.
const ROWS_LAND: Duration = Duration::from_millis(300);
/// By then, the request does without a call that matches it.
const NO_ROW: Duration = Duration::from_millis(1500);
/// How long a subagent's dialog is held back for a watcher, and how long a session gets to show
/// that it waits for a person at all.
const BRIEFLY: Duration = Duration::from_secs(3);
const HEARTBEAT: Duration = Duration::from_secs(1);

pub struct Asking {
    pub id: String,
    pub route: Route,
    pub session_id: String,
    pub agent_id: Option<String>,
    pub name: String,
    pub input: Value,
    pub suggestions: Vec<Suggestion>,
    pub transcript: PathBuf,
}

impl Asking {
    pub fn of_hook(input: Input, route: Route) -> Asking {
        Asking {
            id: std::iter::repeat_with(|| fastrand::digit(16)).take(8).collect(),
            route,
            transcript: match &input.agent_id {
                Some(agent_id) => subagent_transcript(&input.transcript_path, agent_id),
                None => input.transcript_path,
            },
            session_id: input.session_id,
            agent_id: input.agent_id,
            name: input.tool_name,
            input: input.tool_input,
            suggestions: input.permission_suggestions.unwrap_or_default(),
        }
    }
}

/// On its socket it takes a [`Decision`], and replies with the [`Request`] if that is carried out.
/// Both steps return early once `cancel` is readable.
pub struct Waiter<'a> {
    session: &'a Session,
    store: Store,
    listener: Listener,
    request: Request,
    calls: Calls,
    watcher: Watcher,
    began: Instant,
    seen_waiting: bool,
}

impl<'a> Waiter<'a> {
    /// `None` if the request is over before its call is known.
    pub fn file(
        session: &'a Session,
        asking: Asking,
        cancel: BorrowedFd,
    ) -> Result<Option<Waiter<'a>>> {
        let calls = Calls::open(&asking.transcript, Start::Last(LOOK_BACK))?;
        let request = Request {
            id: asking.id,
            session_id: asking.session_id,
            agent_id: asking.agent_id,
            tool_use_id: None,
            name: asking.name,
            input: asking.input,
            suggestions: asking.suggestions,
            raised: crate::stream::now(),
            state: State::Waiting,
            route: asking.route,
            awaits_row: true,
            version: Some(VERSION),
            session: session.process.clone(),
            server: Process::current(),
            transcript: asking.transcript,
            from: Vec::new(),
        };
        let store = Store::of(session);
        base::files::private_dir(store.folder())?;
        let listener = Listener::bind(&store.socket(&request), VERSION)?;
        let (watcher, began) = (Watcher::default(), Instant::now());
        let mut waiter = Waiter {
            session,
            store,
            listener,
            request,
            calls,
            watcher,
            began,
            seen_waiting: false,
        };
        // A channel tells only the start of the input, and nobody should allow that.
        if waiter.request.route != Route::Channel {
            waiter.store.save(&waiter.request)?;
        }
        waiter.store.sweep();
        Ok(waiter.find_call(cancel)?.then_some(waiter))
    }

    pub fn request(&self) -> &Request {
        &self.request
    }

    /// Calls `deliver` at most once.
    pub fn wait(
        mut self,
        cancel: BorrowedFd,
        deliver: impl FnOnce(&Request, &Decision) -> Result<()>,
    ) -> Result<()> {
        let Some((decision, mut giver)) = self.wait_for_verdict(cancel)? else { return Ok(()) };
        // Watchers must know who answered before the session shows the effect.
        self.request.state = State::Answered(decision.behavior());
        self.save_ending();
        deliver(&self.request, &decision).inspect_err(|_| self.request.state = State::Closed)?;
        // The verdict counts even if its giver has gone.
        let _ = giver.send(&self.request, Instant::now() + HEARTBEAT);
        Ok(())
    }

    /// Waits for the call's row, since a request does not name its call.
    fn find_call(&mut self, cancel: BorrowedFd) -> Result<bool> {
        self.calls.catch_up()?;
        let earlier = self.calls.undecided.clone();
        while !self.is_over()? {
            let lock = self.store.lock()?;
            let (now, call) = (Instant::now(), self.unclaimed_call());
            let certain =
                |call: &ToolCall| call.input == self.request.input && !earlier.contains(call);
            let due = self.began + if call.is_some() { ROWS_LAND } else { NO_ROW };
            if call.as_ref().is_some_and(certain) || now >= due {
                if let Some(call) = call {
                    self.request.tool_use_id = Some(call.id);
                    if self.request.route == Route::Channel {
                        self.request.input = call.input;
                    }
                }
                self.request.from = self.calls.follower.positions();
                self.request.awaits_row = false;
                return self.store.save(&self.request).map(|()| true);
            }
            drop(lock);
            if self.sleep(&[cancel], Some(due))? == Some(0) {
                break;
            }
        }
        Ok(false)
    }

    fn unclaimed_call(&self) -> Option<ToolCall> {
        let mut others = self.store.all(self.session);
        others.retain(|other| other.route == self.request.route);
        let free = |call: &&ToolCall| {
            call.name == self.request.name
                && others.iter().all(|other| other.tool_use_id.as_ref() != Some(&call.id))
        };
        closest(self.calls.undecided.iter().filter(free), &self.request.input).cloned()
    }

    /// Gives the verdict and its giver, or else sets the request's last state.
    fn wait_for_verdict(&mut self, cancel: BorrowedFd) -> Result<Option<(Decision, Connection)>> {
        let exit = self.session.process.exit_descriptor();
        let listener = self.listener.as_fd().try_clone_to_owned()?;
        let mut fds = vec![cancel, listener.as_fd()];
        fds.extend(exit.as_ref().map(AsFd::as_fd));
        let is_hook = self.request.route == Route::Hook;
        let unheard =
            is_hook && self.request.agent_id.is_some() && !Listening::anyone(self.session);
        let mut verdict = None;
        self.request.state = loop {
            // Looked at after a verdict came too: an earlier answer in the terminal wins.
            if self.is_over()? {
                break State::Closed;
            }
            if verdict.is_some() {
                return Ok(verdict);
            }
            let lapses = (is_hook && !self.seen_waiting).then_some(self.began + BRIEFLY);
            if unheard || lapses.is_some_and(|at| Instant::now() >= at) {
                break State::Lapsed;
            }
            let heartbeat = exit.is_none().then(|| Instant::now() + HEARTBEAT);
            match self.sleep(&fds, lapses.or(heartbeat))? {
                // A hook's signal for an answer in the terminal is also the one for a timeout.
                Some(0)
                    if self.request.route != Route::Mod && self.request.tool_use_id.is_some() =>
                {
                    break State::Lapsed;
                }
                Some(0) => break State::Closed,
                Some(1) => verdict = receive(&self.listener),
                _ => {}
            }
        };
        Ok(None)
    }

    /// Whether the session has stopped waiting. A yes in the terminal tells a hook nothing.
    fn is_over(&mut self) -> Result<bool> {
        self.calls.catch_up()?;
        if let Some(call) = &self.request.tool_use_id
            && self.calls.outcome(call)?.is_some()
        {
            return Ok(true);
        }
        let Some(session) = self.session.refreshed() else { return Ok(true) };
        // A subagent's dialog comes after its hook, so the status may speak of other dialogs.
        let waiting = session.status == Status::Waiting && self.request.agent_id.is_none();
        self.seen_waiting |= waiting;
        Ok(self.seen_waiting && !waiting)
    }

    /// Gives the first of `fds` that is readable.
    fn sleep(&mut self, fds: &[BorrowedFd], deadline: Option<Instant>) -> Result<Option<usize>> {
        self.watcher.watch(&self.request.transcript);
        self.watcher.watch(&self.session.status_file);
        let mut fds: Vec<_> = fds.iter().map(|fd| PollFd::new(fd, PollFlags::IN)).collect();
        self.watcher.wait(&mut fds, deadline)?;
        Ok(fds.iter().position(|fd| !fd.revents().is_empty()))
    }

    /// On a full disk this fails, and a verdict still counts.
    fn save_ending(&self) {
        let mut ended = self.request.clone();
        if ended.state != State::Lapsed {
            (ended.input, ended.suggestions) = (Value::Null, Vec::new());
        }
        self.store.save(&ended).or_log("save a request's end");
    }
}

impl Drop for Waiter<'_> {
    fn drop(&mut self) {
        // A sweep may have removed it.
        let _ = std::fs::remove_file(self.store.socket(&self.request));
        match self.request.state {
            State::Answered(_) => return,
            State::Waiting => self.request.state = State::Closed,
            State::Lapsed | State::Closed => {}
        }
        self.save_ending();
    }
}

fn receive(listener: &Listener) -> Option<(Decision, Connection)> {
    let mut giver = listener.accept()?;
    Some((giver.receive_message(Some(Instant::now() + HEARTBEAT)).ok()?, giver))
}
