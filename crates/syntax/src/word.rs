//! Reads one word: removes its quotes and parses the substitutions in it.

use crate::block::Block;
use crate::outliner::{self, Until};
use crate::scanner::{Nesting, Scanner};
use crate::{Result, Unreadable::Malformed, printed};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Word {
    /// Without quotes. A variable stays as written, and unknown output becomes `$_`.
    pub text: String,
    /// The shell would change it further: it holds a variable, a substitution or a pattern.
    pub expands: bool,
    /// It has quotes or escapes, so it is taken to stay one word.
    pub(crate) quoted: bool,
    /// What can be read from a `<(…)`, where the text shows it, or an array's elements as written.
    pub(crate) content: Option<String>,
}

impl Word {
    pub fn literal(text: &str) -> Word {
        Word { text: text.to_owned(), ..Word::default() }
    }
}

pub const UNKNOWN: &str = "$_";

/// Whether the text starts with `NAME=`, `NAME+=` or `NAME[…]=`.
pub fn is_assignment(text: &str) -> bool {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
    let named = text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
    let indexed = || rest.starts_with('[') && (rest.contains("]=") || rest.contains("]+="));
    named && (rest.starts_with('=') || rest.starts_with("+=") || indexed())
}

/// The name and default value in `${NAME:-default}` or `${NAME:=default}`, with or without the colon.
pub fn defaulted(text: &str) -> Option<(&str, &str)> {
    let (name, default) = text.strip_prefix("${")?.strip_suffix('}')?.split_once(['-', '='])?;
    let name = name.strip_suffix(':').unwrap_or(name);
    name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_').then_some((name, default))
}

/// The program that a command's first word names, without its folder.
pub fn program_name(text: &str) -> &str {
    let path = defaulted(text).map_or(text, |(_, default)| default);
    path.rsplit('/').next().unwrap_or(path)
}

