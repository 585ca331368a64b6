//! A place in a text, and the smallest steps from it.

use crate::block::Block;
use crate::reader::{Nesting, Reader};

pub struct Scanner<'a> {
    pub text: &'a str,
    pub at: usize,
    pub reader: &'a mut Reader,
    /// The substitutions met since they were last taken.
    pub found: Vec<Block>,
}

/// Whether this byte, unquoted, is no part of a word.
pub fn ends_word(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>')
}

impl Nesting for Scanner<'_> {
    fn reader(&mut self) -> &mut Reader {
        self.reader
    }
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str, reader: &'a mut Reader) -> Scanner<'a> {
        Scanner { text, at: 0, reader, found: Vec::new() }
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    pub fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    pub fn next_char(&mut self) -> Option<char> {
        self.rest().chars().next().inspect(|next| self.at += next.len_utf8())
    }

    pub fn eat(&mut self, prefix: &str) -> bool {
        let found = self.rest().starts_with(prefix);
        self.at += if found { prefix.len() } else { 0 };
        found
    }

    pub fn eat_any(&mut self, prefixes: &[&'static str]) -> Option<&'static str> {
        prefixes.iter().copied().find(|prefix| self.eat(prefix))
    }

    /// Takes the text before the first byte, which must be ASCII, that `stop` accepts.
    pub fn take_until(&mut self, stop: impl Fn(u8) -> bool) -> &'a str {
        let rest = self.rest();
        let taken = &rest[..rest.bytes().position(stop).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    pub fn name(&mut self) -> &'a str {
        self.take_until(|byte| !byte.is_ascii_alphanumeric() && byte != b'_')
    }

    /// Takes the text before the next newline.
    pub fn line(&mut self) -> &'a str {
        let line = self.rest().split('\n').next().unwrap_or_default();
        self.at += line.len();
        line
    }

    pub fn skip_blanks(&mut self) {
        while self.eat(" ") || self.eat("\t") || self.eat("\\\n") {}
    }

    /// Skips blanks and a comment, but not the newline after it.
    pub fn skip_to_token(&mut self) {
        self.skip_blanks();
        if self.peek() == Some(b'#') {
            self.line();
        }
    }
}
