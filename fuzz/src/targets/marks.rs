//! The recorder finds the same marks however a pane's bytes are cut, and loses no other byte.

use crate::input::{Input, Vocabulary};
use ct_recorder::scan::{Mark, Piece, Scanner};

const OPENING: &str = "\x1b]7717;nonce;";
#[rustfmt::skip]
pub const WORDS: Vocabulary = &[
    OPENING, "\x1b]7717;other;", "\x07", "\x1b[", "\x1b[?", "1049", "47", "H;1;zsh", "S;1;0",
    "E;1;300;0", "N;1;cd", "X;0;1", "C;1", "4294967295", "日", "0000000000000000000000000000000000",
];

pub fn check(mut input: Input) {
    let chunk = 1 + input.below(120);
    let bytes = [input.bytes(WORDS), format!("{OPENING}X;0;7\x07").into()].concat();
    let shown = bytes.escape_ascii();
    let (output, events) = scan(&bytes, usize::MAX);
    let last = (output.len(), Piece::Mark(Mark::Exit { code: 7 }));
    assert_eq!(events.last(), Some(&last), "output hides the mark after it: {shown}");
    let before = &bytes[..bytes.len() - OPENING.len() - "X;0;7\x07".len()];
    if !before.windows(OPENING.len()).any(|window| window == OPENING.as_bytes()) {
        assert_eq!(output, before, "{shown}");
    }
    assert_eq!(scan(&bytes, chunk), (output, events), "in chunks of {chunk}: {shown}");
}

/// The output, and every other piece with its place in the output.
pub fn scan(bytes: &[u8], chunk: usize) -> (Vec<u8>, Vec<(usize, Piece<'static>)>) {
    let (mut scanner, mut output, mut events) = (Scanner::new("nonce"), Vec::new(), Vec::new());
    for part in bytes.chunks(chunk) {
        scanner.scan(part, |piece| {
            let event = match piece {
                Piece::Output(bytes) => return output.extend(bytes),
                Piece::Mark(mark) => Piece::Mark(mark),
                Piece::AlternateScreen(on) => Piece::AlternateScreen(on),
                Piece::ApplicationArrows(on) => Piece::ApplicationArrows(on),
            };
            events.push((output.len(), event));
        });
    }
    (output, events)
}
