//! Splits bytes into lines, however they arrive. It holds one read and the line in progress.

use rustix::buffer::spare_capacity;
use rustix::io::retry_on_intr;
use std::fmt;
use std::io::{self, Write};
use std::os::fd::AsFd;

/// How many bytes stay in memory after use, to tell a rewritten file from one that grew.
pub(crate) const REMEMBERED: usize = 4096;
const SMALLEST_READ: usize = 8 << 10;
const LARGEST_READ: usize = 512 << 10;
const LONGEST_LINE: usize = 1 << 30;
pub(crate) const BOM: &[u8] = b"\xef\xbb\xbf";

/// A line that is not blank.
#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    /// Without its line end or a byte order mark.
    pub bytes: &'a [u8],
    /// Where it starts in its file.
    pub offset: u64,
    /// From 1. Unknown when reading began far into the file.
    pub number: Option<u64>,
    with_end: &'a [u8],
}

impl<'a> From<&'a [u8]> for Line<'a> {
    /// A line from no file.
    fn from(bytes: &'a [u8]) -> Line<'a> {
        Line { bytes, offset: 0, number: None, with_end: bytes }
    }
}

impl Line<'_> {
    /// Says why the line is not one JSON value.
    pub fn check(&self) -> Result<(), String> {
        let text = simdutf8::basic::from_utf8(self.bytes).map_err(|_| "it is not UTF-8")?;
        match serde_json::from_str::<serde::de::IgnoredAny>(text) {
            Ok(_) => Ok(()),
            Err(error) => Err(error.to_string().replace(" at line 1 column", " at column")),
        }
    }

    /// Reports on stderr that the line is left out.
    pub fn report(&self, file: impl fmt::Display, why: &str) {
        let line = self.number.map(|number| format!("line {number}, ")).unwrap_or_default();
        base::note(format_args!("{file}: {line}byte {}: not JSON ({why}); skipped", self.offset));
    }

    /// Writes the line and `\n`, in one piece where it can, so that a kill leaves no half line.
    pub fn write_to(&self, out: &mut dyn Write) -> io::Result<()> {
        if self.with_end.get(self.bytes.len()) == Some(&b'\n') {
            return out.write_all(self.with_end);
        }
        out.write_all(self.bytes)?;
        out.write_all(b"\n")
    }
}

#[derive(Debug)]
pub struct Lines {
    buffer: Vec<u8>,
    /// The file offset of the buffer's first byte.
    base: u64,
    /// Where the first line not yet taken starts.
    start: usize,
    /// No newline lies between `start` and here.
    searched: usize,
    /// Where that line ends, once it is known to be whole and not blank.
    end: Option<usize>,
    taken: Option<u64>,
    read_size: usize,
}

impl Default for Lines {
    fn default() -> Lines {
        Lines::after(Vec::new(), 0, Some(0))
    }
}

impl Lines {
    /// Starts at `offset`, which follows the bytes `before` and `taken` lines.
    pub(crate) fn after(before: Vec<u8>, offset: u64, taken: Option<u64>) -> Lines {
        let (start, base) = (before.len(), offset - before.len() as u64);
        Lines { buffer: before, base, start, searched: start, end: None, taken, read_size: 0 }
    }

    /// Reads once from a stream. False at its end.
    pub fn read_from(&mut self, stream: impl AsFd) -> io::Result<bool> {
        self.fill(|buffer, _| retry_on_intr(|| rustix::io::read(&stream, spare_capacity(buffer))))
    }

    /// Lets `read` append what lies at the offset that it is given. False if that was nothing.
    pub(crate) fn fill(
        &mut self,
        read: impl FnOnce(&mut Vec<u8>, u64) -> rustix::io::Result<usize>,
    ) -> io::Result<bool> {
        if self.buffer.len() - self.start > LONGEST_LINE {
            let offset = self.offset();
            return Err(io::Error::other(format!("the line at byte {offset} is over 1 GiB long")));
        }
        let spent = self.start.saturating_sub(REMEMBERED);
        self.buffer.drain(..spent);
        self.base += spent as u64;
        self.start -= spent;
        self.searched -= spent;
        self.end = self.end.map(|end| end - spent);
        // Many files may be open, so only a busy one gets a large buffer.
        let room = self.read_size.clamp(SMALLEST_READ, LARGEST_READ);
        if self.buffer.capacity() > 2 * (self.buffer.len() + room) {
            self.buffer.shrink_to(self.buffer.len() + room);
        }
        self.buffer.reserve_exact(room);
        let at = self.base + self.buffer.len() as u64;
        let count = read(&mut self.buffer, at)?;
        self.read_size = 2 * count;
        Ok(count > 0)
    }

