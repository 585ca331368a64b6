//! A question's turn: the command runs on its client's terminal, so its output and the person's
//! keys are only passed along.

use super::asked::Asked;
use super::console::{CTRL_C, Console};
use super::turn::Ending;
use handoff::protocol::{AbortReason, Asker, Event};
use plain::Size;
use std::time::{Duration, Instant};

/// The client keeps its turn for a second in case another question follows. If it is still here
/// after this long, something still asks.
const STILL_ASKS: Duration = Duration::from_millis(1500);

#[derive(Default)]
pub struct QuestionTurn {
    program: Option<String>,
    size: Option<Size>,
    /// The prompt is on the screen. Earlier keys were not meant for it.
    is_visible: bool,
    is_answered: bool,
    /// When the person ended a line, unless a key or what looks like a prompt has come since.
    entered_at: Option<Instant>,
    aborted: Option<AbortReason>,
}

impl QuestionTurn {
    pub fn new(asker: &Asker) -> QuestionTurn {
        QuestionTurn { program: asker.program.clone(), ..QuestionTurn::default() }
    }

    pub fn begin(&self, console: &mut Console) {
        let who = self.program.as_ref().map_or("It".to_owned(), |program| format!("`{program}`"));
        console.say(&format!("{who} asks for you. Type your answer, or Ctrl-C to decline."));
    }

    pub fn is_answered(&self) -> bool {
        self.is_answered
    }

    pub fn needs_person(&self) -> bool {
        self.entered_at.is_none_or(|entered| entered.elapsed() > STILL_ASKS)
    }

    pub fn on_keys(&mut self, keys: &[u8], asked: &mut Asked) {
        if keys.contains(&CTRL_C) {
            self.abort(AbortReason::Declined);
        } else if self.is_visible && self.aborted.is_none() {
            self.is_answered = true;
            self.entered_at = matches!(keys.last(), Some(b'\r' | b'\n')).then(Instant::now);
            asked.peer.send_bytes(keys);
        }
    }

    pub fn abort(&mut self, reason: AbortReason) {
        self.aborted.get_or_insert(reason);
    }

    /// Shows what was printed. Once the turn is over, it gives the ending and the words for it.
    pub fn advance(
        &mut self,
        asked: &mut Asked,
        console: &mut Console,
    ) -> Option<(Ending, String)> {
        let lapse = asked.lapse(console.last_key);
        if let Some(printed) = asked.peer.take_printed() {
            if !std::mem::replace(&mut self.is_visible, true) {
                console.discard_keys();
            }
            // A prompt leaves the cursor on its line.
            self.entered_at.take_if(|_| printed.last().is_some_and(|last| !b"\r\n".contains(last)));
            console.show(&printed);
        }
        let size @ Size { columns, rows } = console.size();
        if self.size.replace(size) != Some(size) {
            asked.peer.send(&Event::Resized { columns, rows });
        }
        let reason = self.aborted.take().or(lapse)?;
        let in_words = match reason {
            AbortReason::Declined => "declined",
            AbortReason::WatcherStopped => "not answered (the watcher stops)",
            _ if self.is_answered => "answered",
            _ => "it no longer asks",
        };
        Some((Err(reason), in_words.to_owned()))
    }
}
