//! A question's turn: the command runs on its caller's terminal, so its output and the person's
//! keys are only passed along.

use super::caller::Asked;
use super::console::{CTRL_C, Console};
use handoff::protocol::{Asker, Current, Cut, Event, project_name};
use plain::{Masker, Size};

pub struct QuestionTurn {
    pub asked: Asked<Asker>,
    id: u32,
    call: String,
    size: Option<Size>,
    /// The prompt is on the screen. Earlier keys were not meant for it.
    is_visible: bool,
    /// The person has typed into it.
    pub answered: bool,
    cut: Option<Cut>,
}

impl QuestionTurn {
    pub fn begin(id: u32, mut asked: Asked<Asker>, console: &mut Console) -> QuestionTurn {
        let Asker { command, program, .. } = &asked.job;
        let (project, mut masker) = (project_name(&asked.origin.project), Masker::default());
        let call = masker.mask(program.as_deref().unwrap_or(command.trim()));
        let who = program.as_deref().map_or("It".to_owned(), |program| format!("`{program}`"));
        console.ring();
        console.say(&format!("── #{id} {project}: {}", command.trim()));
        console.say(&format!("{who} asks for you. Type your answer, or Ctrl-C to decline."));
        let shown = Event::Shown(format!("{project}: {call}"));
        let (size, is_visible, answered, cut) = Default::default();
        asked.caller.send(&shown);
        QuestionTurn { asked, id, call, size, is_visible, answered, cut }
    }

    pub fn on_keys(&mut self, keys: &[u8]) {
        if keys.contains(&CTRL_C) {
            self.cut_short(Cut::Declined);
        } else if self.is_visible && self.cut.is_none() {
            self.answered = true;
            self.asked.caller.send_bytes(keys);
        }
    }

    pub fn cut_short(&mut self, cut: Cut) {
        self.cut.get_or_insert(cut);
    }

    /// Shows what was printed, and gives the reason once the turn is over.
    pub fn advance(&mut self, console: &mut Console) -> Option<Cut> {
        let lapse = self.asked.lapse(console.last_key);
        if let Some(printed) = self.asked.caller.take_printed() {
            if !std::mem::replace(&mut self.is_visible, true) {
                console.discard_keys();
            }
            console.show(&printed);
        }
        let size @ Size { columns, rows } = console.size();
        if self.size.replace(size) != Some(size) {
            self.asked.caller.send(&Event::Resized { columns, rows });
        }
        let cut = self.cut.take().or(lapse)?;
        let outcome = match cut {
            Cut::Declined => "declined",
            Cut::WatcherStopped => "not answered (the watcher stops)",
            _ if self.answered => "answered",
            _ => "it no longer asks",
        };
        console.reset();
        console.say(&format!("── #{} {outcome}", self.id));
        Some(cut)
    }

    pub fn describe(&self) -> Current {
        Current {
            id: self.id,
            project: self.asked.origin.project.clone(),
            call: self.call.clone(),
            running: true,
            needs_person: true,
        }
    }
}
