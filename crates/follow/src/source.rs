//! One open file, whatever its name becomes, and the place reached in it.

use crate::lines::{BOM, Lines, REMEMBERED};
use rustix::buffer::spare_capacity;
use rustix::fs::{Mode, OFlags};
use serde::{Deserialize, Serialize};
use std::fs::{File, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;
use std::time::SystemTime;

const BLOCK: u64 = 32 << 10;

/// A place in a file, with enough to know the file again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    pub(crate) inode: u64,
    pub(crate) offset: u64,
    lines: Option<u64>,
    /// The CRC-32 of the bytes just before `offset`.
    checksum: u32,
}

pub(crate) enum Read {
    Line,
    End,
    /// What was read before is no longer in the file.
    Rewritten,
}

pub(crate) struct Source {
    file: File,
    identity: (u64, u64),
    /// Where the file system keeps it.
    pub born: Option<SystemTime>,
    pub lines: Lines,
}

impl Source {
    /// Opens a file at its start; `None` if there is none.
    pub fn open(path: &Path) -> io::Result<Option<Source>> {
        // Opening a FIFO would block before it could be refused.
        let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let file = match rustix::fs::open(path, flags, Mode::empty()) {
            Err(rustix::io::Errno::NOENT) => return Ok(None),
            opened => File::from(opened?),
        };
        let found = file.metadata()?;
        if !found.is_file() {
            return Err(io::Error::other("it is not a regular file; name one"));
        }
        let (identity, born) = ((found.dev(), found.ino()), found.created().ok());
        Ok(Some(Source { file, identity, born, lines: Lines::default() }))
    }

    pub fn is(&self, file: &Metadata) -> bool {
        self.identity == (file.dev(), file.ino())
    }

    pub fn is_deleted(&self) -> bool {
        self.file.metadata().is_ok_and(|found| found.nlink() == 0)
    }

    pub fn ends_in_newline(&self) -> bool {
        let length = self.file.metadata().map_or(0, |found| found.len());
        read_range(&self.file, length.saturating_sub(1), length).is_ok_and(|last| last == b"\n")
    }

    pub fn is_copy_of(&self, other: &Source) -> bool {
        let length = self.file.metadata().map_or(0, |found| found.len()).min(BLOCK);
        read_range(&self.file, 0, length).ok() == read_range(&other.file, 0, length).ok()
    }

    pub fn position(&self) -> Position {
        Position {
            inode: self.identity.1,
            offset: self.lines.offset(),
            lines: self.lines.taken(),
            checksum: crc32fast::hash(self.lines.last_taken()),
        }
    }

    /// Goes to `position` if the file has the same bytes before it.
    pub fn resume(&mut self, position: &Position) -> io::Result<bool> {
        let before = before(&self.file, position.offset)?;
        let Some(before) = before.filter(|bytes| crc32fast::hash(bytes) == position.checksum)
        else {
            return Ok(false);
        };
        self.lines = Lines::after(before, position.offset, position.lines);
        Ok(true)
    }

    /// Goes to the last `count` whole lines. An unfinished one counts if `with_unfinished`.
    pub fn go_to_last(&mut self, count: u64, with_unfinished: bool) -> io::Result<()> {
        let offset = match self.start_of_last(count, with_unfinished) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => 0,
            offset => offset?,
        };
        if let Some(before) = before(&self.file, offset)? {
            let newlines = |bytes: Vec<u8>| memchr::memchr_iter(b'\n', &bytes).count() as u64;
            let head = if offset <= BLOCK { read_range(&self.file, 0, offset).ok() } else { None };
            self.lines = Lines::after(before, offset, head.map(newlines));
        }
        Ok(())
    }

    fn start_of_last(&self, mut count: u64, with_unfinished: bool) -> io::Result<u64> {
        let has_text = |bytes: &[u8]| {
            !bytes.strip_prefix(BOM).unwrap_or(bytes).iter().all(u8::is_ascii_whitespace)
        };
        let (mut counts, mut text) = (with_unfinished, false);
        let mut end = self.file.metadata()?.len();
        while end > 0 {
            let start = end.saturating_sub(BLOCK);
            let block = read_range(&self.file, start, end)?;
            let mut right = block.len();
            for newline in memchr::memrchr_iter(b'\n', &block) {
                if counts && (text || has_text(&block[newline + 1..right])) {
                    count = count.saturating_sub(1);
                }
                if count == 0 {
                    return Ok(start + newline as u64 + 1);
                }
                (counts, text, right) = (true, false, newline);
            }
            text = text || has_text(&block[..right]);
            end = start;
        }
        Ok(0)
    }

    /// Reads until a line is whole or the file ends.
    pub fn read(&mut self) -> io::Result<Read> {
        let (file, mut intact) = (&self.file, true);
        while !self.lines.has_line() {
            let grew = self.lines.fill(|buffer, at| {
                let known = buffer.len();
                let count = rustix::io::pread(file, spare_capacity(buffer), at)?;
                // Checked after the read, so that new bytes are never joined to stale ones.
                let remembered = &buffer[known.saturating_sub(REMEMBERED)..known];
                intact = before(file, at).is_ok_and(|now| now.is_some_and(|now| now == remembered));
                buffer.truncate(if intact { known + count } else { known });
                Ok(if intact { count } else { 0 })
            })?;
            if !grew {
                return Ok(if intact { Read::End } else { Read::Rewritten });
            }
        }
        Ok(Read::Line)
    }
}

/// The bytes just before `offset`; `None` if the file is shorter.
fn before(file: &File, offset: u64) -> io::Result<Option<Vec<u8>>> {
    match read_range(file, offset.saturating_sub(REMEMBERED as u64), offset) {
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => Ok(None),
        read => read.map(Some),
    }
}

fn read_range(file: &File, start: u64, end: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; (end - start) as usize];
    file.read_exact_at(&mut bytes, start)?;
    Ok(bytes)
}
