//! A command that is fit to hand to a shell.

use super::hints::Hints;
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use std::sync::OnceLock;

pub const LONGEST_COMMAND: usize = 1 << 20;

/// Line editors and highlighters crawl on more.
const LONGEST_PLAIN: usize = 16 << 10;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Command {
    text: String,
    #[serde(skip)]
    hints: OnceLock<Hints>,
}

/// Where in a command `exec SHELL` stands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ShellExec {
    Alone,
    Last,
}

impl Command {
    pub fn new(text: String) -> Result<Command> {
        ensure!(text.len() <= LONGEST_COMMAND, "the command is over 1 MiB; run it from a file");
        ensure!(!text.trim().is_empty(), "the command is empty; give one after the window's name");
        ensure!(
            !text.contains('\0'),
            "the command holds a NUL byte, which no shell takes; remove it"
        );
        Ok(Command { text, hints: OnceLock::new() })
    }

    /// The text, less last newlines that mean nothing.
    pub fn text(&self) -> &str {
        let trimmed = self.text.trim_end_matches('\n');
        if trimmed.ends_with('\\') { &self.text } else { trimmed }
    }

    /// Whether it may stand in the line editor as it is. Otherwise it goes through `eval`.
    pub fn is_plain(&self) -> bool {
        let only_comments = self.text.lines().all(|line| {
            let line = line.trim_start();
            line.is_empty() || line.starts_with('#')
        });
        self.text.len() <= LONGEST_PLAIN
            && !only_comments
            && !self.text.contains(|c: char| c.is_control() && c != '\n' && c != '\t')
            // It could remove the hook that would mark its end.
            && !self.text.contains("PROMPT_COMMAND")
    }

    pub fn hints(&self) -> Hints {
        *self.hints.get_or_init(|| Hints::of(&self.text))
    }

    /// Only such a command means the shell itself. In any other, `exit` ends the command.
    pub fn is_only_exit(&self) -> bool {
        let mut words = self.text.split_whitespace();
        words.next() == Some("exit")
            && words.next().is_none_or(|code| code.parse::<u32>().is_ok())
            && words.next().is_none()
    }

    /// Whether it ends by replacing the shell with a new one, as `exec $SHELL -l` does.
    pub fn shell_exec(&self) -> Option<ShellExec> {
        let text = self.text.trim();
        let last = text.rsplit([';', '&', '|', '\n']).next()?;
        let mut words = last
            .split_whitespace()
            .filter(|word| !matches!(*word, "-l" | "--login" | "-i" | "-il" | "-li" | "and"));
        let (Some("exec"), Some(program), None) = (words.next(), words.next(), words.next()) else {
            return None;
        };
        let is_shell = matches!(program.trim_matches('"'), "$SHELL" | "${SHELL}" | "$0" | "$BASH")
            || base::program::is_shell(program);
        let place = if last.len() == text.len() { ShellExec::Alone } else { ShellExec::Last };
        (is_shell && !text.contains("<<")).then_some(place)
    }

    pub fn may_start_job(&self) -> bool {
        let bytes = self.text.as_bytes();
        memchr::memchr_iter(b'&', bytes).any(|at| {
            let before = at.checked_sub(1).map(|before| bytes[before]);
            !matches!(before, Some(b'&' | b'>' | b'<' | b'|'))
                && !matches!(bytes.get(at + 1), Some(b'&' | b'>'))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn command(text: &str) -> Command {
        Command::new(text.to_owned()).unwrap()
    }

    #[test]
    fn only_a_lone_ampersand_starts_a_job() {
        assert!(command("a & b").may_start_job() && command("a &").may_start_job());
        assert!(!command("a && b 2>&1 &>x |& c").may_start_job());
    }
}
