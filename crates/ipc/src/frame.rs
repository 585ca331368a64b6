//! The bytes on the wire, and cutting a stream of them into frames. No I/O.

use std::io;
use std::ops::Range;

/// A 1 MiB command, every byte of it escaped, fits.
const LONGEST_BODY: usize = 8 << 20;
const HEADER: usize = 5;

pub const MESSAGE: u8 = b'm';
pub const BYTES: u8 = b'o';
/// The body is the server's version.
pub const GREETING: u8 = b'h';
/// The body is the number of descriptors that go with the next frame.
pub const DESCRIPTORS: u8 = b'd';
pub const NOT_UNDERSTOOD: u8 = b'u';

#[derive(Debug, PartialEq, Eq)]
pub enum Frame<'a, M> {
    Message(M),
    Bytes(&'a [u8]),
    /// The server does not know a request, and has done nothing about it.
    NotUnderstood,
}

pub fn push(buffer: &mut Vec<u8>, kind: u8, body: &[u8]) {
    buffer.push(kind);
    buffer.extend((body.len() as u32).to_le_bytes());
    buffer.extend(body);
}

/// Bytes that were read and not yet taken.
#[derive(Default)]
pub struct Incoming {
    bytes: Vec<u8>,
    held: Range<usize>,
}

impl Incoming {
    /// Lets `read` add to the end, and gives its count.
    pub fn fill(&mut self, read: impl FnOnce(&mut [u8]) -> io::Result<usize>) -> io::Result<usize> {
        if self.held.start > 0 {
            self.bytes.copy_within(self.held.clone(), 0);
            self.held = 0..self.held.len();
        }
        if self.held.end == self.bytes.len() {
            self.bytes.resize((self.held.end * 2).max(4096), 0);
        }
        let count = read(&mut self.bytes[self.held.end..])?;
        self.held.end += count;
        Ok(count)
    }

    fn header(&self) -> Option<(u8, usize)> {
        let &[kind, a, b, c, d] = self.bytes[self.held.clone()].first_chunk::<HEADER>()?;
        Some((kind, u32::from_le_bytes([a, b, c, d]) as usize))
    }

    pub fn first_kind(&self) -> Option<u8> {
        self.header().map(|(kind, _)| kind)
    }

    pub fn has_frame(&self) -> bool {
        self.header().is_some_and(|(_, length)| length <= self.held.len() - HEADER)
    }

    /// Whether the next frame claims a length that no peer of ours sends.
    pub fn is_garbled(&self) -> bool {
        self.header().is_some_and(|(_, length)| length > LONGEST_BODY)
    }

    /// The next whole frame's kind, and where [`Incoming::body`] finds its body until the next fill.
    pub fn take(&mut self) -> Option<(u8, Range<usize>)> {
        let (kind, length) = self.header().filter(|_| self.has_frame())?;
        self.held.start += HEADER + length;
        Some((kind, self.held.start - length..self.held.start))
    }

    pub fn body(&self, at: Range<usize>) -> &[u8] {
        &self.bytes[at]
    }

    /// The body of a greeting or a count. A later version may add to its end.
    pub fn number(&self, at: Range<usize>) -> Option<u32> {
        self.body(at).first_chunk().copied().map(u32::from_le_bytes)
    }
}
