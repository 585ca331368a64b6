//! Commands joined by `|`, `&&`, `||`, `;`, `&` and newlines.

use super::scanner::Scanner;
use super::script::{Scope, Script};
use crate::block::{Block, Input};
use crate::compound::Compound;
use crate::reader::{Result, Unreadable::Malformed};
use std::ops::Range;

/// A list ends before one of these.
const CLOSERS: &[&str] = &["}", "then", "elif", "else", "fi", "do", "done", "esac"];

impl Scanner<'_> {
    /// Reads the whole text.
    pub fn script(&mut self, scope: Scope) -> Result<Block> {
        self.reader.spend(self.text)?;
        let mut script = Script::default();
        self.list(&mut script, scope)?;
        if self.peek().is_some() {
            return Err(Malformed);
        }
        Ok(script.into_block())
    }

    /// Reads a substitution's script, and the `)` or `}` after it.
    pub(super) fn script_until(&mut self, closer: &str) -> Result<Block> {
        let mut script = Script { in_parentheses: closer == ")", ..Script::default() };
        self.list(&mut script, Scope::Subshell)?;
        self.eat(closer).then(|| script.into_block()).ok_or(Malformed)
    }

    /// Reads a list within a group, loop or branch. zsh lets it be empty.
    pub(super) fn inner_list(&mut self, script: &mut Script) -> Result<()> {
        self.list(script, Scope::Subshell)
    }

    /// Reads statements for as long as one can start. The caller checks what comes then.
    fn list(&mut self, script: &mut Script, scope: Scope) -> Result<()> {
        let branch = self.reader.new_branch();
        let mut members = Vec::new();
        loop {
            self.skip_lines(script)?;
            if self.is_at_end_of_list() {
                break;
            }
            let (earlier, next_definition) = (members.len(), script.definitions.len());
            let is_definition = self.chain(script, &mut members)?;
            // `&|` and `&!` are zsh's.
            let in_background = self.eat_any(&["&|", "&!", "&"]).is_some();
            if is_definition && members.len() == earlier + 1 && !in_background {
                let definition = &mut script.definitions[next_definition];
                (definition.certain, definition.branch) = (scope == Scope::Shell, branch);
            }
            let goes_on = in_background
                || self.peek() == Some(b'\n')
                || !self.is_at_end_of_list() && self.eat(";");
            if !goes_on {
                break;
            }
        }
        if let Some(compounds) = &mut self.reader.compounds {
            compounds.extend(Compound::new(self.text, &members));
        }
        Ok(())
    }

    fn is_at_end_of_list(&self) -> bool {
        matches!(self.rest().as_bytes(), [] | [b')', ..] | [b';', b';' | b'&', ..])
            || self.keyword().is_some_and(|(keyword, _)| CLOSERS.contains(&keyword))
    }

    /// Reads pipelines joined by `&&` and `||`. True if the last command defines a function.
    fn chain(&mut self, script: &mut Script, members: &mut Vec<Range<usize>>) -> Result<bool> {
        let mut reads_pipe = false;
        loop {
            self.skip_prefixes();
            let (start, first) = (self.at, script.commands.len());
            let is_definition = self.command(script)?;
            members.push(start..self.at);
            if reads_pipe {
                script.give_input(first, Input::Pipe);
            }
            self.skip_to_token();
            reads_pipe = match self.eat_any(&["&&", "||", "|&", "|"]) {
                Some(operator) => matches!(operator, "|&" | "|"),
                None => return Ok(is_definition),
            };
            if reads_pipe {
                script.pipe_from(first);
            }
            self.skip_lines(script)?;
        }
    }

    /// Skips `!`, `time` and `coproc`, which add nothing to a script's structure.
    fn skip_prefixes(&mut self) {
        while let Some((prefix @ ("!" | "time" | "coproc"), end)) = self.keyword() {
            let start = std::mem::replace(&mut self.at, end);
            self.skip_blanks();
            let after = self.at;
            if prefix == "time" && self.eat("-p ") {
                self.skip_blanks();
            } else if prefix == "coproc" {
                // A name may stand before a group.
                self.name();
                self.skip_blanks();
                if !matches!(self.rest().as_bytes(), [b'(', ..] | [b'{', b' ' | b'\t' | b'\n', ..])
                {
                    self.at = after;
                }
            }
            // With no command after it, as in the program's `time -o FILE`, it is a plain word.
            if matches!(self.peek(), None | Some(b'-' | b'\n' | b';' | b'#' | b')' | b'|')) {
                self.at = start;
                return;
            }
        }
    }

    /// Skips blanks, comments and newlines, and reads the heredocs that start after those.
    pub(super) fn skip_lines(&mut self, script: &mut Script) -> Result<()> {
        loop {
            self.skip_to_token();
            if !self.eat("\n") {
                return Ok(());
            }
            self.heredoc_bodies(script)?;
        }
    }
}
