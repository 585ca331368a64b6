//! The person's answer to an entry, carried to wherever its wait lives.

use crate::{Entry, Source};
use anyhow::{Result, bail, ensure};
use claude::Caller;
use claude::permission_request::Decision;
use config::paths::{ServerState, UserState};
use std::time::Duration;
use tmux::Server;
use waiting::{Board, Kind};

/// How long a session gets to show that it has taken a verdict.
const VERDICT_PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// For a permission request, a question or a plan.
    Decide(Decision),
    /// Starts a handoff that would run as another user.
    Approve,
    /// Drops a handoff, or interrupts it if it runs.
    Decline,
    /// Takes a failure or a finished turn off the list.
    Dismiss,
}

/// It reaches this very entry or nothing. It may wait for seconds, to see a verdict take effect.
pub fn act(entry: &Entry, action: Action, caller: Caller) -> Result<()> {
    ensure!(!caller.is_agent(), "the inbox is the person's to answer; ask them to");
    let (server, id) = (Server::users(), &entry.item.id);
    match (&entry.source, action) {
        (Source::Request { session, .. }, Action::Decide(decision)) => {
            let decide = |_: &_| Ok(decision.clone());
            sessions::permission::give_verdict(session, caller, id, &decide, VERDICT_PATIENCE)?;
        }
        (Source::Handoff { .. }, Action::Approve) => {
            handoff::act(&server, id, handoff::Action::Approve, caller)?;
        }
        (Source::Handoff { .. }, Action::Decline) => {
            handoff::act(&server, id, handoff::Action::Decline, caller)?;
        }
        (Source::Done { session, .. }, Action::Dismiss) => {
            Board::at(UserState::under(&session.config).inbox()).remove(id);
        }
        (Source::Window { .. }, Action::Dismiss) if entry.item.kind == Kind::Failed => {
            Board::at(ServerState::beside(server.socket()).notices()).hide(id)?;
        }
        _ => bail!("that is no answer to this {}; go to its terminal", entry.item.kind.name()),
    }
    Ok(())
}
