//! Reads a script token by token and writes its outline. It follows the syntax only as far as it
//! must to tell commands from keywords and data.

mod words;

use crate::Unreadable::{Malformed, TooDeep};
use crate::block::{Block, Command, Input};
use crate::grammar;
use crate::outline::Outline;
use crate::redirect::{Heredoc, Redirect};
use crate::scanner::Scanner;
use crate::{MAX_DEPTH, Result};
use std::ops::RangeInclusive;

#[derive(Clone, Copy, PartialEq)]
pub enum Until {
    End,
    Parenthesis,
}

/// What the next word would be.
#[derive(Clone, Copy, PartialEq)]
enum Next {
    Command,
    Argument,
    /// A group, loop or branch has just closed.
    Keyword,
    FunctionName,
    LoopName,
    LoopIn,
    LoopItem,
    CaseSubject,
    CaseIn,
    FirstPattern,
    Pattern,
}

/// A group, loop or branch whose end is still to come.
struct Open {
    closer: &'static str,
    /// What the outline gets for the closer.
    outlined: String,
    first_command: usize,
}

struct Outliner<'s, 'a> {
    scanner: &'s mut Scanner<'a>,
    until: Until,
    outline: Outline,
    next: Next,
    /// Where the token in hand starts.
    start: usize,
    open: Vec<Open>,
    /// A `for` has had no `do` yet, for which a `{` may stand.
    awaits_body: bool,
    piped: bool,
    /// The first command of what a pipe or redirect would now apply to: a whole group, if one has
    /// just closed.
    subject: usize,
    /// Only the first of a group's inputs reaches its commands, which keeps a row of them linear.
    subject_has_input: bool,
    /// Those whose bodies are still to come, each with the commands that it is for.
    heredocs: Vec<(RangeInclusive<usize>, Heredoc)>,
}

const OPERATORS: &[&str] =
    &["\n", ";;&", ";;", ";&", ";", "&&", "&|", "&!", "&", "||", "|&", "|", "(", ")"];

pub fn read(scanner: &mut Scanner, until: Until) -> Result<Block> {
    let mut outliner = Outliner {
        scanner,
        until,
        outline: Outline::default(),
        next: Next::Command,
        start: 0,
        open: Vec::new(),
        awaits_body: false,
        piped: false,
        subject: 0,
        subject_has_input: false,
        heredocs: Vec::new(),
    };
    while outliner.token()? {}
    outliner.merge();
    let Outliner { outline, next: Next::Command | Next::Argument | Next::Keyword, .. } = outliner
    else {
        return Err(Malformed);
    };
    grammar::parse(outline, scanner.text, scanner.reader)
}

impl Outliner<'_, '_> {
    /// Reads one token; false at the end of the script.
    fn token(&mut self) -> Result<bool> {
        self.scanner.skip_to_token();
        self.start = self.scanner.at;
        if self.scanner.peek().is_none() {
            return if self.until == Until::End { Ok(false) } else { Err(Malformed) };
        }
        if self.next == Next::Command && self.scanner.rest().starts_with("!(") {
            self.scanner.at += 1;
        } else if matches!(self.next, Next::Command | Next::LoopName) && self.arithmetic()? {
            self.begin(if self.next == Next::Command { Next::Keyword } else { Next::LoopIn });
        } else if let Some(redirect) = self.scanner.redirect()? {
            self.redirect(redirect)?;
        } else if let Some(b'\n' | b';' | b'&' | b'|' | b'(' | b')') = self.scanner.peek() {
            let operator = self.scanner.eat_any(OPERATORS).ok_or(Malformed)?;
            return self.operator(operator);
        } else {
            let word = self.scanner.word()?;
            self.word(word)?;
        }
        Ok(true)
    }

    fn arithmetic(&mut self) -> Result<bool> {
        self.scanner.reader.in_time()?;
        self.scanner.arithmetic()
    }

