//! A stream of terminal bytes in, text out. Any chunking gives the same text.

use crate::escapes::Terminal;
use crate::framing::Framing;
use crate::page::Size;

pub struct Transcript {
    framing: Framing,
    parser: vte::Parser,
    terminal: Terminal,
    /// Between calls, at most the start of a character.
    unparsed: Vec<u8>,
}

/// The length of `bytes` without a UTF-8 character that is cut off at the end.
pub fn whole_characters(bytes: &[u8]) -> usize {
    let mut last = bytes.iter().rev().take(3).enumerate();
    match last.find(|(_, byte)| byte.leading_ones() != 1) {
        Some((after, lead)) if after + 1 < lead.leading_ones() as usize => bytes.len() - after - 1,
        _ => bytes.len(),
    }
}

/// The final text of `bytes`.
pub fn render(bytes: &[u8], size: Size) -> String {
    let mut transcript = Transcript::new(size, false);
    transcript.feed(bytes);
    transcript.finish();
    transcript.take()
}

impl Transcript {
    /// `alternate`: the bytes begin while a full-screen program has the terminal.
    pub fn new(size: Size, alternate: bool) -> Transcript {
        let terminal = Terminal::new(size, alternate);
        Transcript {
            framing: Framing::default(),
            parser: vte::Parser::default(),
            terminal,
            unparsed: Vec::new(),
        }
    }

    pub fn feed(&mut self, bytes: &[u8]) {
        self.framing.feed(bytes, &mut self.unparsed);
        self.parse();
    }

    fn parse(&mut self) {
        // vte 0.15 can drop the byte after a character that is split between two calls.
        let whole = whole_characters(&self.unparsed);
        self.parser.advance(&mut self.terminal, &self.unparsed[..whole]);
        self.unparsed.drain(..whole);
    }

    /// The text delivered since the last call: lines out of the cursor's reach, and what `age`,
    /// `release_lines` or `finish` let go. A delivered line that is later redrawn comes again.
    pub fn take(&mut self) -> String {
        std::mem::take(&mut self.terminal.page.out)
    }

    /// Delivers the lines that were already complete at the last call.
    pub fn age(&mut self) {
        self.terminal.page.age();
    }

    pub fn release_lines(&mut self) {
        self.terminal.page.release_lines();
    }

    pub fn finish(&mut self) {
        self.framing.abandon(&mut self.unparsed);
        self.parse();
        if !std::mem::take(&mut self.unparsed).is_empty() {
            vte::Perform::print(&mut self.terminal, char::REPLACEMENT_CHARACTER);
        }
        self.terminal.page.finish();
    }

    /// Whether any complete line is waiting to be delivered.
    pub fn holds_lines(&self) -> bool {
        self.terminal.page.holds_lines()
    }

    /// The text that is not delivered yet, as it stands.
    pub fn held(&self) -> String {
        self.terminal.page.held()
    }

    /// Whether the cursor has ever moved up.
    pub fn has_redrawn(&self) -> bool {
        self.terminal.page.redrawn
    }

    /// Whether tmux's history would tell another story: it keeps each cleared frame, and loses what
    /// follows an unfinished control string.
    pub fn differs_from_tmux(&self) -> bool {
        self.framing.has_abandoned_string || self.terminal.page.has_dropped_frame
    }

