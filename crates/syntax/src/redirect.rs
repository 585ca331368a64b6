//! Reads redirects and the bodies of heredocs.

use crate::block::Input;
use crate::outliner::Until;
use crate::scanner::Scanner;
use crate::{Result, Word};

pub enum Redirect {
    Stdin(Input),
    /// Its body starts on the next line.
    Heredoc(Heredoc),
    Stdout,
    Other,
}

impl Redirect {
    pub fn is_stdin(&self) -> bool {
        matches!(self, Redirect::Stdin(_) | Redirect::Heredoc(Heredoc { is_stdin: true, .. }))
    }
}

pub struct Heredoc {
    pub is_stdin: bool,
    delimiter: String,
    quoted: bool,
    strips_tabs: bool,
}

const OPERATORS: &[&str] =
    &["<<<", "<<-", "<<", "<&", "<>", "<", "&>>", "&>", ">>", ">&", ">|", ">"];

impl Scanner<'_> {
    /// Reads a redirect, if one starts here.
    pub fn redirect(&mut self) -> Result<Option<Redirect>> {
        let start = self.at;
        let descriptor = self.descriptor();
        let operator = match self.rest().as_bytes() {
            [b'<' | b'>', b'(', ..] => None,
            [b'<' | b'>', ..] => self.eat_any(OPERATORS),
            [b'&', ..] if descriptor.is_empty() => self.eat_any(OPERATORS),
            _ => None,
        };
        let Some(operator) = operator else {
            self.at = start;
            return Ok(None);
        };
        self.skip_to_token();
        let target_start = self.at;
        let target = self.word()?;
        let is_stdin = operator.starts_with('<') && matches!(descriptor, "" | "0");
        let is_stdout = !operator.starts_with('<') && matches!(descriptor, "" | "1");
        Ok(Some(match operator {
            "<<" | "<<-" => Redirect::Heredoc(Heredoc {
                is_stdin,
                delimiter: target.text,
                quoted: self.text[target_start..self.at].contains(['\'', '"', '\\']),
                strips_tabs: operator == "<<-",
            }),
            _ if is_stdout && !matches!(&*target.text, "1" | "/dev/stdout") => Redirect::Stdout,
            _ if !is_stdin => Redirect::Other,
            "<<<" => Redirect::Stdin(Input::Text(target.into())),
            _ => Redirect::Stdin(
                target.content.map_or(Input::File, |text| Input::Text(Word::literal(&text).into())),
            ),
        }))
    }

    /// Gives a heredoc's text as its command reads it, and skips its last line.
    pub fn heredoc_body(&mut self, heredoc: &Heredoc, until: Until) -> Result<Word> {
        let mut body = String::new();
        let mut continued = false;
        while self.peek().is_some() {
            let line = self.line();
            let line = if heredoc.strips_tabs { line.trim_start_matches('\t') } else { line };
            let after = line.strip_prefix(&heredoc.delimiter).filter(|_| !continued);
            // bash also takes `EOF)` as the end of a heredoc in a substitution.
            if let Some(after) = after.filter(|after| after.starts_with(')'))
                && until == Until::Parenthesis
            {
                self.at -= after.len();
                break;
            }
            self.eat("\n");
            if after == Some("") {
                break;
            }
            let backslashes = line.len() - line.trim_end_matches('\\').len();
            continued = !heredoc.quoted && backslashes % 2 == 1;
            body.extend([line, "\n"]);
        }
        if heredoc.quoted {
            return Ok(Word { text: body, ..Word::default() });
        }
        let mut word = Word::default();
        let mut scanner = Scanner::new(&body, self.reader);
        let read = scanner.interpolate(&mut word, false);
        self.found.append(&mut scanner.found);
        self.reader.tolerate(read)?;
        Ok(word)
    }
}

impl<'a> Scanner<'a> {
    /// Takes the `2` or `{name}` that may stand before a redirect's operator.
    fn descriptor(&mut self) -> &'a str {
        let start = self.at;
        if self.eat("{") {
            self.name();
            if !self.eat("}") {
                self.at = start;
            }
        } else {
            self.take_until(|byte| !byte.is_ascii_digit());
        }
        &self.text[start..self.at]
    }
}
