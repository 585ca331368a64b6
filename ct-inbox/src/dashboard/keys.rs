//! A terminal's bytes as keys. A library's reader would keep the bytes that a handoff needs as they are.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Key {
    Char(char),
    /// Text, and never a command.
    Pasted(char),
    Enter,
    Escape,
    Backspace,
    CtrlC,
    Up,
    Down,
    PageUp,
    PageDown,
}

/// It remembers being within a paste, which may take several reads.
#[derive(Default)]
pub struct Keys {
    is_pasting: bool,
}

impl Keys {
    pub fn parse(&mut self, bytes: &[u8]) -> Vec<Key> {
        let text = String::from_utf8_lossy(bytes);
        let (mut chars, mut keys) = (text.chars(), Vec::new());
        while let Some(first) = chars.next() {
            keys.extend(match first {
                '\x1b' => self.after_escape(&mut chars),
                '\x03' => Some(Key::CtrlC),
                _ if self.is_pasting => {
                    Some(Key::Pasted(if first.is_control() { ' ' } else { first }))
                }
                '\r' | '\n' => Some(Key::Enter),
                '\x7f' | '\x08' => Some(Key::Backspace),
                _ => (!first.is_control()).then_some(Key::Char(first)),
            });
        }
        keys
    }

    /// Takes a whole sequence, so that no part of an unknown one is read as a key.
    fn after_escape(&mut self, chars: &mut std::str::Chars) -> Option<Key> {
        let Some(opener) = chars.next() else { return Some(Key::Escape) };
        let rest = chars.as_str();
        let length = rest.find(|c| ('@'..='~').contains(&c)).map_or(rest.len(), |at| at + 1);
        let (sequence, rest) = rest.split_at(if matches!(opener, '[' | 'O') { length } else { 0 });
        *chars = rest.chars();
        match sequence {
            "A" => return Some(Key::Up),
            "B" => return Some(Key::Down),
            "5~" => return Some(Key::PageUp),
            "6~" => return Some(Key::PageDown),
            "200~" => self.is_pasting = true,
            "201~" => self.is_pasting = false,
            _ => {}
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::{Key::*, Keys};

    #[test]
    fn neither_a_paste_nor_an_unknown_sequence_gives_a_command() {
        let mut keys = Keys::default();
        assert_eq!(keys.parse(b"\x1b[B\x1b[0n\x1by\x1bOAy\x1b"), [Down, Up, Char('y'), Escape]);
        assert_eq!(keys.parse(b"\x1b[200~y"), [Pasted('y')]);
        assert_eq!(keys.parse(b"\r\x1b[201~\r"), [Pasted(' '), Enter]);
    }
}
