//! The reply as it comes, from the mod's bridge. The transcript gets each block whole, a moment
//! after its last piece, under an id that the pieces cannot know.

use super::event::now;
use super::{Event, Kind, Sink, Stamp};
use anyhow::Result;
use bridge::{Bridge, Events};
use claude::mods::Chunk;
use claude::sessions::Session;
use std::collections::VecDeque;
use std::os::fd::{AsFd, BorrowedFd};
use std::time::Instant;

/// An interrupted block may never reach the transcript.
const MOST_BLOCKS: usize = 64;

#[derive(Default)]
pub struct Deltas {
    events: Option<Events>,
    /// The blocks whose `text` event has yet to come, oldest first.
    blocks: VecDeque<Block>,
    /// The mod left a question unanswered and has sent nothing since, as when Claude Code is stopped.
    is_silent: bool,
}

struct Block {
    stream_id: String,
    index: u64,
    agent_id: Option<String>,
    text: String,
}

impl Deltas {
    pub fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        self.events.as_ref().map(AsFd::as_fd)
    }

    /// A mod can be loaded and reloaded at any time.
    pub fn connect(&mut self, session: &Session) {
        let subscribe = || Bridge::connect(&session.config, session.process.pid)?.subscribe().ok();
        self.events = self.events.take().or_else(subscribe);
    }

    pub fn read(&mut self, session: &Session, sink: Sink) -> Result<()> {
        while let Some(events) = &mut self.events {
            let event = events.next(Some(Instant::now()));
            self.is_silent &= matches!(event, Ok(None));
            let (step, index, text) = match event {
                Ok(Some(bridge::Event::Chunk { step, chunk: Chunk::Text { index, text } })) => {
                    (step, index, text)
                }
                Ok(Some(_)) => continue,
                Ok(None) => break,
                Err(_) => {
                    self.events = None;
                    break;
                }
            };
            let (stream_id, now) = (format!("{}:{}", step.turn_id, step.index), now());
            let stamp = Stamp {
                session_id: Some(&session.id),
                agent_id: step.agent_id.as_deref(),
                timestamp: Some(&now),
                uuid: None,
            };
            sink(&stamp.on(Kind::TextDelta { text: &text, message_id: &stream_id }))?;
            let same = |block: &&mut Block| block.stream_id == stream_id && block.index == index;
            match self.blocks.iter_mut().find(same) {
                Some(block) => block.text += &text,
                None => {
                    self.blocks.push_back(Block { stream_id, index, agent_id: step.agent_id, text })
                }
            }
            self.blocks.drain(..self.blocks.len().saturating_sub(MOST_BLOCKS));
        }
        Ok(())
    }

    /// Passes an event on. A `text` that was streamed follows its pieces, and names them. `live` is
    /// the session, unless the event is from its history.
    pub fn pass(&mut self, event: &Event, live: Option<&Session>, sink: Sink) -> Result<()> {
        let Kind::Text { text, message_id, .. } = event.kind else { return sink(event) };
        let whole = text.decoded();
        // A watcher that came in the middle of a block has only its end.
        let is_it = |block: &Block| {
            block.agent_id.as_deref() == event.stamp.agent_id
                && !block.text.trim().is_empty()
                && whole.trim_end().ends_with(block.text.trim())
        };
        if let Some(session) = live.filter(|_| !self.blocks.iter().any(is_it)) {
            self.read_late_pieces(session, sink)?;
        }
        let block = self.blocks.iter().position(is_it).and_then(|at| self.blocks.remove(at));
        let stream_id = block.as_ref().map(|block| &*block.stream_id);
        sink(&event.stamp.on(Kind::Text { text, message_id, stream_id }))
    }

    /// On a busy machine a row can overtake its pieces. The mod's answer to any question takes the
    /// same way as they do, so they are here once it is.
    fn read_late_pieces(&mut self, session: &Session, sink: Sink) -> Result<()> {
        if self.events.is_some()
            && !self.is_silent
            && let Some(mut bridge) = Bridge::connect(&session.config, session.process.pid)
        {
            self.is_silent = bridge.usage().is_err();
        }
        self.read(session, sink)
    }
}
