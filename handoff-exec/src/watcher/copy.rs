//! The agent's copy of a command's output: plain text, without credentials, without the echo of
//! what the person typed, and without a password of theirs that the program prints again.

use super::typing::{LONGEST_CHOICE, TYPED, Typing};
use plain::{Masker, Size, Transcript};

/// Enough to hold a prompt or a menu.
const TAIL: usize = 4 << 10;
/// A pasted file has more lines, but each is searched for in all later output.
const MOST_SECRETS: usize = 200;

pub struct AgentsCopy {
    transcript: Transcript,
    masker: Masker,
    typing: Typing,
    answers: Vec<Answer>,
    unechoed: Typing,
    /// The lines that were typed and not shown, longest first.
    secrets: Vec<String>,
    /// How many lines have become final.
    lines: usize,
    /// Final lines without their echo, which have yet to be masked and given out.
    ready: String,
    tail: String,
}

/// A typed line whose echo has yet to be given out.
struct Answer {
    text: String,
    /// The line that the cursor was on. A later one that says the same is the program's own.
    line: usize,
    /// What stood before it, if it was edited with keys that only the program understands.
    after_prompt: Option<String>,
}

impl AgentsCopy {
    pub fn new(size: Size) -> AgentsCopy {
        let (masker, typing, answers, ready, tail) = Default::default();
        AgentsCopy {
            transcript: Transcript::new(size, false),
            masker,
            typing,
            answers,
            unechoed: Typing::default(),
            secrets: Vec::new(),
            lines: 0,
            ready,
            tail,
        }
    }

    pub fn on_output(&mut self, bytes: &[u8]) {
        self.transcript.feed(bytes);
        self.collect();
    }

    /// Keys that the terminal or the program may echo.
    pub fn on_keys(&mut self, keys: &[u8]) {
        let held = self.transcript.held();
        let mut line = self.lines + held.matches('\n').count();
        self.typing.prompt.get_or_insert_with(|| held.rsplit('\n').next().unwrap_or("").to_owned());
        for &key in keys {
            if let Some(Typing { bytes, prompt, is_edited, .. }) = self.typing.press(key) {
                let text = String::from_utf8_lossy(&bytes).trim().to_owned();
                self.answers.push(Answer {
                    text,
                    line,
                    after_prompt: prompt.filter(|_| is_edited),
                });
                line += 1;
            }
        }
        self.answers.retain(|answer| answer.text.chars().count() > LONGEST_CHOICE);
    }

    /// Keys that are typed while the terminal hides a line, as for a password.
    pub fn on_unechoed_keys(&mut self, keys: &[u8]) {
        for &key in keys {
            if let Some(line) = self.unechoed.press(key) {
                self.keep_secret(String::from_utf8_lossy(&line.bytes).trim());
            }
        }
    }

    /// Lets go of the lines that were complete at the last call. Unless `eagerly`, a command that
    /// redraws keeps its lines until they are final.
    pub fn age(&mut self, eagerly: bool) {
        if self.typing.bytes.is_empty() && (eagerly || !self.transcript.has_redrawn()) {
            self.transcript.age();
            self.collect();
        }
    }

    pub fn finish(&mut self) {
        self.on_keys(b"\r");
        self.transcript.finish();
        self.collect();
    }

    /// How many bytes [`AgentsCopy::take`] has to give.
    pub fn ready(&self) -> usize {
        self.ready.len()
    }

    pub fn take(&mut self) -> String {
        if self.ready.is_empty() {
            return String::new();
        }
        let text = self.masker.mask(&self.ready);
        self.ready.clear();
        self.tail.push_str(&text);
        self.tail.drain(..self.tail.floor_char_boundary(self.tail.len().saturating_sub(TAIL)));
        text
    }

    /// The last of the output, up to the cursor.
    pub fn tail(&self) -> String {
        let held = self.without_secrets(self.transcript.held());
        self.tail.clone() + &self.masker.clone().mask(&(self.ready.clone() + &held))
    }

    /// The whole lines at the end of what has been given out.
    pub fn last_lines(&self) -> &str {
        let is_cut = self.tail.len() >= TAIL;
        if is_cut { self.tail.split_once('\n').map_or("", |(_, rest)| rest) } else { &self.tail }
    }

    pub fn is_full_screen(&self) -> bool {
        self.transcript.is_alternate()
    }

