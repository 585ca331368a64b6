//! Takes the shell's marks out of a pane's bytes, and notes the modes that programs switch.

use windows::protocol::RunId;
use windows::shell::Dialect;

/// No mark or mode switch is longer.
const LONGEST: usize = 96;

/// `run` is 0 for a command of the person's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mark {
    /// Our start-up script runs, so the hooks will follow the dotfiles.
    Boot,
    Hello {
        pid: i32,
        dialect: Dialect,
    },
    /// This shell cannot take the hooks.
    Unsupported,
    /// A typed reader waits for its script.
    Reader {
        run: RunId,
    },
    Evaluated {
        run: RunId,
    },
    Declined {
        run: RunId,
        why: Decline,
    },
    Start {
        run: RunId,
        has_jobs: bool,
    },
    /// What follows is the shell's, not the command's.
    Cut {
        run: RunId,
    },
    End {
        run: RunId,
        code: u8,
        keeps_typed: bool,
    },
    Exit {
        code: u8,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decline {
    Typing,
    Directory,
    /// The shell goes to the directory first, and wants the command again at its next prompt.
    Moving,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    Output(&'a [u8]),
    Mark(Mark),
    AlternateScreen(bool),
    ApplicationArrows(bool),
}

pub struct Scanner {
    opening: Vec<u8>,
    /// The start of a sequence or character whose end has not come. Holding it back means that a
    /// reader can begin wherever the log once ended.
    unfinished: Vec<u8>,
}

enum Sequence<'a> {
    Unfinished,
    Mark(usize, Option<Mark>),
    /// The list of modes, and whether they are switched on.
    Modes(usize, &'a [u8], bool),
    Other,
}

impl Scanner {
    pub fn new(nonce: &str) -> Scanner {
        Scanner { opening: format!("\x1b]7717;{nonce};").into_bytes(), unfinished: Vec::new() }
    }

    pub fn scan(&mut self, chunk: &[u8], mut found: impl FnMut(Piece)) {
        let joined;
        let bytes = if self.unfinished.is_empty() {
            chunk
        } else {
            joined = [&self.unfinished, chunk].concat();
            &joined
        };
        let (mut from, mut end) = (0, plain::whole_characters(bytes));
        let mut emit = |output: &[u8], then: Option<Piece>| {
            if !output.is_empty() {
                found(Piece::Output(output));
            }
            then.map(&mut found);
        };
        for at in memchr::memchr_iter(0x1b, bytes) {
            match self.classify(&bytes[at..bytes.len().min(at + LONGEST)]) {
                Sequence::Unfinished if bytes.len() - at < LONGEST => {
                    end = at;
                    break;
                }
                Sequence::Mark(length, mark) => {
                    emit(&bytes[from..at], mark.map(Piece::Mark));
                    from = at + length;
                }
                Sequence::Modes(length, modes, on) => {
                    for mode in modes.split(|&byte| byte == b';').filter_map(|it| switch(it, on)) {
                        emit(&bytes[from..at + length], Some(mode));
                        from = at + length;
                    }
                }
                Sequence::Unfinished | Sequence::Other => {}
            }
        }
        emit(&bytes[from..end], None);
        self.unfinished = bytes[end..].to_vec();
    }

    fn classify<'a>(&self, bytes: &'a [u8]) -> Sequence<'a> {
        if let Some(rest) = bytes.strip_prefix(b"\x1b[") {
            let Some(last) = rest.iter().position(|byte| !matches!(byte, b' '..=b'?')) else {
                return Sequence::Unfinished;
            };
            let (Some(modes), b'h' | b'l') = (rest[..last].strip_prefix(b"?"), rest[last]) else {
                return Sequence::Other;
            };
            return Sequence::Modes(last + 3, modes, rest[last] == b'h');
        }
        match bytes.strip_prefix(self.opening.as_slice()) {
            None if self.opening.starts_with(bytes) => Sequence::Unfinished,
            None => Sequence::Other,
            Some(rest) => match rest.iter().position(|byte| !byte.is_ascii_graphic()) {
                None => Sequence::Unfinished,
                Some(last) if rest[last] == 0x07 => {
                    Sequence::Mark(self.opening.len() + last + 1, parse(&rest[..last]))
                }
                Some(_) => Sequence::Other,
            },
        }
    }
}

