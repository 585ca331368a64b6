//! Tells whether a word is a keyword, a part of a command, or data.

use super::{Next, Outliner};
use crate::Unreadable::Malformed;
use crate::block::Command;
use crate::scanner::Scanner;
use crate::word::{UNKNOWN, is_assignment};
use crate::{Result, Word};

impl Outliner<'_, '_> {
    pub(super) fn word(&mut self, word: Word) -> Result<()> {
        let written = &self.scanner.text[self.start..self.scanner.at];
        match (self.next, written) {
            (Next::Command | Next::LoopIn, "do" | "{") if self.awaits_body => {
                self.awaits_body = false;
                if let (Some(open), "{") = (self.open.last_mut(), written) {
                    open.closer = "}";
                }
                self.emit(if self.next == Next::LoopIn { "; do" } else { "do" }, Next::Command);
            }
            (Next::Command, "{") => self.open("{", "}", Next::Command)?,
            (Next::Command, "if") => self.open("if", "fi", Next::Command)?,
            (Next::Command, "while" | "until") => self.open("while", "done", Next::Command)?,
            (Next::Command, "for" | "select") => self.open("for", "done", Next::LoopName)?,
            (Next::Command, "case") => self.open("case", "esac", Next::CaseSubject)?,
            (Next::Command, "function") => self.next = Next::FunctionName,
            (Next::Command, "[[") => {
                self.scanner.skip_test()?;
                self.begin(Next::Keyword);
            }
            (Next::Command, "!" | "time" | "coproc") if self.scanner.skip_prefix(written) => {}
            (Next::Command | Next::Keyword, "then" | "elif" | "else" | "do") => {
                self.end_statement();
                self.emit(written, Next::Command);
            }
            (Next::Command | Next::Keyword, "fi" | "done" | "}" | "esac")
            | (Next::FirstPattern, "esac") => self.close(written)?,
            (Next::LoopIn, "in") => {
                let name = self.outline.last_command().assignments.pop();
                self.emit("in", Next::LoopItem);
                self.begin(Next::LoopItem);
                self.extend().assignments.extend(name);
            }
            (Next::CaseIn, "in") => self.emit("in", Next::FirstPattern),
            (Next::Keyword | Next::LoopIn | Next::CaseIn, _) => return Err(Malformed),
            (Next::LoopName, _) => {
                self.begin(Next::LoopIn);
                self.extend().assignments.push(word);
            }
            (Next::LoopItem, _) => {
                if let [name] = &mut self.extend().assignments[..]
                    && !name.text.contains('=')
                {
                    name.text.extend(["=", if word.expands { UNKNOWN } else { &word.text }]);
                }
            }
            (Next::CaseSubject, _) => self.begin(Next::CaseIn),
            (Next::FirstPattern | Next::Pattern, _) => self.begin(Next::Pattern),
            (Next::FunctionName, _) => {
                self.begin(Next::Argument);
                self.extend().words.push(word);
                self.function_name_end();
            }
            (Next::Command | Next::Argument, _) => {
                if self.next == Next::Command {
                    self.begin(Next::Argument);
                }
                let Command { assignments, words, .. } = self.extend();
                let assigns = words.is_empty() && is_assignment(written);
                if assigns { assignments } else { words }.push(word);
            }
        }
        Ok(())
    }

    /// After `function NAME`, the parentheses are optional.
    fn function_name_end(&mut self) {
        self.scanner.skip_blanks();
        self.scanner.eat_any(&["()", "( )"]);
        self.emit("( )", Next::Command);
    }
}

/// Keywords that add nothing to a script's structure.
impl Scanner<'_> {
    /// After `!`, `time` or `coproc`: skips to the command. False if none follows, as in the
    /// program's `time -o FILE`.
    fn skip_prefix(&mut self, keyword: &str) -> bool {
        let end = self.at;
        self.skip_blanks();
        let after = self.at;
        if keyword == "time" && self.eat("-p ") {
            self.skip_blanks();
        } else if keyword == "coproc" {
            self.name();
            if !self.rest().starts_with(" {") {
                self.at = after;
            }
        }
        let follows = !matches!(self.peek(), None | Some(b'-' | b'\n' | b';'));
        self.at = if follows { self.at } else { end };
        follows
    }

    /// After `[[`: reads through `]]`. No operator before it joins commands.
    fn skip_test(&mut self) -> Result<()> {
        loop {
            self.skip_blanks();
            let start = self.at;
            if self.eat_any(&["\n", "&", "|", "(", ")", "<", ">", ";"]).is_none() {
                self.word()?;
            }
            if &self.text[start..self.at] == "]]" {
                return Ok(());
            }
        }
    }
}