    /// Whether a whole line has been read and not yet taken.
    pub fn has_line(&mut self) -> bool {
        while self.end.is_none() {
            let Some(found) = memchr::memchr(b'\n', &self.buffer[self.searched..]) else {
                self.searched = self.buffer.len();
                return false;
            };
            let end = self.searched + found + 1;
            if is_blank(&self.buffer[self.start..end]) {
                self.pass(end);
            } else {
                self.end = Some(end);
            }
        }
        true
    }

    /// The line that [`Lines::has_line`] found.
    pub fn peek(&self) -> Option<Line<'_>> {
        self.end.map(|end| self.line(self.start, end, self.taken))
    }

    pub fn take(&mut self) -> Option<Line<'_>> {
        self.has_line();
        let (start, end, taken) = (self.start, self.end?, self.taken);
        self.pass(end);
        Some(self.line(start, end, taken))
    }

    /// Takes every whole line that has been read.
    pub fn take_all(&mut self) -> Vec<Line<'_>> {
        let mut spans = Vec::new();
        while let (true, Some(end)) = (self.has_line(), self.end) {
            spans.push((self.start, end, self.taken));
            self.pass(end);
        }
        spans.into_iter().map(|(start, end, taken)| self.line(start, end, taken)).collect()
    }

    /// What follows the last newline, once every whole line is taken.
    pub fn unfinished(&self) -> Option<Line<'_>> {
        let blank = is_blank(&self.buffer[self.start..]);
        (!blank).then(|| self.line(self.start, self.buffer.len(), self.taken))
    }

    /// The offset just past the last line taken.
    pub(crate) fn offset(&self) -> u64 {
        self.base + self.start as u64
    }

    pub(crate) fn taken(&self) -> Option<u64> {
        self.taken
    }

    /// The bytes just before [`Lines::offset`].
    pub(crate) fn last_taken(&self) -> &[u8] {
        &self.buffer[self.start.saturating_sub(REMEMBERED)..self.start]
    }

    fn pass(&mut self, end: usize) {
        (self.start, self.searched, self.end) = (end, end, None);
        self.taken = self.taken.map(|taken| taken + 1);
    }

    fn line(&self, start: usize, end: usize, taken: Option<u64>) -> Line<'_> {
        let with_end = content(&self.buffer[start..end]);
        let bytes = with_end.strip_suffix(b"\n").unwrap_or(with_end);
        let bytes = bytes.strip_suffix(b"\r").unwrap_or(bytes);
        let (offset, number) = (self.base + start as u64, taken.map(|taken| taken + 1));
        Line { bytes, offset, number, with_end }
    }
}

/// A line from its first byte that counts.
fn content(line: &[u8]) -> &[u8] {
    // A writer that keeps its offset through a truncation leaves a hole of NULs.
    let line = &line[line.iter().take_while(|&&byte| byte == 0).count()..];
    line.strip_prefix(BOM).unwrap_or(line)
}

fn is_blank(line: &[u8]) -> bool {
    content(line).iter().all(u8::is_ascii_whitespace)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::collection::vec;
    use proptest::prelude::*;

    fn split<'a>(pieces: impl IntoIterator<Item = &'a [u8]>) -> Vec<(Vec<u8>, u64, Option<u64>)> {
        let (mut lines, mut found) = (Lines::default(), Vec::new());
        for piece in pieces {
            let append = |buffer: &mut Vec<u8>, _| {
                buffer.extend(piece);
                Ok(piece.len())
            };
            lines.fill(append).unwrap();
            while let Some(line) = lines.take() {
                let _ = line.check();
                found.push((line.bytes.to_vec(), line.offset, line.number));
            }
        }
        found
    }

    #[test]
    fn a_hole_before_a_blank_line_is_no_line() {
        assert_eq!(split([&b"\0\0\n\0\xef\xbb\xbf\r\n\0{}\n"[..]]), [(b"{}".to_vec(), 9, Some(3))]);
    }

    #[test]
    fn marks_and_blank_lines_are_not_content() {
        let found = split([&b"\xef\xbb\xbf{}\r\n \r\n\n [1] \n{\"half"[..]]);
        assert_eq!(found, [(b"{}".to_vec(), 0, Some(1)), (b" [1] ".to_vec(), 11, Some(4))]);
    }

    proptest! {
        #![proptest_config(testkit::seeded())]

        #[test]
        fn any_split_of_any_bytes_gives_the_same_lines(
            parts in vec(prop_oneof![
                vec(any::<u8>(), 0..9),
                Just(b"\n".to_vec()),
                Just(b"\r\n".to_vec()),
                Just(BOM.to_vec()),
                Just(vec![b'x'; 3000]),
            ], 0..30),
            size in 1..5000usize,
        ) {
            let bytes = parts.concat();
            prop_assert_eq!(split(bytes.chunks(size)), split([&bytes[..]]));
            prop_assert_eq!(split(bytes.chunks(size % 7 + 1)), split([&bytes[..]]));
        }
    }
}
