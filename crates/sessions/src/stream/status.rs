//! Reports a session's status and its permission requests, in step with the transcript.

use super::event::now;
use super::mapper::Turn;
use super::{Kind, Mapper, Sink, Stamp};
use crate::permission::{Request, State};
use anyhow::Result;
use bridge::files::Summary;
use claude::sessions::Session;
use claude::transcript::Ruler;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

/// The status turns idle before the turn's last rows are written. After this, none will come.
const LAST_ROWS: Duration = Duration::from_millis(500);
/// A turn with output nearly always ends in a row, so that gets longer.
const LAST_ROWS_OF_AN_ANSWER: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct StatusReporter {
    shown: Option<(String, Option<String>)>,
    /// Since when the session has been idle and its files quiet.
    quiet_since: Option<Instant>,
    turns_ended_when_busy: Option<u64>,
    /// When to look again though nothing changes.
    pub deadline: Option<Instant>,
}

impl StatusReporter {
    /// Before rows are read: work shows before the rows that it causes.
    pub fn before_rows(&mut self, session: &Session, mapper: &Mapper, sink: Sink) -> Result<()> {
        if session.status.is_idle() {
            return Ok(());
        }
        (self.quiet_since, self.deadline) = (None, None);
        self.turns_ended_when_busy = Some(mapper.turns_ended);
        if self.shown.is_none() { Ok(()) } else { self.show_of(session, mapper, sink) }
    }

    /// After all rows are read: `idle` shows only once the turn's rows are out.
    pub fn after_rows(
        &mut self,
        session: &Session,
        read_any: bool,
        mapper: &mut Mapper,
        sink: Sink,
    ) -> Result<()> {
        if session.status.is_idle() {
            let quiet_since = self.quiet_since.filter(|_| !read_any).unwrap_or_else(Instant::now);
            self.quiet_since = Some(quiet_since);
            let was_interrupted = mapper.turn == Turn::Answering
                && Summary::read(&session.config, session.process.pid)
                    .is_some_and(|summary| summary.was_interrupted);
            let patience = match mapper.turn {
                Turn::Answering if !was_interrupted => LAST_ROWS_OF_AN_ANSWER,
                _ => LAST_ROWS,
            };
            self.deadline = Some(quiet_since + patience).filter(|&at| Instant::now() < at);
            if self.deadline.is_none() {
                mapper.presume_turn_over(was_interrupted, sink)?;
            } else if matches!(mapper.turn, Turn::Prompted | Turn::Answering)
                || self.turns_ended_when_busy == Some(mapper.turns_ended)
            {
                return Ok(());
            }
            self.turns_ended_when_busy = None;
        }
        self.show_of(session, mapper, sink)
    }

    fn show_of(&mut self, session: &Session, mapper: &Mapper, sink: Sink) -> Result<()> {
        self.show(session.status.as_str(), session.waiting_for.as_deref(), mapper, sink)
    }

    pub fn show(
        &mut self,
        status: &str,
        waiting_for: Option<&str>,
        mapper: &Mapper,
        sink: Sink,
    ) -> Result<()> {
        let shown = Some((status.to_owned(), waiting_for.map(str::to_owned)));
        if self.shown == shown {
            return Ok(());
        }
        self.shown = shown;
        let now = now();
        let stamp = Stamp { timestamp: Some(&now), ..mapper.stamp() };
        sink(&stamp.on(Kind::Status { status, waiting_for }))
    }
}

/// The requests that were shown and are still on file, each with whether its end was too.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct RequestReporter(BTreeMap<String, bool>);

impl RequestReporter {
    /// Before rows are read: tells the mapper which requests we answered.
    pub fn before_rows(&mut self, requests: &[Request], mapper: &mut Mapper) {
        self.0.retain(|id, _| requests.iter().any(|request| request.id == *id));
        for request in requests.iter().filter(|request| self.0.contains_key(&request.id)) {
            if let (Some(call), State::Answered(_)) = (&request.tool_use_id, request.state)
                && mapper.rulings.expects(call)
            {
                mapper.rulings.expect(call, &request.id, Ruler::Hook);
            }
        }
    }

    /// After all rows are read, so that a request follows its `tool_use`.
    pub fn after_rows(
        &mut self,
        requests: &[Request],
        session: &Session,
        mapper: &mut Mapper,
        sink: Sink,
    ) -> Result<()> {
        for request in requests.iter().filter(|request| !request.awaits_row) {
            let call = request.tool_use_id.as_deref();
            match (self.0.get(&request.id), request.state) {
                (None, _) if call.is_some_and(|call| mapper.rulings.expects(call)) => {}
                (None, _) if request.is_open(session) => {
                    call.inspect(|call| mapper.rulings.expect(call, &request.id, Ruler::Terminal));
                    self.0.insert(request.id.clone(), call.is_some());
                    sink(&request.event())?;
                }
                // No row names this request, so only its record can tell its end.
                (Some(false), state @ (State::Answered(_) | State::Closed)) => {
                    self.0.insert(request.id.clone(), true);
                    let (behavior, by) = match state {
                        State::Answered(behavior) => (Some(behavior), Ruler::Hook),
                        _ => (None, Ruler::Terminal),
                    };
                    let request_id = Some(&*request.id);
                    let kind =
                        Kind::PermissionResolved { request_id, tool_use_id: None, behavior, by };
                    sink(&mapper.stamp().on(kind))?;
                }
                _ => {}
            }
        }
        Ok(())
    }
}
