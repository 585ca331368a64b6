//! Redirects, and the bodies of heredocs.

use super::scanner::Scanner;
use super::script::{Heredoc, Script};
use crate::block::{Command, Input};
use crate::reader::Result;
use crate::word::Word;
use std::cell::OnceCell;
use std::rc::Rc;

const OPERATORS: &[&str] =
    &["<<<", "<<-", "<<", "<&", "<>", "<", "&>>", "&>", ">>", ">&", ">|", ">"];

impl<'a> Scanner<'a> {
    /// Reads the redirects that stand next, for the command that the script will be given next.
    /// True if there were any.
    pub(super) fn redirects(&mut self, command: &mut Command, script: &mut Script) -> Result<bool> {
        let start = self.at;
        while let Some((descriptor, operator)) = self.redirect_operator() {
            self.skip_to_token();
            let target = self.word()?;
            let input = match operator {
                "<<" | "<<-" => {
                    let body = Rc::new(OnceCell::new());
                    script.heredocs.push(Heredoc {
                        delimiter: target.text,
                        quoted: target.quoted,
                        strips_tabs: operator == "<<-",
                        body: body.clone(),
                        command: script.commands.len(),
                    });
                    Input::Text(body)
                }
                "<<<" => Input::from(target),
                "<" | "<>" | "<&" => match (&*target.text, &target.content) {
                    (_, Some(printed)) => Input::from(Word::literal(printed)),
                    ("/dev/null" | "/dev/tty", _) => Input::Nothing,
                    ("0" | "/dev/stdin", _) => continue,
                    _ if operator == "<&" => Input::Nothing,
                    _ => Input::File,
                },
                _ => {
                    command.prints_elsewhere |= matches!(descriptor, "" | "1")
                        && !matches!(&*target.text, "1" | "/dev/stdout");
                    continue;
                }
            };
            if matches!(descriptor, "" | "0") {
                command.input = input;
            }
        }
        Ok(self.at > start)
    }

    /// Takes an operator, with the `2` or `{name}` that may stand before it.
    fn redirect_operator(&mut self) -> Option<(&'a str, &'static str)> {
        let before = self.at;
        self.skip_blanks();
        let start = self.at;
        if self.eat("{") {
            if self.name().is_empty() || !self.eat("}") {
                self.at = start;
            }
        } else {
            self.take_until(|byte| !byte.is_ascii_digit());
        }
        let descriptor = &self.text[start..self.at];
        let operator = match self.rest().as_bytes() {
            [b'<' | b'>', b'(', ..] => None,
            [b'<' | b'>', ..] => self.eat_any(OPERATORS),
            [b'&', ..] if descriptor.is_empty() => self.eat_any(OPERATORS),
            _ => None,
        };
        self.at = if operator.is_some() { self.at } else { before };
        Some((descriptor, operator?))
    }

    /// Reads the body of each heredoc that the line before has opened.
    pub(super) fn heredoc_bodies(&mut self, script: &mut Script) -> Result<()> {
        for heredoc in std::mem::take(&mut script.heredocs) {
            let text = self.heredoc_lines(&heredoc, script.in_parentheses);
            let mut body = Word::default();
            if heredoc.quoted {
                body.text = text;
            } else {
                let found = self.substitutions_in(&text, &mut body)?;
                script.commands[heredoc.command].substitutions.extend(found);
            }
            heredoc.body.get_or_init(|| body);
        }
        Ok(())
    }

    /// Takes the lines before the delimiter, and skips that.
    fn heredoc_lines(&mut self, heredoc: &Heredoc, in_parentheses: bool) -> String {
        let mut body = String::new();
        while self.peek().is_some() {
            let start = body.len();
            // The shell joins continued lines before it looks for the delimiter.
            loop {
                let line = self.line();
                let is_first = body.len() == start;
                let strips = heredoc.strips_tabs && is_first;
                body += if strips { line.trim_start_matches('\t') } else { line };
                // bash also takes `EOF)` as the end of a heredoc in a substitution.
                if in_parentheses
                    && is_first
                    && let Some(after) = body[start..].strip_prefix(&heredoc.delimiter)
                    && after.starts_with(')')
                {
                    self.at -= after.len();
                    body.truncate(start);
                    return body;
                }
                let backslashes = line.len() - line.trim_end_matches('\\').len();
                if !self.eat("\n") || heredoc.quoted || backslashes.is_multiple_of(2) {
                    break;
                }
                body.pop();
            }
            if body[start..] == heredoc.delimiter {
                body.truncate(start);
                break;
            }
            body.push('\n');
        }
        body
    }
}
