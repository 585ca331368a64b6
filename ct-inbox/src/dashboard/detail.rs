//! The selected entry in full, and how much of it has been on the screen.

use super::model::Form;
use super::rows::Row;
use claude::permission_request::Question;
use claude::sessions::Session;
use handoff::Stage;
use inbox::{Entry, Source, visible};
use sessions::permission::Request;
use unicode_width::UnicodeWidthChar;

#[derive(Default)]
pub struct Detail {
    text: String,
    width: usize,
    lines: Vec<String>,
    top: usize,
    height: usize,
    /// How many lines have been shown, from the first on and with none left out.
    seen: usize,
}

impl Detail {
    /// The lines to show now, which from then on count as seen, and how many follow them.
    pub fn show(&mut self, text: String, width: usize, most_lines: usize) -> (&[String], usize) {
        if (&self.text, self.width) != (&text, width) {
            *self =
                Detail { lines: wrap(&visible(&text), width), text, width, ..Detail::default() };
        }
        self.height = self.lines.len().min(most_lines);
        self.top = self.top.min(self.lines.len() - self.height).min(self.seen);
        let end = self.top + self.height;
        self.seen = self.seen.max(end);
        (&self.lines[self.top..end], self.lines.len() - end)
    }

    pub fn turn_page(&mut self, pages: isize) {
        self.top = self.top.saturating_add_signed(pages * self.height as isize);
    }

    pub fn was_shown_whole(&self) -> bool {
        self.width > 0 && self.seen >= self.lines.len()
    }
}

pub fn text(row: &Row, form: &Form) -> String {
    let Row::Entry(Entry { item, source }) = row else { return String::new() };
    match source {
        Source::Request { session, request } => match open_question(request, form) {
            Some(question) => question_text(&question, form),
            None => request_text(session, request),
        },
        Source::Dialog { .. } => "Only its own terminal can answer this.".to_owned(),
        Source::Done { reply, .. } => reply.clone(),
        Source::Handoff { stage, command, .. } => {
            let note = match stage {
                Stage::Queued => "\n\nIt waits behind another handoff.",
                Stage::Confirming => "\n\nIt runs as another user.",
                Stage::Running => "",
            };
            format!("{}{note}", command.as_ref().unwrap_or(&item.summary))
        }
        Source::Window { detail, .. } => format!("{}\n\n{detail}", item.summary),
        Source::SilentWatcher => item.summary.clone(),
    }
}

/// The first of a request's questions that has no answer yet.
pub fn open_question(request: &Request, form: &Form) -> Option<Question> {
    request.questions().into_iter().nth(form.answers.len())
}

fn question_text(question: &Question, form: &Form) -> String {
    let choices = question.options.iter().enumerate().map(|(index, choice)| {
        let tick = match (question.several, form.ticked.contains(&index)) {
            (false, _) => "",
            (true, false) => "[ ] ",
            (true, true) => "[x] ",
        };
        format!("\n{}. {tick}{}  {}", index + 1, choice.label, choice.description)
    });
    question.question.clone() + &choices.collect::<String>()
}

fn request_text(session: &Session, request: &Request) -> String {
    let additions = request.suggestions.iter().filter(|_| request.can_allow_always());
    let additions: String = additions.map(|it| format!("\n- {}", it.describe())).collect();
    let heading = if additions.is_empty() { "" } else { "\n\nAlways also:" };
    let asker = request.agent_id.as_ref().map_or("", |_| ", for a subagent");
    // Two sessions of one project look the same in the list.
    let place = session.name.as_ref().map(|name| format!(" in {name}")).unwrap_or_default();
    format!("{}{place}{asker}\n{}{heading}{additions}", request.name, request.text().trim_end())
}

/// Breaks after a space where it can, and leaves no character out.
pub fn wrap(text: &str, width: usize) -> Vec<String> {
    // U+FE0F widens the character before it.
    let columns = |c: char| if c == '\u{fe0f}' { 1 } else { c.width().unwrap_or(0) };
    let mut lines = Vec::new();
    for mut rest in text.lines() {
        loop {
            let mut used = 0;
            let overflow = rest.char_indices().find(|&(at, c)| {
                used += columns(c);
                used > width && at > 0
            });
            let Some((end, _)) = overflow else { break };
            let (line, later) = rest.split_at(rest[..end].rfind(' ').map_or(end, |at| at + 1));
            lines.push(line.to_owned());
            rest = later;
        }
        lines.push(rest.to_owned());
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;
    use unicode_width::UnicodeWidthStr;

    #[test]
    fn wrapping_loses_nothing_and_fits() {
        let text = "rm -rf 日本語日本語 ❤\u{fe0f}❤\u{fe0f}❤\u{fe0f}   aaaaaaaaaaaaaaaaaaaa; x";
        for width in 2..30 {
            let lines = wrap(text, width);
            assert_eq!(lines.concat(), text);
            assert!(lines.iter().all(|line| line.width() <= width), "{lines:?}");
        }
    }

    #[test]
    fn no_page_can_be_skipped() {
        let (mut detail, text) = (Detail::default(), "1\n2\n3\n4\n5");
        assert!(!detail.was_shown_whole());
        detail.show(text.into(), 9, 2);
        detail.turn_page(1);
        detail.turn_page(1);
        assert_eq!(detail.show(text.into(), 9, 2).0, ["3", "4"]);
        assert!(!detail.was_shown_whole());
        detail.turn_page(1);
        assert_eq!(detail.show(text.into(), 9, 2).1, 0);
        assert!(detail.was_shown_whole());
    }
}
