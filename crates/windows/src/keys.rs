//! tmux's key names as bytes. `send-keys` would type into copy mode when the person scrolls, and
//! into their other panes under `synchronize-panes`.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stroke {
    Text(String),
    /// An arrow key's last letter. Its bytes depend on a mode that the program sets.
    Arrow(char),
}

impl Stroke {
    /// Text as a paste delivers it: each line end is Enter.
    pub fn text(text: &str) -> Stroke {
        Stroke::Text(text.replace("\r\n", "\r").replace('\n', "\r"))
    }

    /// The key with this name, or else the word as text.
    pub fn named(word: &str) -> Stroke {
        key(word).unwrap_or_else(|| Stroke::text(word))
    }
}

pub fn spell(strokes: &[Stroke], application_arrows: bool) -> String {
    let introducer = if application_arrows { 'O' } else { '[' };
    let spell = |stroke: &Stroke| match stroke {
        Stroke::Text(text) => text.clone(),
        Stroke::Arrow(letter) => format!("\x1b{introducer}{letter}"),
    };
    strokes.iter().map(spell).collect()
}

const SHIFT: u8 = 1;
const META: u8 = 2;
const CONTROL: u8 = 4;

fn key(word: &str) -> Option<Stroke> {
    let (mut name, mut modifiers) = (word, 0);
    loop {
        let (modifier, length) = match name.as_bytes() {
            [b'^', _] => (CONTROL, 1),
            [b'C' | b'c', b'-', _, ..] => (CONTROL, 2),
            [b'M' | b'm', b'-', _, ..] => (META, 2),
            [b'S' | b's', b'-', _, ..] => (SHIFT, 2),
            _ => break,
        };
        (name, modifiers) = (&name[length..], modifiers | modifier);
    }
    let code = modifiers + 1;
    let lettered = |letter: char, plain: Stroke| match modifiers {
        0 => plain,
        _ => Stroke::Text(format!("\x1b[1;{code}{letter}")),
    };
    let numbered = |number: u8| match modifiers {
        0 => Stroke::Text(format!("\x1b[{number}~")),
        _ => Stroke::Text(format!("\x1b[{number};{code}~")),
    };
    let arrow = |letter| lettered(letter, Stroke::Arrow(letter));
    let function = |letter| lettered(letter, Stroke::Text(format!("\x1bO{letter}")));
    Some(match name.to_ascii_lowercase().as_str() {
        "up" => arrow('A'),
        "down" => arrow('B'),
        "right" => arrow('C'),
        "left" => arrow('D'),
        "home" => lettered('H', numbered(1)),
        "end" => lettered('F', numbered(4)),
        "ic" | "insert" => numbered(2),
        "dc" | "delete" => numbered(3),
        "ppage" | "pageup" | "pgup" => numbered(5),
        "npage" | "pagedown" | "pgdn" => numbered(6),
        "f1" => function('P'),
        "f2" => function('Q'),
        "f3" => function('R'),
        "f4" => function('S'),
        "f5" => numbered(15),
        "f6" => numbered(17),
        "f7" => numbered(18),
        "f8" => numbered(19),
        "f9" => numbered(20),
        "f10" => numbered(21),
        "f11" => numbered(23),
        "f12" => numbered(24),
        "btab" => Stroke::text("\x1b[Z"),
        "tab" if modifiers == SHIFT => Stroke::text("\x1b[Z"),
        "tab" => character('\t', modifiers),
        "enter" | "kpenter" => character('\r', modifiers),
        "escape" => character('\x1b', modifiers),
        "space" => character(' ', modifiers),
        "bspace" => character('\x7f', modifiers),
        _ => character(name.parse().ok().filter(|_| modifiers != 0)?, modifiers),
    })
}

fn character(c: char, modifiers: u8) -> Stroke {
    let c = match c {
        ' ' | '2' if modifiers & CONTROL != 0 => '\0',
        '/' | '-' if modifiers & CONTROL != 0 => '\x1f',
        '?' if modifiers & CONTROL != 0 => '\x7f',
        '@'..='~' if modifiers & CONTROL != 0 => char::from(c as u8 & 0x1f),
        _ if modifiers & SHIFT != 0 => c.to_ascii_uppercase(),
        _ => c,
    };
    Stroke::Text(if modifiers & META != 0 { format!("\x1b{c}") } else { c.to_string() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_keys_and_other_words_are_text() {
        for (word, bytes) in [
            ("Enter", "\r"),
            ("C-c", "\x03"),
            ("^D", "\x04"),
            ("C-j", "\n"),
            ("M-x", "\x1bx"),
            ("up", "\x1bOA"),
            ("C-Left", "\x1b[1;5D"),
            ("F5", "\x1b[15~"),
            ("c-style", "c-style"),
            ("a;\nb", "a;\rb"),
            ("é", "é"),
        ] {
            assert_eq!(spell(&[Stroke::named(word)], true), bytes, "{word}");
        }
    }
}
