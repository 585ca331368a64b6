//! Tells a program's options from its operands, as getopt and its like do.

use crate::word::Word;

/// How one program reads its options.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The options that take a value, such as `-u --user`. One that ends in `?` takes a value only
    /// if it is attached.
    pub with_value: &'static str,
    /// `-method` is one option, as in Go's `flag`, and `--method` is the same one.
    pub single_dash: bool,
    /// What follows the first operand that is no `NAME=value` belongs to another program.
    pub lead: bool,
}

#[derive(Debug, PartialEq)]
pub enum Argument<'a> {
    /// A cluster such as `-qN` gives one for each letter.
    Flag {
        name: String,
        value: Option<&'a str>,
    },
    Operand {
        index: usize,
        text: &'a str,
    },
}

/// Whether a list of words, separated by spaces, holds this one.
pub fn listed(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| entry == word)
}

impl Options {
    pub const fn with_value(with_value: &'static str) -> Options {
        Options { with_value, single_dash: false, lead: false }
    }

    pub(crate) fn first_operand(self, words: &[Word]) -> Option<usize> {
        self.read(words).find_map(|argument| match argument {
            Argument::Operand { index, .. } => Some(index),
            Argument::Flag { .. } => None,
        })
    }

    /// Options may stand anywhere before `--`.
    pub fn read(self, words: &[Word]) -> Arguments<'_> {
        Arguments { options: self, words, next: 0, cluster: "", ended: false }
    }
}

pub struct Arguments<'a> {
    options: Options,
    words: &'a [Word],
    next: usize,
    /// The letters of a cluster that are still to be read.
    cluster: &'a str,
    ended: bool,
}

impl<'a> Iterator for Arguments<'a> {
    type Item = Argument<'a>;

    fn next(&mut self) -> Option<Argument<'a>> {
        while self.cluster.is_empty() {
            let text = self.word()?;
            if self.ended || text == "-" || !text.starts_with('-') {
                self.ended |= self.options.lead && !text.contains('=');
                return Some(Argument::Operand { index: self.next - 1, text });
            } else if text == "--" {
                self.ended = true;
            } else if text.starts_with("--") || self.options.single_dash {
                return Some(self.long(text));
            } else {
                self.cluster = &text[1..];
            }
        }
        Some(self.letter())
    }
}

impl<'a> Arguments<'a> {
    /// Whether `--` has been read.
    pub fn ended(&self) -> bool {
        self.ended
    }

    fn word(&mut self) -> Option<&'a str> {
        let word = self.words.get(self.next)?;
        self.next += 1;
        Some(&word.text)
    }

    fn long(&mut self, text: &'a str) -> Argument<'a> {
        let text = &text[usize::from(self.options.single_dash && text.starts_with("--"))..];
        let (name, value) = match text.split_once('=') {
            Some((name, value)) => (name, Some(value)),
            None if listed(self.options.with_value, text) => (text, self.word()),
            None => (text, None),
        };
        Argument::Flag { name: name.to_owned(), value }
    }

    fn letter(&mut self) -> Argument<'a> {
        let (letter, rest) = self.cluster.split_at(self.cluster.ceil_char_boundary(1));
        let name = format!("-{letter}");
        let required = listed(self.options.with_value, &name);
        let attached = required || listed(self.options.with_value, &format!("{name}?"));
        self.cluster = if attached { "" } else { rest };
        let value = match rest {
            "" if required => self.word(),
            _ => Some(rest).filter(|rest| attached && !rest.is_empty()),
        };
        Argument::Flag { name, value }
    }
}