impl Scanner<'_> {
    pub fn word(&mut self) -> Result<Word> {
        let start = self.at;
        let mut word = Word::default();
        loop {
            let plain = self.take_until(|byte| {
                matches!(byte, b' ' | b'\t' | b'\n' | b';' | b'&' | b'|' | b'(' | b')')
                    || matches!(byte, b'<' | b'>' | b'\'' | b'"' | b'\\' | b'$' | b'`')
            });
            word.text.push_str(plain);
            word.expands |= plain.bytes().any(|b| matches!(b, b'*' | b'?' | b'[' | b'{' | b'~'));
            if self.peek() == Some(b'(') && plain.ends_with(['=', '?', '*', '+', '@', '!']) {
                // An array, or an extended pattern.
                self.at += 1;
                let (inside, is_array) = (self.at, plain.ends_with('='));
                self.skip_group(b'(', b')', is_array)?;
                word.content = is_array.then(|| self.text[inside..self.at - 1].to_owned());
                word.expands = true;
            } else if !self.quoted_or_expanded(&mut word)? {
                return if self.at > start { Ok(word) } else { Err(Malformed) };
            }
        }
    }

    /// Reads the quote, escape or expansion that starts here, if one does.
    fn quoted_or_expanded(&mut self, word: &mut Word) -> Result<bool> {
        word.quoted |=
            matches!(self.rest().as_bytes(), [b'\\' | b'\'' | b'"', ..] | [b'$', b'\'' | b'"', ..]);
        match self.rest().as_bytes() {
            [b'\\', ..] => {
                self.at += 1;
                word.text.extend(self.next_char().filter(|&escaped| escaped != '\n'));
            }
            [b'\'', ..] => {
                self.at += 1;
                word.text.push_str(self.take_until(|byte| byte == b'\''));
                self.next_char().ok_or(Malformed)?;
            }
            [b'$', b'\'', ..] => {
                self.at += 2;
                word.text.push_str(&printed::unescape(self.escaped_until(b'\'')?));
            }
            [b'"', ..] | [b'$', b'"', ..] => {
                self.eat_any(&["\"", "$\""]);
                self.interpolate(word, true)?;
            }
            [b'<' | b'>', b'(', ..] => {
                self.at += 2;
                word.content = self.substitution()?;
                word.text.push_str(UNKNOWN);
                word.expands = true;
            }
            [b'$' | b'`', ..] => self.expansion(word, false)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Reads the inside of double quotes, or else an unquoted heredoc's whole body.
    pub fn interpolate(&mut self, word: &mut Word, in_quotes: bool) -> Result<()> {
        let special = |byte| matches!(byte, b'\\' | b'$' | b'`') || in_quotes && byte == b'"';
        loop {
            word.text.push_str(self.take_until(special));
            match self.rest().as_bytes() {
                [] => return if in_quotes { Err(Malformed) } else { Ok(()) },
                [b'"', ..] => {
                    self.at += 1;
                    return Ok(());
                }
                [b'\\', b'\n', ..] => self.at += 2,
                [b'\\', next, ..] if special(*next) => {
                    word.text.push(char::from(*next));
                    self.at += 2;
                }
                [b'\\', ..] => word.text.extend(self.next_char()),
                _ => self.expansion(word, in_quotes)?,
            }
        }
    }

    /// Reads what starts with `$` or a backtick.
    fn expansion(&mut self, word: &mut Word, in_quotes: bool) -> Result<()> {
        let (start, found) = (self.at, self.found.len());
        let known = if self.eat("`") {
            self.backticks(in_quotes)?
        } else {
            self.at += 1;
            if self.arithmetic()? {
                None
            } else if self.eat("(") {
                self.substitution()?
            } else if self.eat("{") {
                self.name();
                self.eat("[@]");
                if !self.eat("}") {
                    self.skip_group(b'{', b'}', false)?;
                }
                None
            } else {
                let named = |byte: u8| byte.is_ascii_alphanumeric() || b"_@*#?$!-[".contains(&byte);
                word.expands |= self.peek().is_some_and(named);
                word.text.push_str(if self.eat("$") { "$$" } else { "$" });
                return Ok(());
            }
        };
        word.expands = true;
        word.text.push_str(match &known {
            Some(output) => output.trim_end_matches('\n'),
            // Given to `eval`, the source would be counted a second time.
            None if self.found.len() > found => UNKNOWN,
            None => &self.text[start..self.at],
        });
        Ok(())
    }

    /// Reads `((…))`, unless the two parentheses open two subshells.
    pub fn arithmetic(&mut self) -> Result<bool> {
        let Some(inside) = self.rest().strip_prefix("((") else { return Ok(false) };
        let mut open = 1;
        let close = inside.bytes().position(|byte| {
            open += i32::from(byte == b'(') - i32::from(byte == b')');
            open == 0
        });
        if !close.is_some_and(|close| inside[close..].starts_with("))")) {
            return Ok(false);
        }
        self.at += 1;
        self.skip_group(b'(', b')', false)?;
        Ok(true)
    }

    /// Reads through the closing parenthesis, and gives the output where the text shows it.
    fn substitution(&mut self) -> Result<Option<String>> {
        let earlier = std::mem::take(&mut self.found);
        let block = self.deeper(|scanner| outliner::read(scanner, Until::Parenthesis));
        self.found = earlier;
        self.keep(block?)
    }

    fn backticks(&mut self, in_quotes: bool) -> Result<Option<String>> {
        let mut script = String::new();
        let mut chars = self.escaped_until(b'`')?.chars().peekable();
        let special = |next: &char| matches!(next, '\\' | '$' | '`') || in_quotes && *next == '"';
        while let Some(next) = chars.next() {
            script.push(chars.next_if(|after| next == '\\' && special(after)).unwrap_or(next));
        }
        let block = self.deeper(|scanner| scanner.reader.script(&script));
        let block = self.reader.tolerate(block)?;
        self.keep(block)
    }

    fn keep(&mut self, block: Block) -> Result<Option<String>> {
        let output = printed::by_block(&block);
        self.reader.spend(output.as_deref().unwrap_or_default())?;
        self.found.push(block);
        Ok(output)
    }

    /// Skips to the end of a bracket that is open, collecting substitutions.
    fn skip_group(&mut self, open: u8, close: u8, has_comments: bool) -> Result<()> {
        self.deeper(|scanner| {
            let (mut depth, mut ignored) = (1, Word::default());
            while depth > 0 {
                if scanner.quoted_or_expanded(&mut ignored)? {
                    continue;
                }
                let next = scanner.next_char().ok_or(Malformed)?;
                // A bare `{` opens nothing inside `${…}`.
                depth += i32::from(next == open.into() && open != b'{');
                depth -= i32::from(next == close.into());
                if has_comments && next.is_ascii_whitespace() {
                    scanner.skip_to_token();
                }
            }
            Ok(())
        })
    }

    /// Takes the text before the next unescaped `close`, and skips that.
    fn escaped_until(&mut self, close: u8) -> Result<&str> {
        let start = self.at;
        loop {
            self.take_until(|byte| byte == close || byte == b'\\');
            if self.next_char().ok_or(Malformed)? != '\\' {
                return Ok(&self.text[start..self.at - 1]);
            }
            self.next_char();
        }
    }
}
