//! The terminal in which the person watches: their keys, its size, and the lines around a command.

use anyhow::{Context, Result};
use base::log::OrLog;
use plain::Size;
use rustix::event::{PollFd, PollFlags};
use rustix::io::Errno;
use rustix::termios::{self, OptionalActions, QueueSelector, Termios};
use std::io::{self, IsTerminal, Stdin};
use std::time::Instant;

pub const CTRL_C: u8 = 0x03;

/// Plain text, a visible cursor, ordinary keys, and no mouse, focus or paste reports.
const RESET: &str = "\x1b[0m\x1b[?25h\x1b[?1l\x1b>\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1004l\
    \x1b[?1006l\x1b[?2004l";
const LEAVE_FULL_SCREEN: &str = "\x1b[?1049l";

/// The name of the terminal that this process may take keys from.
pub fn keyboard() -> Option<String> {
    let in_background =
        termios::tcgetpgrp(io::stdin()).is_ok_and(|front| front != rustix::process::getpgrp());
    let name = termios::ttyname(io::stdin(), Vec::new()).ok()?;
    (io::stdout().is_terminal() && !in_background).then(|| name.to_string_lossy().into_owned())
}

pub struct Console {
    stdin: Stdin,
    /// The terminal's own modes, if we take keys from it.
    modes: Option<Termios>,
    is_terminal: bool,
    colour: bool,
    at_line_start: bool,
    /// The command has sent escape sequences.
    reprogrammed: bool,
    /// It has switched to the alternate screen.
    full_screen: bool,
    /// The command's bytes since [`Console::take_shown`].
    shown: Vec<u8>,
    pub last_key: Option<Instant>,
}

impl Console {
    pub fn open(keys: bool) -> Result<Console> {
        let stdin = io::stdin();
        let modes = keys.then(|| termios::tcgetattr(&stdin)).transpose()?;
        if let Some(mut raw) = modes.clone() {
            raw.make_raw();
            termios::tcsetattr(&stdin, OptionalActions::Flush, &raw)
                .context("cannot take this terminal's keys; try `handoff-exec start`")?;
        }
        let is_terminal = io::stdout().is_terminal();
        let colour = is_terminal && std::env::var_os("NO_COLOR").is_none_or(|set| set.is_empty());
        let (at_line_start, reprogrammed, last_key) = (true, false, None);
        Ok(Console {
            stdin,
            modes,
            is_terminal,
            colour,
            at_line_start,
            reprogrammed,
            full_screen: false,
            shown: Vec::new(),
            last_key,
        })
    }

    pub fn greet(&mut self) {
        self.say(if self.takes_keys() {
            "handoff-exec: watching for commands that need you; Ctrl-C stops the watcher."
        } else {
            "handoff-exec: watching, not attended; only flows that need no keys are served."
        });
    }

    pub fn takes_keys(&self) -> bool {
        self.modes.is_some()
    }

    pub fn modes(&self) -> Option<&Termios> {
        self.modes.as_ref()
    }

    pub fn size(&self) -> Size {
        let size = termios::tcgetwinsize(io::stdout()).ok().filter(|size| size.ws_col > 0);
        size.map_or(windows::tty::ROOMY, |size| Size {
            columns: size.ws_col,
            rows: size.ws_row.max(1),
        })
    }

    pub fn poll_fd(&self) -> Option<PollFd<'_>> {
        self.takes_keys().then(|| PollFd::new(&self.stdin, PollFlags::IN))
    }

    /// What has been typed, without waiting. None once the terminal is gone.
    pub fn read_keys(&mut self) -> Option<Vec<u8>> {
        let mut fds: Vec<_> = self.poll_fd().into_iter().collect();
        base::time::poll_until(&mut fds, Some(Instant::now())).ok()?;
        if fds.iter().all(|fd| fd.revents().is_empty()) {
            return Some(Vec::new());
        }
        let mut keys = [0; 4096];
        let count = match rustix::io::read(&self.stdin, &mut keys) {
            Err(Errno::AGAIN | Errno::INTR) => return Some(Vec::new()),
            read => read.ok().filter(|count| *count > 0)?,
        };
        self.last_key = Some(Instant::now());
        Some(keys[..count].to_vec())
    }

    pub fn discard_keys(&self) {
        if self.takes_keys() {
            termios::tcflush(&self.stdin, QueueSelector::IFlush).or_log("discard early keys");
        }
    }

    /// Gives the terminal its modes back. Keys typed until now are dropped, and later ones are the
    /// shell's.
    pub fn release_keyboard(&mut self) {
        if let Some(modes) = self.modes.take() {
            let _ = termios::tcsetattr(&self.stdin, OptionalActions::Flush, &modes);
        }
    }

    /// A command's own bytes.
    pub fn show(&mut self, bytes: &[u8]) {
        if bytes.contains(&0x1b) {
            self.reprogrammed = true;
            let switch = bytes.windows(8).rfind(|code| code.starts_with(b"\x1b[?1049"));
            self.full_screen = switch.map_or(self.full_screen, |code| code.ends_with(b"h"));
        }
        self.at_line_start = bytes.last().map_or(self.at_line_start, |last| *last == b'\n');
        write(bytes);
        self.shown.extend(bytes);
    }

    pub fn take_shown(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.shown)
    }

    /// Undoes what a command that was cut short left switched on.
    pub fn reset(&mut self) {
        let full_screen = std::mem::take(&mut self.full_screen);
        if std::mem::take(&mut self.reprogrammed) && self.is_terminal {
            write([if full_screen { LEAVE_FULL_SCREEN } else { "" }, RESET].concat().as_bytes());
        }
    }

    pub fn ring(&self) {
        write(b"\x07");
    }

    /// A line of our own. The text cannot move the cursor.
    pub fn say(&mut self, text: &str) {
        let end = if self.takes_keys() { "\r\n" } else { "\n" };
        let text = base::text::harmless(text).replace('\n', end);
        let start = if std::mem::replace(&mut self.at_line_start, true) { "" } else { end };
        let (bold, plain) = if self.colour { ("\x1b[1m", "\x1b[0m") } else { ("", "") };
        write([start, bold, &text, plain, end].concat().as_bytes());
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        self.release_keyboard();
    }
}

/// A terminal that has gone shows itself by a hang-up, so errors are dropped here.
fn write(mut bytes: &[u8]) {
    let stdout = io::stdout();
    while !bytes.is_empty() {
        match rustix::io::write(&stdout, bytes) {
            Ok(count) => bytes = &bytes[count..],
            Err(Errno::AGAIN | Errno::INTR) => {
                let _ = base::time::poll_until(&mut [PollFd::new(&stdout, PollFlags::OUT)], None);
            }
            Err(_) => return,
        }
    }
}
