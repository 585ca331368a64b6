//! A command that is fit to hand to a shell, and what its text tells about how to run it.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

pub const LONGEST_COMMAND: usize = 1 << 20;

/// Line editors and highlighters crawl on more.
const LONGEST_PLAIN: usize = 16 << 10;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Command(String);

impl Command {
    pub fn new(text: String) -> Result<Command> {
        ensure!(text.len() <= LONGEST_COMMAND, "the command is over 1 MiB; run it from a file");
        ensure!(!text.trim().is_empty(), "the command is empty; give one after the window's name");
        ensure!(
            !text.contains('\0'),
            "the command holds a NUL byte, which no shell takes; remove it"
        );
        Ok(Command(text))
    }

    /// The text, less last newlines that mean nothing.
    pub fn text(&self) -> &str {
        let trimmed = self.0.trim_end_matches('\n');
        if trimmed.ends_with('\\') { &self.0 } else { trimmed }
    }

    /// The start of the command, safe to print.
    pub(crate) fn label(&self, longest: usize) -> String {
        let text = self.text();
        let start = &text[..text.floor_char_boundary(longest)];
        base::text::harmless(start) + if start.len() < text.len() { "…" } else { "" }
    }

    /// Whether it may stand in the line editor as it is. Otherwise it goes through `eval`.
    pub(super) fn is_plain(&self) -> bool {
        let only_comments = self.0.lines().all(|line| {
            let line = line.trim_start();
            line.is_empty() || line.starts_with('#')
        });
        self.0.len() <= LONGEST_PLAIN
            && !only_comments
            && !self.0.contains(|c: char| c.is_control() && c != '\n' && c != '\t')
            // It could remove the hook that would mark its end.
            && !self.0.contains("PROMPT_COMMAND")
    }

    /// The words of each simple command, roughly: quotes are dropped, not honoured. That is
    /// enough for hints, and nothing that must be right depends on it.
    pub(super) fn rough_calls(&self) -> impl Iterator<Item = Vec<&str>> {
        let words = |call| str::split_whitespace(call).map(|word| word.trim_matches(['"', '\'']));
        self.0.split([';', '&', '|', '\n', '(', ')', '{']).map(move |call| words(call).collect())
    }

    pub(super) fn sets_errexit(&self) -> bool {
        let is_errexit = |word: &&str| {
            *word == "errexit" || (word.starts_with('-') && word.contains('e') && word.len() < 8)
        };
        self.rough_calls()
            .any(|words| words.first() == Some(&"set") && words.iter().any(is_errexit))
    }

    /// Its own ERR trap would displace the one that keeps `set -e` from closing the window, and
    /// its EXIT trap is meant for the end of the script.
    pub(super) fn is_script_with_traps(&self) -> bool {
        self.0.contains("trap ")
            && self.sets_errexit()
            && self.rough_calls().any(|words| words.first() == Some(&"trap"))
    }

    pub(crate) fn may_start_job(&self) -> bool {
        let bytes = self.0.as_bytes();
        memchr::memchr_iter(b'&', bytes).any(|at| {
            let before = at.checked_sub(1).map(|before| bytes[before]);
            !matches!(before, Some(b'&' | b'>' | b'<' | b'|'))
                && !matches!(bytes.get(at + 1), Some(b'&' | b'>'))
        })
    }

    pub(crate) fn lists_jobs(&self) -> bool {
        self.0.contains("jobs") && self.rough_calls().any(|words| words.first() == Some(&"jobs"))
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

    #[test]
    fn errexit_is_seen_in_its_usual_spellings() {
        for text in ["set -e; a", "a\nset -euo pipefail", "set -o errexit"] {
            assert!(command(text).sets_errexit(), "{text}");
        }
        assert!(!command("set +e; echo set -e; set -x").sets_errexit());
    }
}
