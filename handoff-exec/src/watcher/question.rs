//! A question's turn: the command runs on its client's terminal, so its output and the person's
//! keys are only passed along.

use super::asked::Asked;
use super::console::{CTRL_C, Console};
use super::turn::Ending;
use handoff::protocol::{AbortReason, Asker, Event};
use plain::Size;

#[derive(Default)]
pub struct QuestionTurn {
    program: Option<String>,
    size: Option<Size>,
    /// The prompt is on the screen. Earlier keys were not meant for it.
    is_visible: bool,
    is_answered: bool,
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

    pub fn on_keys(&mut self, keys: &[u8], asked: &mut Asked) {
        if keys.contains(&CTRL_C) {
            self.abort(AbortReason::Declined);
        } else if self.is_visible && self.aborted.is_none() {
            self.is_answered = true;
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
