//! The lines of a file from the last to the first, at a cost that does not grow with the file.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

const CHUNK: usize = 32 << 10;

pub struct Backwards {
    file: File,
    /// The bytes from `start` on. Only the first `unread` of them are still to be given.
    buffer: Vec<u8>,
    start: u64,
    unread: usize,
}

impl Backwards {
    /// Begins at `before`, which is the start of a line; or else after the last whole line.
    pub fn open(path: &Path, before: Option<u64>) -> io::Result<Backwards> {
        Backwards::of(File::open(path)?, before)
    }

    /// As [`Backwards::open`], for a file that is open.
    pub fn of(file: File, before: Option<u64>) -> io::Result<Backwards> {
        let start = file.metadata()?.len().min(before.unwrap_or(u64::MAX));
        let mut lines = Backwards { file, buffer: Vec::new(), start, unread: 0 };
        lines.unread = lines.start_of_line(0)?;
        Ok(lines)
    }

    /// Where the line that was given last starts.
    pub fn offset(&self) -> u64 {
        self.start + self.unread as u64
    }

    /// The next line up, without its line end or a byte order mark. It may be blank.
    pub fn previous(&mut self) -> io::Result<Option<&[u8]>> {
        if self.offset() == 0 {
            return Ok(None);
        }
        let from = self.start_of_line(1)?;
        let line = &self.buffer[from..std::mem::replace(&mut self.unread, from)];
        Ok(Some(line.strip_prefix(b"\xef\xbb\xbf").unwrap_or(line).trim_ascii_end()))
    }

    /// The index after the last newline that is not among the last `skipped` unread bytes.
    fn start_of_line(&mut self, skipped: usize) -> io::Result<usize> {
        loop {
            let searched = &self.buffer[..self.unread.saturating_sub(skipped)];
            match memchr::memrchr(b'\n', searched) {
                Some(newline) => return Ok(newline + 1),
                None if self.start == 0 => return Ok(0),
                None => self.read_more()?,
            }
        }
    }

    /// Doubling keeps the cost of a very long line in proportion to its length.
    fn read_more(&mut self) -> io::Result<()> {
        let count = self.start.min(CHUNK.max(self.unread) as u64) as usize;
        self.buffer.resize(self.buffer.len().max(count + self.unread), 0);
        self.buffer.copy_within(..self.unread, count);
        self.start -= count as u64;
        self.unread += count;
        self.file.read_exact_at(&mut self.buffer[..count], self.start)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn whole_lines_come_last_first_from_any_line_start() {
        let (file, long) = (tempfile::NamedTempFile::new().unwrap(), "x".repeat(super::CHUNK * 3));
        std::fs::write(&file, format!("\u{feff}a\r\n{long}\n\nb\nunfinished")).unwrap();
        let mut before = None;
        for expected in [Some("b"), Some(""), Some(&*long), Some("a"), None] {
            let mut lines = super::Backwards::open(file.path(), before).unwrap();
            assert_eq!(lines.previous().unwrap(), expected.map(str::as_bytes));
            before = Some(lines.offset());
        }
    }
}