fn switch(mode: &[u8], on: bool) -> Option<Piece<'static>> {
    match mode {
        b"1" => Some(Piece::ApplicationArrows(on)),
        b"47" | b"1047" | b"1049" => Some(Piece::AlternateScreen(on)),
        _ => None,
    }
}

fn parse(body: &[u8]) -> Option<Mark> {
    let fields: Vec<_> = std::str::from_utf8(body).ok()?.split(';').collect();
    // ksh reports a signal as 256 plus its number.
    let code = |text: &str| {
        text.parse::<u32>()
            .ok()
            .map(|code| if code > 256 { code.wrapping_add(128) } else { code } as u8)
    };
    Some(match fields[..] {
        ["B"] => Mark::Boot,
        ["H", pid, shell] => Mark::Hello { pid: pid.parse().ok()?, dialect: Dialect::of(shell)? },
        ["U"] => Mark::Unsupported,
        ["R", run] => Mark::Reader { run: run.parse().ok()? },
        ["V", run] => Mark::Evaluated { run: run.parse().ok()? },
        ["N", run, "cd"] => Mark::Declined { run: run.parse().ok()?, why: Decline::Directory },
        ["N", run, "moving"] => Mark::Declined { run: run.parse().ok()?, why: Decline::Moving },
        ["N", run, _] => Mark::Declined { run: run.parse().ok()?, why: Decline::Typing },
        ["S", run, jobs] => Mark::Start { run: run.parse().ok()?, has_jobs: jobs != "0" },
        ["C", run] => Mark::Cut { run: run.parse().ok()? },
        ["E", run, status, typed] => {
            Mark::End { run: run.parse().ok()?, code: code(status)?, keeps_typed: typed != "0" }
        }
        ["X", _, status] => Mark::Exit { code: code(status)? },
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    /// The output, and everything else with its place in the output.
    fn scan(bytes: &[u8], chunk: usize) -> (Vec<u8>, Vec<String>) {
        let (mut scanner, mut output, mut rest) = (Scanner::new("n"), Vec::new(), Vec::new());
        for piece in bytes.chunks(chunk).chain([&b"\n"[..]]) {
            scanner.scan(piece, |piece| match piece {
                Piece::Output(bytes) => output.extend(bytes),
                other => rest.push(format!("{} {other:?}", output.len())),
            });
        }
        (output, rest)
    }

    #[test]
    fn any_status_becomes_a_byte() {
        for (status, code) in [("255", 255), ("256", 0), ("265", 137), ("4294967295", 127)] {
            assert_eq!(parse(format!("X;0;{status}").as_bytes()), Some(Mark::Exit { code }));
        }
    }

    #[test]
    fn one_sequence_may_switch_two_modes() {
        let (_, modes) = scan(b"\x1b[?1;25;1049h", 99);
        assert_eq!(modes, ["13 ApplicationArrows(true)", "13 AlternateScreen(true)"]);
    }

    #[test]
    fn only_marks_with_the_nonce_count() {
        let (output, rest) = scan(b"a\x1b]7717;n;E;7;258;0\x07b\x1b]7717;m;U\x07\x1b[?1049h", 99);
        assert_eq!(output, b"ab\x1b]7717;m;U\x07\x1b[?1049h\n");
        assert_eq!(
            rest,
            ["1 Mark(End { run: 7, code: 130, keeps_typed: false })", "21 AlternateScreen(true)"]
        );
    }

    proptest! {
        #![proptest_config(testkit::seeded())]

        #[test]
        fn any_chunking_gives_the_same_pieces(
            text in "(\x1b\\]7717;[nm];([BUSEC](;[0-9]{1,3}){0,3})?\x07?|\x1b\\[\\??(1|1049)?[hlm]?|[a日\x1b\n]|1{50})*",
            chunk in 1..20usize,
        ) {
            prop_assert_eq!(scan(text.as_bytes(), chunk), scan(text.as_bytes(), usize::MAX));
        }

        #[test]
        fn bytes_without_marks_pass_unchanged(bytes: Vec<u8>, chunk in 1..20usize) {
            prop_assert_eq!(scan(&bytes, chunk).0, [&bytes[..], b"\n"].concat());
        }
    }
}
