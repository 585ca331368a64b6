//! Decides where each escape sequence ends, so that one which never does hides no text.
//!
//! A terminal waits for ever for the end of a control string (a title, a link, an image), and drops
//! what comes meanwhile. Here, what was held is text after all once it cannot be such a string.

const ESC: u8 = 0x1b;
const BELL: u8 = 0x07;
/// Room for an inline image.
const LONGEST: usize = 4 << 20;
/// `base64` wraps its lines at 76 characters, and `openssl` at 64.
const WRAPPED: usize = 64;

/// Passes on text and whole escape sequences, and drops whole control strings.
#[derive(Default)]
pub struct Framing {
    state: State,
    /// What has come since the sequence's introducer.
    held: Vec<u8>,
    pub has_abandoned_string: bool,
}

#[derive(Clone, Copy, Default)]
enum State {
    #[default]
    Text,
    /// After `ESC` and any intermediate bytes.
    Escape,
    /// After `ESC [`.
    Control,
    /// After `ESC` and this one of `]PX^_k`. The last names a window under screen and tmux.
    String(u8),
    /// In such a string, after an `ESC`.
    StringEscape(u8),
}

impl Framing {
    pub fn feed(&mut self, mut bytes: &[u8], out: &mut Vec<u8>) {
        while let Some((&byte, rest)) = bytes.split_first() {
            if let (State::Text, false) = (self.state, byte == ESC) {
                let (text, rest) =
                    bytes.split_at(memchr::memchr(ESC, bytes).unwrap_or(bytes.len()));
                out.extend_from_slice(text);
                bytes = rest;
            } else if self.take(byte, out) {
                bytes = rest;
            }
        }
    }

    /// Gives up on the sequence in hand: all but its introducer is text.
    pub fn abandon(&mut self, out: &mut Vec<u8>) {
        self.has_abandoned_string |=
            matches!(self.state, State::String(_) | State::StringEscape(_));
        out.append(&mut self.held);
        self.state = State::Text;
    }

    /// False if the byte is no part of the sequence, and must be read again.
    fn take(&mut self, byte: u8, out: &mut Vec<u8>) -> bool {
        let has_room = self.held.len() < LONGEST;
        match (self.state, byte) {
            (State::Text, _) => self.state = State::Escape,
            (State::Escape, b'[') if self.held.is_empty() => self.state = State::Control,
            (State::Escape, b']' | b'P' | b'X' | b'^' | b'_' | b'k') if self.held.is_empty() => {
                self.state = State::String(byte);
            }
            (State::Escape, 0x20..=0x2f) | (State::Control, 0x20..=0x3f) if has_room => {
                self.held.push(byte);
            }
            (State::Escape, 0x30..=0x7e) => self.pass_on(b"\x1b", byte, out),
            (State::Control, 0x40..=0x7e) => self.pass_on(b"\x1b[", byte, out),
            (State::String(b']' | b'k'), BELL) | (State::StringEscape(_), b'\\') => {
                self.held.clear();
                self.state = State::Text;
            }
            (State::String(kind), ESC) => self.state = State::StringEscape(kind),
            (State::String(_), _) if has_room && self.may_go_on_with(byte) => self.held.push(byte),
            // A sequence that is wrapped for tmux to pass on has each `ESC` doubled.
            (State::StringEscape(b'P'), ESC) if self.held.starts_with(b"tmux;") => {
                self.state = State::String(b'P');
            }
            (State::StringEscape(_), _) => {
                self.abandon(out);
                self.state = State::Escape;
                return false;
            }
            _ => {
                self.abandon(out);
                return false;
            }
        }
        true
    }

    fn pass_on(&mut self, introducer: &[u8], last: u8, out: &mut Vec<u8>) {
        out.extend_from_slice(introducer);
        out.append(&mut self.held);
        out.push(last);
        self.state = State::Text;
    }

    /// A string has no line ends, unless it carries wrapped data, whose last line may be short.
    fn may_go_on_with(&self, byte: u8) -> bool {
        let is_data = |line: &[u8]| {
            let line = line.trim_ascii_end();
            line.len() >= WRAPPED && line.iter().all(u8::is_ascii_graphic)
        };
        match byte {
            b'\n' => self.held.rsplit(|byte| *byte == b'\n').take(2).any(is_data),
            // CAN and SUB cancel a sequence.
            _ => !matches!(byte, 0x18 | 0x1a),
        }
    }
}
