//! Reads one word: removes its quotes and parses the substitutions in it.

use super::scanner::{Scanner, ends_word};
use super::script::Scope;
use crate::block::Block;
use crate::printed;
use crate::reader::{Nesting, Result, Unreadable::Malformed};
use crate::word::{UNKNOWN, Word};

/// What a bracket holds, which decides what a `#` or a `'` in it means.
#[derive(Clone, Copy, PartialEq)]
enum Inside {
    Array,
    Pattern,
    /// Arithmetic, or a `${…}` within double quotes: single quotes stop no substitution.
    Interpolated,
}

impl Scanner<'_> {
    pub(super) fn is_at_word(&self) -> bool {
        match self.rest().as_bytes() {
            [b'<' | b'>', b'(', ..] => true,
            rest => rest.first().is_some_and(|byte| !ends_word(*byte)),
        }
    }

    pub fn word(&mut self) -> Result<Word> {
        let start = self.at;
        let mut word = Word::default();
        if self.rest().starts_with("=(") {
            self.quoted_or_expanded(&mut word)?;
        }
        loop {
            let plain = self.take_until(|byte| {
                ends_word(byte) || matches!(byte, b'\'' | b'"' | b'\\' | b'$' | b'`')
            });
            word.text.push_str(plain);
            word.expands |= plain.bytes().any(|b| matches!(b, b'*' | b'?' | b'[' | b'{' | b'~'));
            if self.peek() == Some(b'(') && plain.ends_with(['=', '?', '*', '+', '@', '!']) {
                // An array, or an extended pattern.
                self.at += 1;
                let (inside, is_array) = (self.at, plain.ends_with('='));
                self.skip_group(b')', if is_array { Inside::Array } else { Inside::Pattern })?;
                word.content = is_array.then(|| self.text[inside..self.at - 1].to_owned());
                word.expands = true;
            } else if !self.quoted_or_expanded(&mut word)? {
                return if self.at > start { Ok(word) } else { Err(Malformed) };
            }
        }
    }

    /// Reads the quote, escape or expansion that starts here, if one does.
    fn quoted_or_expanded(&mut self, word: &mut Word) -> Result<bool> {
        if self.eat("\\\n") {
            return Ok(true);
        }
        word.quoted |=
            matches!(self.rest().as_bytes(), [b'\\' | b'\'' | b'"', ..] | [b'$', b'\'' | b'"', ..]);
        match self.rest().as_bytes() {
            [b'\\', ..] => {
                self.at += 1;
                word.text.extend(self.next_char());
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
            // `=(…)` is zsh's.
            [b'<' | b'>' | b'=', b'(', ..] => {
                self.at += 2;
                word.content = self.substitution(")")?;
                word.text.push_str(UNKNOWN);
                word.expands = true;
            }
            [b'$' | b'`', ..] => self.expansion(word, Inside::Pattern, false)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Reads a text, such as a heredoc's body, in which only `$`, backticks and `\\` are special.
    pub(super) fn substitutions_in(&mut self, text: &str, word: &mut Word) -> Result<Vec<Block>> {
        self.reader.spend(text)?;
        let mut scanner = Scanner::new(text, self.reader);
        let (read, found) = (scanner.interpolate(word, false), scanner.found);
        self.reader.tolerate(read)?;
        Ok(found)
    }

    /// Reads the inside of double quotes, or else the rest of the text.
    fn interpolate(&mut self, word: &mut Word, in_quotes: bool) -> Result<()> {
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
                _ => self.expansion(word, Inside::Interpolated, in_quotes)?,
            }
        }
    }

    /// Reads what starts with `$` or a backtick.
    fn expansion(&mut self, word: &mut Word, braces: Inside, in_quotes: bool) -> Result<()> {
        let (start, found) = (self.at, self.found.len());
        let known = if self.eat("`") {
            self.backticks(in_quotes)?
        } else {
            self.at += 1;
            if self.arithmetic()? {
                None
            } else if self.eat("(") {
                self.substitution(")")?
            } else if self.eat_any(&["{ ", "{\t", "{\n", "{|"]).is_some() {
                // bash 5.3 runs `${ a; }`.
                self.substitution("}")?
            } else if self.eat("{") {
                self.name();
                self.eat("[@]");
                if !self.eat("}") {
                    self.skip_group(b'}', braces)?;
                }
                None
            } else if !self.name().is_empty() || self.eat("$") {
                None
            } else {
                let next = self.peek().filter(|byte| b"@*#?!-[".contains(byte));
                word.expands |= next.is_some();
                if let Some(b'@' | b'*') = next {
                    word.references.push(word.text.len()..word.text.len() + 2);
                }
                word.text.push('$');
                return Ok(());
            }
        };
        word.expands = true;
        let text = match &known {
            Some(output) => output.trim_end_matches('\n'),
            // Given to `eval`, the source would be counted a second time.
            None if self.found.len() > found => UNKNOWN,
            None => &self.text[start..self.at],
        };
        word.references.push(word.text.len()..word.text.len() + text.len());
        word.text.push_str(text);
        Ok(())
    }

    /// Reads `((…))`, unless the two parentheses open two subshells.
    pub(super) fn arithmetic(&mut self) -> Result<bool> {
        let Some(inside) = self.rest().strip_prefix("((") else { return Ok(false) };
        let mut open = 1;
        let close = inside.bytes().position(|byte| {
            open += i32::from(byte == b'(') - i32::from(byte == b')');
            open == 0
        });
        self.reader.spend(&inside[..close.unwrap_or(inside.len())])?;
        if !close.is_some_and(|close| inside[close..].starts_with("))")) {
            return Ok(false);
        }
        self.at += 1;
        self.skip_group(b')', Inside::Interpolated)?;
        Ok(true)
    }

    /// Reads through the closing bracket, and gives the output where the text shows it.
    fn substitution(&mut self, closer: &str) -> Result<Option<String>> {
        let earlier = std::mem::take(&mut self.found);
        let block = self.deeper(|scanner| scanner.script_until(closer));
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
        let block =
            self.deeper(|scanner| Scanner::new(&script, scanner.reader).script(Scope::Subshell));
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
    fn skip_group(&mut self, close: u8, inside: Inside) -> Result<()> {
        self.deeper(|scanner| {
            let (mut depth, mut ignored) = (1, Word::default());
            while depth > 0 {
                let (start, byte) = (scanner.at, scanner.peek());
                let is_expansion = scanner.rest().starts_with("${");
                if is_expansion && inside == Inside::Interpolated {
                    scanner.expansion(&mut ignored, inside, false)?;
                    continue;
                }
                // In `$((a<(b)))`, the `<(` starts no script.
                let is_operator =
                    inside == Inside::Interpolated && matches!(byte, Some(b'<' | b'>'));
                if !is_operator && byte != Some(b'=') && scanner.quoted_or_expanded(&mut ignored)? {
                    if inside == Inside::Interpolated && byte == Some(b'\'') {
                        let quoted = &scanner.text[start + 1..scanner.at - 1];
                        let found = scanner.substitutions_in(quoted, &mut ignored)?;
                        scanner.found.extend(found);
                    }
                    continue;
                }
                let next = scanner.next_char().ok_or(Malformed)?;
                // A bare `{` opens nothing inside `${…}`.
                depth += i32::from(next == '(' && close == b')');
                depth -= i32::from(next == close.into());
                if inside == Inside::Array && next.is_ascii_whitespace() {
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
