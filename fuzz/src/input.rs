//! The fuzzer's bytes, read as numbers and as text in a parser's own vocabulary.

use serde_json::Value;

/// What bytes from 0x80 on stand for, so that one mutation can add a whole token.
pub type Vocabulary = &'static [&'static str];

/// Ends a piece of text.
const END: u8 = 0xff;
/// The byte after it stands for itself.
const LITERAL: u8 = 0xfe;

pub struct Input<'a>(std::slice::Iter<'a, u8>);

impl Input<'_> {
    pub fn new(bytes: &[u8]) -> Input<'_> {
        Input(bytes.iter())
    }

    /// The bytes that give these choices, and then these texts.
    #[cfg(test)]
    pub fn seed(choices: &[u8], texts: &[&str]) -> Vec<u8> {
        let spelled = |text: &&str| {
            text.bytes().flat_map(|byte| [LITERAL, byte]).chain([END]).collect::<Vec<_>>()
        };
        choices.iter().copied().chain(texts.iter().flat_map(spelled)).collect()
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.0.next().map_or(0, |&byte| usize::from(byte) % limit)
    }

    pub fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub fn bytes(&mut self, words: Vocabulary) -> Vec<u8> {
        let mut bytes = Vec::new();
        loop {
            match self.0.next() {
                None | Some(&END) => return bytes,
                Some(&LITERAL) => bytes.extend(self.0.next()),
                Some(&ascii @ ..0x80) => bytes.push(ascii),
                Some(&high) => bytes.extend(words[usize::from(high - 0x80) % words.len()].bytes()),
            }
        }
    }

    pub fn text(&mut self, words: Vocabulary) -> String {
        String::from_utf8_lossy(&self.bytes(words)).into_owned()
    }

    /// Up to `most` things.
    pub fn several<T>(&mut self, most: usize, mut one: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.below(most + 1)).map(|_| one(self)).collect()
    }

    /// A few of the words, which leaves input for what is read next.
    pub fn phrase(&mut self, words: Vocabulary) -> String {
        self.several(6, |input| input.one_of(words)).concat()
    }

    /// Its names and strings are among `words`.
    pub fn json(&mut self, words: Vocabulary, depth: usize) -> Value {
        match self.below(if depth == 0 { 4 } else { 9 }) {
            0 => self.one_of(&[None, Some(true), Some(false)]).into(),
            1 => self.one_of(&[0, 1, 2, -1, 256, i64::MAX]).into(),
            2 => self.one_of(&[0.5, 1.0, 1e300]).into(),
            3 | 4 => self.one_of(words).into(),
            5 => self.several(3, |input| input.json(words, depth - 1)).into(),
            _ => self.object(words, depth),
        }
    }

    pub fn object(&mut self, words: Vocabulary, depth: usize) -> Value {
        let member = |input: &mut Self| (input.one_of(words), input.json(words, depth - 1));
        Value::from_iter(self.several(3, member))
    }
}
