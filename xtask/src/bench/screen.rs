//! A terminal that is read with no tmux in between.

use anyhow::{Result, ensure};
use pty_process::blocking::Pty;
use std::io::{Read, Write};
use std::process::{Child, Command};

pub struct Screen(Pty);

impl Screen {
    /// The program ends when the terminal is dropped.
    pub fn open(command: Command) -> Result<Screen> {
        Ok(Screen::with(command)?.0)
    }

    pub fn with(command: Command) -> Result<(Screen, Child)> {
        let (master, device) = pty_process::blocking::open()?;
        master.resize(pty_process::Size::new(500, 120))?;
        Ok((Screen(master), pty_process::blocking::Command::from(command).spawn(device)?))
    }

    pub fn read_until(&mut self, wanted: &str) -> Result<()> {
        let (mut seen, mut buffer) = (Vec::<u8>::new(), [0; 4096]);
        while !seen.windows(wanted.len()).any(|found| found == wanted.as_bytes()) {
            seen.drain(..seen.len().saturating_sub(wanted.len()));
            let count = self.0.read(&mut buffer)?;
            ensure!(count > 0, "the terminal closed before it showed {wanted:?}");
            seen.extend(&buffer[..count]);
        }
        Ok(())
    }

    pub fn press(&mut self, keys: &str) -> Result<()> {
        Ok(self.0.write_all(keys.as_bytes())?)
    }
}
