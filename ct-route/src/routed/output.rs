//! A routed call's stdout. Of a failed call Claude Code keeps only the first 30,000 characters, and
//! the cause of a failure is at the end, so a long failure's middle is dropped here.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::os::fd::AsFd;

const HEAD: usize = 20_000;
const TAIL: usize = 8_000;

pub struct Output {
    stdout: File,
    head: usize,
    /// Everything past the head; none while the head has room.
    overflow: Option<Overflow>,
    overflowed: u64,
    tail: String,
}

enum Overflow {
    /// Stdout is a file, as in Claude Code, so text streams and can be taken back from this offset.
    Written {
        from: u64,
    },
    Spooled(File),
}

impl Output {
    pub fn new() -> io::Result<Output> {
        let stdout = io::stdout().as_fd().try_clone_to_owned()?.into();
        Ok(Output { stdout, head: 0, overflow: None, overflowed: 0, tail: String::new() })
    }

    pub fn print(&mut self, text: &str) -> io::Result<()> {
        let room =
            if self.overflow.is_some() { 0 } else { text.floor_char_boundary(HEAD - self.head) };
        let (head, rest) = text.split_at(room);
        self.stdout.write_all(head.as_bytes())?;
        self.head += head.len();
        if rest.is_empty() {
            return Ok(());
        }
        let overflow = match &mut self.overflow {
            Some(overflow) => overflow,
            None if self.stdout.metadata()?.is_file() => {
                self.overflow.insert(Overflow::Written { from: self.stdout.metadata()?.len() })
            }
            None => self.overflow.insert(Overflow::Spooled(tempfile::tempfile()?)),
        };
        self.overflowed += rest.len() as u64;
        self.tail.push_str(&rest[rest.ceil_char_boundary(rest.len().saturating_sub(TAIL))..]);
        self.tail.drain(..self.tail.ceil_char_boundary(self.tail.len().saturating_sub(TAIL)));
        match overflow {
            Overflow::Written { .. } => self.stdout.write_all(rest.as_bytes()),
            Overflow::Spooled(spool) => spool.write_all(rest.as_bytes()),
        }
    }

    /// Says whether anything was dropped.
    pub fn finish(mut self, failed: bool) -> io::Result<bool> {
        let dropped = self.overflowed - self.tail.len() as u64;
        let cut = failed && dropped > 0;
        match self.overflow {
            Some(Overflow::Written { from }) if cut => {
                self.stdout.set_len(from)?;
                self.stdout.seek(SeekFrom::Start(from))?;
            }
            Some(Overflow::Spooled(mut spool)) if !cut => {
                spool.rewind()?;
                io::copy(&mut spool, &mut self.stdout)?;
            }
            _ => {}
        }
        if cut {
            write!(self.stdout, "\n[… {dropped} bytes left out …]\n{}", self.tail)?;
        }
        Ok(cut)
    }
}
