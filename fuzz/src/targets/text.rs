//! A terminal's bytes give the same text however they are cut, and plain text comes back exactly.

use crate::input::{Input, Vocabulary};
use plain::{Size, Transcript, render};

#[rustfmt::skip]
pub const WORDS: Vocabulary = &[
    "\x1b[", "\x1b[A", "\x1b[2B", "\x1b[9C", "\x1b[D", "\x1b[5G", "\x1b[H", "\x1b[3;4H", "\x1b[J",
    "\x1b[2J", "\x1b[K", "\x1b[1K", "\x1b[2K", "\x1b[2P", "\x1b[3@", "\x1b[2X", "\x1b7", "\x1b8",
    "\x1bM", "\x1bk", "\x1b\\", "\x1b]0;", "\x1bP", "\x1b[?1049h", "\x1b[?1049l", "65535", "\r\n",
    "\r", " \r", "\t", "\x08", "日", "é", "\u{301}", "\u{9b}", "😀", "0123456789",
];

pub fn check(mut input: Input) {
    let size = Size { columns: input.below(24) as u16, rows: input.below(6) as u16 };
    let chunk = 1 + input.below(9);
    let bytes = input.bytes(WORDS);
    let shown = format!("{size:?} in chunks of {chunk}: {}", bytes.escape_ascii());
    let whole = render(&bytes, size);
    assert!(!whole.contains(['\x1b', '\r']), "{shown}");

    let (mut cut, mut streamed) = (Transcript::new(size, false), Transcript::new(size, false));
    for part in bytes.chunks(chunk) {
        cut.feed(part);
        streamed.feed(part);
        streamed.age();
    }
    cut.finish();
    assert_eq!(cut.take(), whole, "{shown}");
    streamed.finish();
    if !streamed.has_redrawn() {
        assert_eq!(streamed.take(), whole, "streamed: {shown}");
    }

    // Writing a line's text over itself, from any column on, changes nothing.
    let narrow: String = whole.chars().filter(|c| matches!(c, ' '..='~' | 'é')).collect();
    let kept = narrow.chars().count().saturating_sub(chunk * usize::from(size.columns));
    let tail: String = narrow.chars().skip(kept).flat_map(|c| ['?', '\x08', c]).collect();
    let back = "\x08".repeat(tail.chars().count() / 3);
    assert_eq!(render([&*narrow, &back, &tail].concat().as_bytes(), size), narrow, "{shown}");

    // Whatever came before, a reset and a line of text give that line.
    let after = render(&[&bytes[..], b"\x18\x1bcend\r\n"].concat(), size);
    assert!(after.ends_with("end\n"), "{shown}");

    let is_plain = |c: &char| !c.is_control() || matches!(c, '\n' | '\t');
    let plain: String = String::from_utf8_lossy(&bytes).chars().filter(is_plain).collect();
    assert_eq!(render(plain.replace('\n', "\r\n").as_bytes(), size), plain, "{shown}");
}