    pub fn is_alternate(&self) -> bool {
        self.terminal.is_alternate()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    const SIZE: Size = Size { columns: 20, rows: 5 };

    fn text(bytes: &str) -> String {
        render(bytes.replace('\n', "\r\n").as_bytes(), SIZE)
    }

    #[test]
    fn redrawn_output_gives_its_final_text() {
        let wide = "x".repeat(30);
        for (bytes, wanted) in [
            ("\x1b[1;31mred\x1b[m\n", "red\n"),
            ("10%\r100%\n", "100%\n"),
            ("abcdef\rXY", "XYcdef"),
            ("working\r\x1b[Kok\n", "ok\n"),
            ("working\x1b[2K\x1b[1Gok", "ok"),
            ("dos\r\n", "dos\n"),
            ("N\x08NA\x08A _\x08u", "NA u"),
            ("a 0\nb 0\n\x1b[2Aa 1\nb 1\n", "a 1\nb 1\n"),
            ("a\nb\nc\n\x1b[2A\x1b[Jz\n", "a\nz\n"),
            ("a\nb\n\x1b[A\x1b[2K\x1b[A\x1b[2Kz\n", "z\n"),
            ("a\nb\n\x1b[2Az\x1b[2B\r", "z\nb\n"),
            ("日本語\rab", "ab本語"),
            ("日本語\ra", "a 本語"),
            ("a\tb\rxy", "xy      b"),
            ("e\u{301}z\ra", "az"),
            ("\x1b]0;title\x07\x1bkname\x1b\\a", "a"),
            ("a\n\x1b[?1049h\x1b[Hfull\n\x1b[?1049lb\n", "a\nb\n"),
            ("a\n\x1b7\x1b[5;1HProgress\x1b8b\n", "a\nb\n"),
            ("a\n\x1b[H\x1b[2Jb\n", "a\nb\n"),
            ("a\n\x1b[H\x1b[Jb\n", "a\nb\n"),
            ("\x1b[2J\x1b[H1\n\x1b[H2\n", "2\n"),
            ("abc\x08\x08\x1b[P", "ac"),
            (&format!("{wide}\r\x1b[Kok"), "ok"),
            (&format!("keep\n{wide}\n\x1b[2A\x1b[Jok"), "keep\nok"),
            (&format!("keep\n{wide}\x1b[2K\x1b[A\x1b[2K\x1b[Gok"), "keep\nok"),
            (&format!("{wide}\x1b[2Kok"), &format!("{:10}ok", "")),
            (&format!("{wide}\x08\x08\x08\x1b[1K"), &format!("{}{:8}xx", &wide[..20], "")),
            (&format!("{wide}\x1b7\r\x1b[K\x1b8ok"), &format!("{:10}ok", "")),
            (&format!("a{}bc\x08z", "\0".repeat(300)), &format!("a{}bz", "\0".repeat(256))),
            (&"a\x08b".repeat(200), &"b".repeat(200)),
            (&format!("{} \rnext", &wide[..20]), &format!("{}next", &wide[..20])),
        ] {
            assert_eq!(text(bytes), wanted, "{bytes:?}");
        }
    }

    #[test]
    fn an_unfinished_sequence_swallows_nothing() {
        for introducer in ["", "P", "]", "X", "^", "_", "k", "["] {
            assert_eq!(text(&format!("x\x1b{introducer}\n1\n2\n")), "x\n1\n2\n", "{introducer}");
        }
        for (bytes, wanted) in [
            ("a\x1b]b\n1\n\x07", "ab\n1\n"),
            ("a\x1bPb", "ab"),
            ("a\x1b_b\x1b[1mc", "abc"),
            ("a\x1b[1é", "a1é"),
            ("a\x1b\0Pb\n", "a\0Pb\n"),
        ] {
            assert_eq!(text(bytes), wanted, "{bytes:?}");
        }
    }

    #[test]
    fn a_whole_control_string_is_no_text() {
        let wrapped = format!("\x1b]52;c;{0}\n{0}\nQQ==\n\x07", "Q".repeat(76));
        for string in ["\x1b]8;;http://é\x1b\\", "\x1bPtmux;\x1b\x1b]0;t\x07\x1b\\", &wrapped] {
            assert_eq!(text(&format!("a{string}b")), "ab", "{string:?}");
        }
    }

    #[test]
    fn a_loop_that_clears_the_screen_gives_its_last_frame() {
        // As node's `console.clear()`, `clear` and `tsc --watch` do it.
        for clear in ["\x1b[1;1H\x1b[0J", "\x1b[H\x1b[2J\x1b[3J", "\x1b[2J\x1b[H", "\x1bc"] {
            let frames: String = (1..4).map(|n| format!("{clear}frame {n}\nof 3\n")).collect();
            assert_eq!(text(&format!("start\n{frames}")), "start\nframe 3\nof 3\n", "{clear:?}");
            assert_eq!(text(&format!("{frames}{clear}")), "frame 3\nof 3\n", "{clear:?}");
            let by_hand = format!("{clear}one\n\x1b[?2004h$ clear\n\x1b[?2004l{clear}two\n");
            assert_eq!(text(&by_hand), "one\n$ clear\ntwo\n", "{clear:?}");
        }
    }

    #[test]
    fn a_line_streams_on_the_second_age_and_again_only_if_redrawn() {
        let mut transcript = Transcript::new(SIZE, false);
        transcript.feed(b"same\r\nold\r\n");
        transcript.age();
        assert_eq!(transcript.take(), "");
        transcript.age();
        assert_eq!(transcript.take(), "same\nold\n");
        transcript.feed(b"\x1b[2Asame\r\nnew\r\n");
        transcript.finish();
        assert_eq!(transcript.take(), "new\n");
    }

    #[test]
    fn a_jump_into_a_wrapped_line_above_is_a_redraw() {
        let mut transcript = Transcript::new(SIZE, false);
        transcript.feed(format!("\x1b[2J{}\r\n\x1b[2;1H", "x".repeat(30)).as_bytes());
        assert!(transcript.has_redrawn());
    }

    #[test]
    fn an_endless_line_is_not_held() {
        let mut transcript = Transcript::new(SIZE, false);
        transcript.feed(&vec![b'x'; 1 << 20]);
        assert!(transcript.held().len() < 300_000);
        transcript.finish();
        assert_eq!(transcript.take().len(), 1 << 20);
    }

    const PIECES: &str = "(\x1b\\[[0-9]{0,2}(;[0-9])?[A-HJKPX@su]|\x1b[78McP\\]\\\\]?|[a\x07 日\u{301}\t\r\n\x08]|x{19})*";

    proptest! {
        #![proptest_config(testkit::seeded())]

        #[test]
        fn plain_text_comes_back_exactly(plain in "[a-z 日é\u{301}\t\n\0]{0,300}") {
            prop_assert_eq!(text(&plain), plain);
        }

        #[test]
        fn any_chunking_gives_the_same_text(bytes in PIECES, chunk in 1..9usize) {
            let mut transcript = Transcript::new(SIZE, false);
            bytes.as_bytes().chunks(chunk).for_each(|piece| transcript.feed(piece));
            transcript.finish();
            prop_assert_eq!(transcript.take(), render(bytes.as_bytes(), SIZE));
        }

        #[test]
        fn no_escape_survives_any_bytes(bytes: Vec<u8>) {
            prop_assert!(!render(&bytes, SIZE).contains(['\x1b', '\r']));
        }
    }
}
