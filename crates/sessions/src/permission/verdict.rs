//! Hands a verdict to the process that waits for it, then looks in the session for its effect.

use super::{Request, Route, State, Store};
use anyhow::{Context, Result, bail, ensure};
use base::{Exit, OrExit};
use claude::Caller;
use claude::permission_request::Decision;
use claude::sessions::{Session, Status};
use claude::transcript::{Behavior, Ruler};
use follow::Watcher;
use ipc::Connection;
use std::io::ErrorKind;
use std::time::{Duration, Instant};

/// Some tools write no row until they end. A session that works on for this long took the verdict.
const WORKS_ON: Duration = Duration::from_secs(1);

/// `decide` makes the decision once the request is known.
pub fn give_verdict(
    session: &Session,
    caller: Caller,
    request_id: &str,
    decide: &dyn Fn(&Request) -> Result<Decision>,
    patience: Duration,
) -> Result<()> {
    crate::require_person(caller, "verdicts")?;
    let store = Store::of(session);
    let stale = || {
        format!(
            "request {request_id} is not open in this session; `ct-mirror pending` shows those that are"
        )
    };
    let mut requests = store.all(session).into_iter();
    let request = requests.find(|request| request.id == request_id).with_context(stale)?;
    if !request.is_answerable() {
        ensure!(
            !request.is_open(session),
            "request {request_id} is now the terminal's alone; answer it there"
        );
        ensure!(
            request.state != State::Closed,
            "request {request_id} was answered in the terminal; nothing was done"
        );
        bail!(stale());
    }
    let decision = decide(&request)?;
    ensure!(
        decision != Decision::AllowAlways || request.can_allow_always(),
        "request {request_id} offers nothing to allow always; allow it once, or deny it"
    );
    let was_waiting = session.refreshed().is_some_and(|now| now.status == Status::Waiting);
    let deadline = Instant::now() + patience;
    let mut waiter =
        Connection::connect(&store.socket(&request), deadline).ok().with_context(stale)?;
    let taken =
        waiter.send(&decision, deadline).and_then(|()| waiter.receive_message(Some(deadline)));
    let request: Request = match taken {
        Ok(request) => request,
        Err(error) if error.kind() == ErrorKind::TimedOut => return Err(not_shown()),
        Err(_) => bail!("request {request_id} was answered elsewhere first; nothing was done"),
    };
    confirm(session, &request, decision.behavior(), was_waiting, deadline).or_exit(Exit::Failed)
}

/// How often to look whether a session that is ending has ended.
const ENDING: Duration = Duration::from_millis(50);

fn confirm(
    session: &Session,
    request: &Request,
    given: Behavior,
    was_waiting: bool,
    deadline: Instant,
) -> Result<()> {
    let (mut calls, mut watcher) = (request.calls()?, Watcher::default());
    let status_tells = (was_waiting || request.agent_id.is_some())
        && (given == Behavior::Allow || request.tool_use_id.is_none());
    let mut working_since = None;
    loop {
        // An ending session removes its status file before it writes its last rows.
        let (alive, now) = (session.process.is_alive(), session.refreshed());
        if let Some(call) = &request.tool_use_id
            && let Some(outcome) = calls.outcome(call)?
        {
            // The transcript tells a channel's answer from the terminal's only by its effect.
            let theirs = outcome.by == Some(Ruler::Terminal) && request.route != Route::Channel;
            let word = if outcome.behavior == Behavior::Allow { "allowed" } else { "denied" };
            ensure!(
                outcome.behavior == given && !theirs,
                "another answer came first, and the call was {word}; see the session's terminal"
            );
            return Ok(());
        }
        ensure!(alive, "the session ended before it showed the verdict");
        let ending = now.is_none().then(|| Instant::now() + ENDING);
        let working = status_tells && now.is_some_and(|now| now.status != Status::Waiting);
        working_since = working.then(|| working_since.unwrap_or_else(Instant::now));
        let shown_at = working_since.map(|since| since + WORKS_ON);
        if shown_at.is_some_and(|at| Instant::now() >= at) {
            return Ok(());
        }
        if Instant::now() >= deadline {
            return Err(not_shown());
        }
        watcher.watch(&request.transcript);
        watcher.watch(&session.status_file);
        watcher.wait(&mut [], [shown_at, ending, Some(deadline)].into_iter().flatten().min())?;
    }
}

fn not_shown() -> anyhow::Error {
    Exit::OutOfTime
        .because("the verdict was sent, but the session has not shown it; see its terminal")
}
