//! What the mod tells of a run's turns as they happen, well before the transcript does.

use bridge::{Event, Events};
use claude::mods::{Chunk, EndReason, TurnEnd};
use claude::print::{Ledger, Partials};
use std::os::fd::{AsFd, BorrowedFd};
use std::time::Instant;

pub struct Live {
    /// `None` once the bridge has ended. The transcript still tells the rest.
    events: Option<Events>,
    /// The bridge does not say which turn a command began, so it is the first.
    awaits_command: bool,
    /// The running or last turn, if it is the run's.
    own_turn: Option<String>,
    has_heard: bool,
    requests: usize,
    has_calls: bool,
    text: String,
    stop_reason: Option<String>,
    end: Option<TurnEnd>,
    /// Why the session did not take the prompt or command.
    pub refusal: Option<String>,
}

impl Live {
    pub fn new(events: Events, is_command: bool) -> Live {
        Live {
            events: Some(events),
            awaits_command: is_command,
            own_turn: None,
            has_heard: false,
            requests: 0,
            has_calls: is_command,
            text: String::new(),
            stop_reason: None,
            end: None,
            refusal: None,
        }
    }

    /// Readable when there is news.
    pub fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        self.events.as_ref().map(AsFd::as_fd)
    }

    /// Takes in what has come, and tells whether anything had.
    pub fn catch_up(&mut self, mut partials: Option<&mut Partials>) -> bool {
        let mut news = false;
        while let Some(events) = &mut self.events {
            match events.next(Some(Instant::now())) {
                Ok(Some(event)) => self.add(event, partials.as_deref_mut()),
                Ok(None) => break,
                Err(_) => self.events = None,
            }
            news = true;
        }
        news
    }

    fn add(&mut self, event: Event, partials: Option<&mut Partials>) {
        let is_own = |turn_id: &String| self.own_turn.as_ref() == Some(turn_id);
        self.has_heard |=
            matches!(event, Event::Accepted | Event::Refused { .. } | Event::TurnStarted(_));
        match event {
            Event::Answering { turn_id } => self.own_turn = Some(turn_id),
            Event::Refused { reason } => self.refusal = Some(reason),
            Event::TurnStarted(turn) if turn.agent_id.is_none() => {
                let goes_on = self.end.is_some() && self.has_calls && turn.is_notification();
                self.own_turn =
                    (std::mem::take(&mut self.awaits_command) || goes_on).then_some(turn.turn_id);
            }
            Event::StepStarted(step) if is_own(&step.turn_id) => {
                self.requests += 1;
                partials.into_iter().for_each(|partials| partials.add_request(&step.model));
            }
            Event::Chunk { step, chunk } if is_own(&step.turn_id) => {
                partials.into_iter().for_each(|partials| partials.add_chunk(&chunk));
                match chunk {
                    Chunk::Text { text, .. } if self.requests == 1 => self.text += &text,
                    Chunk::Tool { .. } => self.has_calls = true,
                    Chunk::Stop { stop_reason, .. } => self.stop_reason = stop_reason,
                    _ => {}
                }
            }
            Event::TurnEnded(end) if is_own(&end.turn_id) => self.end = Some(end),
            _ => {}
        }
    }

    /// Whether more pieces of the prompt's own turn may come.
    pub fn is_streaming(&self) -> bool {
        self.events.is_some() && self.own_turn.is_some() && self.end.is_none()
    }

    /// Whether the turn may yet prove to be one message with no tool call.
    pub fn may_be_one_answer(&self) -> bool {
        self.events.is_some() && self.requests <= 1 && !self.has_calls && self.refusal.is_none()
    }

    /// Whether the bridge has heard nothing of the prompt.
    pub fn missed_prompt(&self) -> bool {
        !self.has_heard && !self.awaits_command
    }

    pub fn has_ended(&self) -> bool {
        self.end.is_some()
    }

    /// The account of such a turn, for which the transcript is not needed.
    pub fn one_answer(&self) -> Option<Ledger> {
        let end = self.end.as_ref().filter(|end| end.reason == EndReason::Answer)?;
        // A request that was tried again has repeated some of its pieces.
        (self.may_be_one_answer() && self.text.trim() == end.answer.trim()).then_some(())?;
        let tokens = end.usage.as_ref()?.tokens;
        let mut ledger = Ledger::of_one_answer(self.text.clone(), self.stop_reason.clone(), tokens);
        end.cost_usd.into_iter().for_each(|usd| ledger.note_cost(usd));
        Some(ledger)
    }
}