    fn collect(&mut self) {
        let text = self.transcript.take();
        self.find_hidden_answers(&text);
        let text = self.without_echo(text);
        self.ready.push_str(&self.without_secrets(text));
    }

    /// A program that reads keys one by one hides a password by itself: its line does not show it.
    fn find_hidden_answers(&mut self, text: &str) {
        let is_hidden = |answer: &&Answer| {
            let line = answer.line.checked_sub(self.lines).and_then(|at| text.lines().nth(at));
            line.is_some_and(|line| !line.contains(&answer.text))
        };
        let hidden = self.answers.iter().filter(is_hidden).map(|answer| answer.text.clone());
        Vec::from_iter(hidden).iter().for_each(|secret| self.keep_secret(secret));
    }

    fn keep_secret(&mut self, secret: &str) {
        if secret.chars().count() > LONGEST_CHOICE && self.secrets.len() < MOST_SECRETS {
            let place = self.secrets.partition_point(|known| known.len() > secret.len());
            self.secrets.insert(place, secret.to_owned());
        }
    }

    fn without_secrets(&self, text: String) -> String {
        self.secrets.iter().fold(text, |text, secret| text.replace(secret, TYPED))
    }

    fn without_echo(&mut self, text: String) -> String {
        let first = self.lines;
        self.lines += text.matches('\n').count();
        if self.answers.is_empty() {
            return text;
        }
        let hide = |(number, line): (usize, &str)| {
            let shown = line.trim_end().trim_end_matches("^C").trim_end();
            let echo = |(index, answer): (usize, &Answer)| {
                let prompt = answer.after_prompt.as_ref().filter(|_| answer.line == first + number);
                let after_prompt = prompt.filter(|prompt| shown.starts_with(*prompt));
                let start = after_prompt
                    .map(String::len)
                    .or_else(|| shown.strip_suffix(&answer.text).map(str::len));
                Some((index, start?))
            };
            let Some((found, start)) = self.answers.iter().enumerate().find_map(echo) else {
                return line.to_owned();
            };
            if first + number >= self.answers[found].line {
                self.answers.remove(found);
            }
            [&line[..start], TYPED, &line[shown.len()..]].concat()
        };
        text.split_inclusive('\n').enumerate().map(hide).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn copy(before: &str, keys: &str, after: &str) -> String {
        let mut copy = AgentsCopy::new(windows::tty::ROOMY);
        copy.on_output(before.replace('\n', "\r\n").as_bytes());
        copy.on_keys(keys.as_bytes());
        copy.on_output(after.replace('\n', "\r\n").as_bytes());
        copy.finish();
        copy.take()
    }

    #[test]
    fn the_echo_is_hidden_and_the_programs_own_words_stay() {
        for (before, keys, after, wanted) in [
            ("Name: ", "alice\r", "alice\nhi alice\n", "Name: [typed]\nhi alice\n"),
            ("Key: ", "abcé\x7fde\r", "abcé\x08 \x08de\n", "Key: [typed]\n"),
            ("Key: ", "x\x15a b\x17cde\r", "a cde\n", "Key: [typed]\n"),
            ("Key: ", "\x1b[200~abcde\x1b[201~\r", "abcde\n", "Key: [typed]\n"),
            ("Key: ", "abcde\x1b[DX\r", "abcde\x08Xe\x08\nok\n", "Key: [typed]\nok\n"),
            ("Key: ", "abcde\x01X\r", "abcde\rKey: Xabcde\n", "Key: [typed]\n"),
            ("Key: ", "abcde\x1b[DX\r", "abcde^[[DX\n", "Key: [typed]\n"),
            ("> one", "\x1b[B\r", "\r> two\n", "> two\n"),
            ("Key: ", "abcde\x03", "abcde^C", "Key: [typed]^C"),
            ("Key: ", "abcde", "abcde", "Key: [typed]"),
            ("or json\n> ", "json\r", "json\n", "or [typed]\n> [typed]\n"),
            ("", "first\rsecond\r", "first\nsecond\n", "[typed]\n[typed]\n"),
            ("Key: ", "abcde\r", "*****\nbad abcde!\n", "Key: *****\nbad [typed]!\n"),
            ("Overwrite? ", "y\r", "y\n", "Overwrite? y\n"),
        ] {
            assert_eq!(copy(before, keys, after), wanted);
        }
    }
}
