//! A place in a text, and the limits that all of a text's nested scripts share.

use crate::block::Block;
use crate::outliner::{self, Until};
use crate::{Compound, Coverage, DEADLINE, MAX_BYTES, MAX_DEPTH, Result, Unreadable};
use std::time::Instant;

pub struct Reader {
    /// Made on first use: a single command needs no grammar.
    pub parser: Option<tree_sitter::Parser>,
    pub deadline: Instant,
    pub depth_left: usize,
    /// Nested scripts are read again at each level, and `printf` multiplies text.
    pub bytes_left: usize,
    pub coverage: Coverage,
    /// Assignments that stand alone, and loops' names.
    pub assigned: Vec<String>,
    /// Collected only when asked for.
    pub compounds: Option<Vec<Compound>>,
}

impl Reader {
    pub fn new() -> Reader {
        Reader {
            parser: None,
            deadline: Instant::now() + DEADLINE,
            depth_left: MAX_DEPTH,
            bytes_left: 8 * MAX_BYTES,
            coverage: Coverage::Whole,
            assigned: Vec::new(),
            compounds: None,
        }
    }

    /// For words alone. With no depth to spend, a substitution fails before it is parsed.
    pub fn shallow() -> Reader {
        Reader { depth_left: 0, ..Reader::new() }
    }

    pub fn script(&mut self, text: &str) -> Result<Block> {
        self.spend(text)?;
        outliner::read(&mut Scanner::new(text, self), Until::End)
    }

    /// For text that the shell reads only when it gets there, so that a mistake spoils no more.
    pub fn tolerate<T: Default>(&mut self, result: Result<T>) -> Result<T> {
        if let Err(Unreadable::Malformed) = result {
            self.coverage = Coverage::Partial;
            return Ok(T::default());
        }
        result
    }

    pub fn spend(&mut self, text: &str) -> Result<()> {
        self.bytes_left = self.bytes_left.checked_sub(text.len()).ok_or(Unreadable::TooLarge)?;
        Ok(())
    }

    pub fn in_time(&self) -> Result<()> {
        if Instant::now() < self.deadline { Ok(()) } else { Err(Unreadable::TooSlow) }
    }
}

/// Whatever recurses counts its depth in the one reader.
pub trait Nesting: Sized {
    fn reader(&mut self) -> &mut Reader;

    fn deeper<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let reader = self.reader();
        reader.in_time()?;
        reader.depth_left = reader.depth_left.checked_sub(1).ok_or(Unreadable::TooDeep)?;
        let result = read(self);
        self.reader().depth_left += 1;
        result
    }
}

pub struct Scanner<'a> {
    pub text: &'a str,
    pub at: usize,
    pub reader: &'a mut Reader,
    /// The substitutions met since they were last taken.
    pub found: Vec<Block>,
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
