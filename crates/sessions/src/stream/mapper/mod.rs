//! Turns transcript rows into events, the same for history and for a live session. No I/O.

mod identity;
mod lines;
#[cfg(test)]
mod tests;

use super::event::now;
use super::rulings::Rulings;
use super::seen::Seen;
use super::usage::Usage;
use super::{About, Ending, Kind, Sink, Stamp};
use anyhow::Result;
use claude::transcript::{Block, Body, Reply, Row, Ruler, Ruling, Text};
use serde::{Deserialize, Serialize};

/// Its serialized form carries it from one run to the next, less the ids that it has seen.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Mapper {
    session_id: Option<String>,
    about: About,
    /// A status file says which session this is; otherwise the rows do.
    told: bool,
    pub(super) turn: Turn,
    usage: Usage,
    /// A compaction whose summary has not come yet.
    compaction: Option<Compaction>,
    pub(super) rulings: Rulings,
    #[serde(skip)]
    pub(super) turns_ended: u64,
    #[serde(skip)]
    rows: Seen,
}

/// The main agent's turn.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) enum Turn {
    #[default]
    Closed,
    Prompted,
    Answering,
    /// Closed by the status file; a row that says so too may yet come.
    Presumed,
}

#[derive(Serialize, Deserialize)]
struct Compaction {
    trigger: Option<String>,
    agent_id: Option<String>,
}

impl Mapper {
    /// Gives what was held back for rows that will not come.
    pub fn finish(&mut self, sink: Sink) -> Result<()> {
        self.report_compaction(sink)?;
        self.usage.report(|_| true, sink)
    }

    fn row(&mut self, row: &Row, sink: Sink) -> Result<()> {
        self.learn(row, sink)?;
        if matches!(row.body, Body::Silent)
            || row.uuid.as_ref().is_some_and(|uuid| !self.rows.insert(uuid))
        {
            return Ok(());
        }
        let inherited = row.session_id.is_none().then(|| self.session_id.clone()).flatten();
        let stamp = Stamp {
            session_id: row.session_id.as_deref().or(inherited.as_deref()),
            agent_id: row.agent_id.as_deref(),
            uuid: row.uuid.as_deref(),
            timestamp: row.timestamp.as_deref(),
        };
        self.map(&row.body, stamp, sink)
    }

    fn map(&mut self, body: &Body, stamp: Stamp, sink: Sink) -> Result<()> {
        if matches!(body, Body::Prompt { .. } | Body::Reply(_) | Body::Compacted { .. }) {
            self.report_compaction(sink)?;
        }
        match body {
            Body::Prompt { text, origin, mid_turn } => {
                if stamp.agent_id.is_none() && !mid_turn {
                    self.turn = Turn::Prompted;
                }
                let origin = origin.as_deref();
                sink(&stamp.on(Kind::Prompt { text, origin, mid_turn: *mid_turn }))
            }
            Body::Queued(text) => sink(&stamp.on(Kind::Queued { text })),
            Body::Command(text) => sink(&stamp.on(Kind::Command { text })),
            Body::Notice { text, level } => {
                sink(&stamp.on(Kind::Notice { text, level: level.as_deref() }))
            }
            Body::Reply(reply) => self.reply(reply, stamp, sink),
            Body::Results { results, denied, ruling } => results.iter().try_for_each(|result| {
                let (tool_use_id, text, denied) = (&*result.tool_use_id, &result.text, *denied);
                self.rulings.on_result(tool_use_id, denied, *ruling, stamp, sink)?;
                let is_error = result.is_error;
                sink(&stamp.on(Kind::ToolResult { tool_use_id, text, is_error, denied }))
            }),
            Body::CallStarted { tool_use_id } => {
                self.rulings.on_result(tool_use_id, false, None, stamp, sink)
            }
            Body::HookRuled { tool_use_id, behavior } => {
                let ruling = Ruling { behavior: *behavior, by: Ruler::Hook };
                self.rulings.report(tool_use_id, ruling, stamp, sink)
            }
            Body::TurnDone { duration_ms, pending_agents } => {
                self.end_turn(Ending::Done, *duration_ms, *pending_agents, stamp, sink)
            }
            Body::Interrupted => self.end_turn(Ending::Interrupted, None, 0, stamp, sink),
            Body::Compacted { trigger } => {
                let trigger = trigger.as_deref().map(str::to_owned);
                let agent_id = stamp.agent_id.map(str::to_owned);
                self.compaction = Some(Compaction { trigger, agent_id });
                Ok(())
            }
            Body::Summary(text) => {
                let trigger = self.compaction.take().and_then(|compaction| compaction.trigger);
                sink(&stamp.on(Kind::Compact { trigger: trigger.as_deref(), text }))
            }
            Body::Mode(_) | Body::Title(_) | Body::Moved(_) | Body::Silent => Ok(()),
        }
    }

    fn reply(&mut self, reply: &Reply, stamp: Stamp, sink: Sink) -> Result<()> {
        self.usage.add(reply, stamp, sink)?;
        if stamp.agent_id.is_none() {
            self.turn = Turn::Answering;
        }
        let message_id = reply.id.as_deref();
        for block in &reply.blocks {
            sink(&stamp.on(match block {
                Block::Text(text) => Kind::Text { text, message_id, stream_id: None },
                Block::Thinking(text) => Kind::Thinking { text, message_id },
                Block::ToolUse { id, name, input } => {
                    Kind::ToolUse { tool_use_id: id, name, input: *input }
                }
                Block::Error { text, status } => Kind::Error { text, status: *status },
            }))?;
            if let Block::Error { .. } = block {
                self.end_turn(Ending::Error, None, 0, stamp, sink)?;
            }
        }
        Ok(())
    }

    fn end_turn(
        &mut self,
        reason: Ending,
        duration_ms: Option<u64>,
        pending_agents: u64,
        stamp: Stamp,
        sink: Sink,
    ) -> Result<()> {
        // A subagent's file has no row that ends its turn.
        let all_done = reason == Ending::Done && pending_agents == 0;
        self.usage.report(
            |message| message.agent_id.as_deref() == stamp.agent_id || all_done && message.stopped,
            sink,
        )?;
        if stamp.agent_id.is_none() {
            self.turns_ended += 1;
            if std::mem::take(&mut self.turn) == Turn::Presumed {
                return Ok(());
            }
        }
        sink(&stamp.on(Kind::TurnEnd { reason, duration_ms, pending_agents }))
    }

    /// Ends an open turn that no row will end: one interrupted before any output or through
    /// the mod, or any turn
    /// of a version that writes no such row.
    pub(super) fn presume_turn_over(&mut self, was_interrupted: bool, sink: Sink) -> Result<()> {
        let reason = match self.turn {
            Turn::Prompted => Ending::Interrupted,
            Turn::Answering if was_interrupted => Ending::Interrupted,
            Turn::Answering => Ending::Done,
            Turn::Closed | Turn::Presumed => return Ok(()),
        };
        let (id, now) = (self.session_id.clone(), now());
        let stamp = Stamp { session_id: id.as_deref(), timestamp: Some(&now), ..Stamp::default() };
        self.end_turn(reason, None, 0, stamp, sink)?;
        self.turn = Turn::Presumed;
        Ok(())
    }

    fn report_compaction(&mut self, sink: Sink) -> Result<()> {
        let Some(Compaction { trigger, agent_id }) = self.compaction.take() else { return Ok(()) };
        let stamp = Stamp { agent_id: agent_id.as_deref(), ..self.stamp() };
        sink(&stamp.on(Kind::Compact { trigger: trigger.as_deref(), text: &Text::default() }))
    }
}
