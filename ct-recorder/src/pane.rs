//! The recorder's view of its pane: what it has printed, its modes, and the way to type into it.

use super::log::Log;
use super::runs::Position;
use base::process;
use base::process::Facts;
use std::collections::VecDeque;
use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};
use tmux::PaneId;
use unicode_width::UnicodeWidthStr;
use windows::tty::Tty;
use windows::waiting::{self, Prompt};

/// Enough for a prompt or a menu, with its colours.
const TAIL: u64 = 16 << 10;
const SWITCHES_KEPT: usize = 4096;

pub struct Pane {
    pub id: PaneId,
    /// The process that tmux started in it.
    pub pid: i32,
    /// The first process on `tty`: the same one, or the shell inside a wrapper such as `script`.
    pub leader: i32,
    pub tty_path: PathBuf,
    pub tty: Tty,
    pub log: Log,
    pub alternate: bool,
    /// Where in the log the screen last changed, and whether to the alternate one.
    pub switches: VecDeque<Position>,
    pub application_arrows: bool,
    pub last_output: Instant,
}

impl Pane {
    pub fn position(&self) -> Position {
        Position { offset: self.log.end(), alternate: self.alternate }
    }

    /// The point that lies this many bytes back, or the oldest that is kept.
    pub fn position_before(&self, bytes: u64) -> Position {
        let offset = self.log.end().saturating_sub(bytes).max(self.log.oldest());
        let last = self.switches.iter().rfind(|switch| switch.offset <= offset);
        Position { offset, alternate: last.is_some_and(|switch| switch.alternate) }
    }

    pub fn switch_screen(&mut self, alternate: bool) {
        self.alternate = alternate;
        if self.switches.len() == SWITCHES_KEPT {
            self.switches.pop_front();
        }
        self.switches.push_back(self.position());
    }

    /// From now on the window is judged by the terminal of a shell inside a wrapper.
    pub fn enter(&mut self, shell: i32, tty_path: PathBuf) -> bool {
        let Ok(tty) = Tty::open(&tty_path) else { return false };
        (self.leader, self.tty, self.tty_path) = (shell, tty, tty_path);
        true
    }

    pub fn quiet_for(&self) -> Duration {
        self.last_output.elapsed()
    }

    /// Our stdout is the pane's keyboard, also while the person scrolls.
    pub fn type_bytes(&self, bytes: &[u8]) {
        let mut keyboard = std::io::stdout().lock();
        // If tmux has let go of us, the next read says so.
        let _ = keyboard.write_all(bytes).and_then(|()| keyboard.flush());
    }

    /// A full-screen program that was killed has not done this itself. Says whether it was needed.
    pub fn leave_alternate_screen(&mut self) -> bool {
        if self.alternate {
            self.tty.show(b"\x1b[?1049l");
        }
        std::mem::take(&mut self.alternate)
    }

    /// The last of the text printed since `offset`.
    pub fn text_since(&self, offset: u64) -> String {
        let size = plain::Size { columns: self.tty.true_columns(), ..self.tty.size() };
        plain::render(&self.tail_since(offset), size)
    }

    pub fn tail_since(&self, offset: u64) -> Vec<u8> {
        self.log.read(offset.max(self.log.end().saturating_sub(TAIL)), self.log.end())
    }

    /// The screen rows of the lines that were completed since `offset`.
    pub fn rows_since(&self, offset: u64) -> usize {
        let lines = self.text_since(offset).matches('\n').count();
        let rows = |line: &str| line.width().div_ceil(self.tty.true_columns().into()).max(1);
        self.text_since(0).rsplit('\n').skip(1).take(lines).map(rows).sum()
    }

    pub fn cursor_line(&self) -> String {
        self.text_since(0).rsplit('\n').next().unwrap_or_default().to_owned()
    }

    /// The leader of the job that has the terminal.
    pub fn foreground(&self) -> Option<Facts> {
        let own = process::inspect(self.leader)?;
        Some(process::inspect(own.foreground).unwrap_or(Facts {
            group: own.foreground,
            name: "a pipeline".to_owned(),
            ..own
        }))
    }

    /// The prompt at which the foreground job waits, judging by what it printed since `offset`.
    pub fn prompt_since(&self, offset: u64) -> Option<Prompt> {
        let tail = if self.alternate {
            String::from_utf8_lossy(&self.tail_since(offset)).into_owned()
        } else {
            self.text_since(offset)
        };
        waiting::assess(
            windows::activity::of_job(self.leader, &self.tty_path).after_quiet(self.quiet_for()),
            self.tty.modes(),
            self.alternate,
            &tail,
        )
    }
}
