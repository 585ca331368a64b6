//! The fuzzer's bytes, read as numbers and as text in a parser's own vocabulary.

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
}
