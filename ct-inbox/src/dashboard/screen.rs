//! The person's terminal, taken over while the dashboard is on it and always given back as it was.

use super::keys::Keys;
use anyhow::{Context, Result};
use ratatui::backend::TermionBackend;
use ratatui::{Frame, Terminal};
use rustix::io::Errno;
use rustix::termios::{self, OptionalActions, Termios};
use std::io::{self, BufWriter, Stdout, Write};

/// The alternate screen, cleared, with pasted text marked as such.
const ENTER: &[u8] = b"\x1b[?1049h\x1b[2J\x1b[?2004h";
const LEAVE: &[u8] = b"\x1b[?2004l\x1b[0m\x1b[?25h\x1b[?1049l";

pub struct Screen {
    /// None while another program has the terminal.
    terminal: Option<Terminal<TermionBackend<BufWriter<Stdout>>>>,
    modes: Termios,
    pub keys: Keys,
}

impl Screen {
    pub fn take() -> Result<Screen> {
        let modes = termios::tcgetattr(io::stdin()).context("cannot take this terminal's keys")?;
        let mut screen = Screen { terminal: None, modes, keys: Keys::default() };
        screen.resume()?;
        Ok(screen)
    }

    /// Keys that were typed before are discarded.
    pub fn resume(&mut self) -> Result<()> {
        let mut raw = self.modes.clone();
        raw.make_raw();
        let backend = TermionBackend::new(BufWriter::with_capacity(64 << 10, io::stdout()));
        let terminal = self.terminal.insert(Terminal::new(backend)?);
        termios::tcsetattr(io::stdin(), OptionalActions::Flush, &raw)?;
        Ok(terminal.backend_mut().write_all(ENTER)?)
    }

    pub fn suspend(&mut self) {
        // A terminal that has hung up has nothing to restore.
        if let Some(mut terminal) = self.terminal.take() {
            let _ = terminal.show_cursor();
            let backend = terminal.backend_mut();
            let _ = backend.write_all(LEAVE).and_then(|()| Write::flush(backend));
            let _ = termios::tcsetattr(io::stdin(), OptionalActions::Flush, &self.modes);
        }
    }

    pub fn draw(&mut self, paint: impl FnOnce(&mut Frame)) -> Result<()> {
        self.terminal.as_mut().map(|terminal| terminal.draw(paint)).transpose()?;
        Ok(())
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        self.suspend();
    }
}

/// Call it when stdin is readable. None once the terminal is gone.
pub fn read_keys() -> Option<Vec<u8>> {
    let mut bytes = [0; 4096];
    match rustix::io::read(io::stdin(), &mut bytes) {
        Err(Errno::AGAIN | Errno::INTR) => Some(Vec::new()),
        read => read.ok().filter(|count| *count > 0).map(|count| bytes[..count].to_vec()),
    }
}