    fn operator(&mut self, operator: &'static str) -> Result<bool> {
        match (operator, self.next) {
            ("\n", _) => self.end_line()?,
            ("(", Next::FirstPattern) => self.next = Next::Pattern,
            ("|", Next::Pattern) => self.emit("|", Next::Pattern),
            (")", Next::Pattern) => self.emit(")", Next::Command),
            ("(", Next::Command) => self.open("(", ")", Next::Command)?,
            ("(", Next::Argument) => self.function_parentheses()?,
            (")", _) if !self.open.is_empty() => self.close(")")?,
            (")", _) if self.until == Until::Parenthesis => return Ok(false),
            (";;" | ";&" | ";;&", _) => self.emit(";;", Next::FirstPattern),
            ("(" | ")", _) | (_, Next::Command) => return Err(Malformed),
            // The grammar's time and memory grow with the square of a pipeline, but not of a list.
            ("|" | "|&" | "&&" | "||", _) => {
                self.piped = matches!(operator, "|" | "|&");
                if self.piped {
                    self.outline.pipe_from(self.subject);
                }
                self.emit("&&", Next::Command);
            }
            _ => self.emit(";", Next::Command),
        }
        Ok(true)
    }

    fn end_line(&mut self) -> Result<()> {
        self.end_statement();
        for (commands, heredoc) in std::mem::take(&mut self.heredocs) {
            let body = self.scanner.heredoc_body(&heredoc, self.until)?;
            self.outline.command(*commands.end()).substitutions.append(&mut self.scanner.found);
            if heredoc.is_stdin {
                self.outline.give_input(commands, Input::Text(body.into()));
            }
        }
        Ok(())
    }

    fn open(&mut self, opener: &str, closer: &'static str, next: Next) -> Result<()> {
        if self.open.len() >= MAX_DEPTH {
            return Err(TooDeep);
        }
        self.awaits_body = opener == "for";
        // The grammar takes few kinds of command as a function's body, so each gets braces.
        let (before, after) =
            if self.outline.awaits_function_body() { ("{ ", " ; }") } else { ("", "") };
        let first_command = self.outline.commands.len();
        self.open.push(Open { closer, outlined: [closer, after].concat(), first_command });
        self.emit(&[before, opener].concat(), next);
        Ok(())
    }

    fn close(&mut self, closer: &str) -> Result<()> {
        let open = self.open.pop().filter(|open| open.closer == closer).ok_or(Malformed)?;
        self.end_statement();
        self.emit(&open.outlined, Next::Keyword);
        (self.subject, self.subject_has_input) = (open.first_command, false);
        self.outline.share_pipe(open.first_command);
        Ok(())
    }

    fn function_parentheses(&mut self) -> Result<()> {
        self.scanner.skip_blanks();
        let named = self.outline.last_command().words.len() == 1;
        if !(named && self.scanner.eat(")")) {
            return Err(Malformed);
        }
        self.emit("( )", Next::Command);
        Ok(())
    }

    fn redirect(&mut self, redirect: Redirect) -> Result<()> {
        match self.next {
            Next::Command => self.begin(Next::Argument),
            Next::Argument => {}
            Next::Keyword => self.outline.attach(Command::default()),
            _ => return Err(Malformed),
        }
        self.extend();
        let last = self.outline.last_index();
        let commands = if self.subject_has_input { last } else { self.subject }..=last;
        self.subject_has_input |= redirect.is_stdin();
        match redirect {
            Redirect::Stdin(input) => self.outline.give_input(commands, input),
            Redirect::Heredoc(heredoc) => self.heredocs.push((commands, heredoc)),
            Redirect::Stdout => self.outline.last_command().prints_elsewhere = true,
            Redirect::Other => {}
        }
        Ok(())
    }

    /// Starts a command, or a piece of data, with the token in hand.
    fn begin(&mut self, next: Next) {
        self.emit(if self.outline.awaits_function_body() { "{ w ; }" } else { "w" }, next);
        let input = if std::mem::take(&mut self.piped) { Input::Pipe } else { Input::Inherited };
        self.outline.attach(Command { input, ..Command::default() });
        (self.subject, self.subject_has_input) = (self.outline.last_index(), false);
        self.extend();
    }

    /// Adds the token in hand to the last command.
    fn extend(&mut self) -> &mut Command {
        self.outline.extend_to(self.scanner.at);
        let command = self.outline.last_command();
        command.substitutions.append(&mut self.scanner.found);
        command
    }

    fn end_statement(&mut self) {
        if matches!(self.next, Next::Argument | Next::Keyword | Next::LoopItem) {
            self.emit(";", Next::Command);
        }
    }

    fn merge(&mut self) {
        if self.scanner.reader.compounds.is_none() {
            self.outline.merge_last_commands();
        }
    }

    fn emit(&mut self, token: &str, next: Next) {
        if matches!(token, ";" | "&&") {
            self.merge();
        }
        self.outline.push(token, self.start..self.scanner.at);
        self.next = next;
    }
}
