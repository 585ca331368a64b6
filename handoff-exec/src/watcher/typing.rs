//! What the person types into a command, followed only so that it can be kept out of other text.
//! It stays in memory, and goes when the turn ends.

pub const TYPED: &str = "[typed]";
/// An answer this short, such as `y` or `2`, is a choice and no secret.
pub const LONGEST_CHOICE: usize = 3;
/// Past this many, the words are not worth looking for one by one.
const MOST_WORDS: usize = 1000;

/// The line that the person is typing, as a terminal would edit it.
#[derive(Default)]
pub struct Typing {
    pub bytes: Vec<u8>,
    /// How far into an escape sequence the keys are.
    escaped: usize,
    /// What stood on the line at the first key.
    pub prompt: Option<String>,
    /// A key such as Left has come, so `bytes` may not be what the line shows.
    pub is_edited: bool,
}

impl Typing {
    /// Gives the line, once a key ends it.
    pub fn press(&mut self, key: u8) -> Option<Typing> {
        match (self.escaped, key) {
            (_, b'\r' | b'\n' | 0x03 | 0x04) => return Some(std::mem::take(self)),
            (_, 0x1b) => (self.escaped, self.is_edited) = (1, true),
            (1, b'[' | b'O') | (2.., b' '..=b'?') => self.escaped += 1,
            (1.., _) => self.escaped = 0,
            // Backspace takes a whole character, Ctrl-W a word and Ctrl-U the line.
            (_, 0x7f | 0x08) => while self.bytes.pop().is_some_and(|byte| byte >> 6 == 0b10) {},
            (_, 0x17) => {
                let space = self.bytes.trim_ascii_end().iter().rposition(|&byte| byte == b' ');
                self.bytes.truncate(space.map_or(0, |space| space + 1));
            }
            (_, 0x15) => self.bytes.clear(),
            (_, b' '.. | b'\t') => self.bytes.push(key),
            _ => self.is_edited = true,
        }
        None
    }
}

/// Every word that was typed, echoed or not.
#[derive(Default)]
pub struct TypedWords {
    typing: Typing,
    words: Vec<String>,
    /// The program may have received words other than these.
    is_unsure: bool,
}

impl TypedWords {
    pub fn on_keys(&mut self, keys: &[u8]) {
        for line in keys.iter().filter_map(|&key| self.typing.press(key)) {
            let text = String::from_utf8_lossy(&line.bytes);
            self.is_unsure |= (line.is_edited && !text.is_empty()) || self.words.len() > MOST_WORDS;
            if !self.is_unsure {
                self.words.extend(text.split_whitespace().map(str::to_owned));
            }
        }
    }

    /// `text` without them, also where the program printed them. None if that cannot be promised.
    pub fn remove_from(mut self, text: &str) -> Option<String> {
        self.on_keys(b"\r");
        let (mut kept, mut at) = (String::new(), 0);
        while let Some(next) = text[at..].chars().next() {
            let (before, rest) = text.split_at(at);
            // A `y` is not taken out of every word that has one.
            let starts = |word: &&String| {
                rest.strip_prefix(word.as_str()).is_some_and(|after| {
                    word.chars().count() > LONGEST_CHOICE
                        || !(before.ends_with(char::is_alphanumeric)
                            || after.starts_with(char::is_alphanumeric))
                })
            };
            let found = self.words.iter().filter(starts).map(String::len).max();
            kept += found.map_or(&rest[..next.len_utf8()], |_| TYPED);
            at += found.unwrap_or(next.len_utf8());
        }
        (!self.is_unsure).then_some(kept)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_typed_word_is_left() {
        for (keys, text, wanted) in [
            ("hunter2\r", "got <hunter2>x", Some("got <[typed]>x")),
            ("y\r", "Sure? y\nyes", Some("Sure? [typed]\nyes")),
            ("open sesame", "sesame, open", Some("[typed], [typed]")),
            ("\x1b[B\r", "> two", Some("> two")),
            ("abcd\x1b[DX\r", "abcXd", None),
        ] {
            let mut typed = super::TypedWords::default();
            typed.on_keys(keys.as_bytes());
            assert_eq!(typed.remove_from(text).as_deref(), wanted);
        }
    }
}
