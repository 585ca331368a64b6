//! One end of a socket, with what it has yet to send and what it has read.

use crate::frame::{self, Frame, Incoming};
use crate::{FIRST_VERSION, Version, socket};
use base::time::wait_until_ready;
use rustix::event::{PollFd, PollFlags};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Instant;

pub struct Connection {
    socket: UnixStream,
    is_server: bool,
    /// The server's, once it is known.
    version: Option<Version>,
    outbox: Vec<u8>,
    /// The length of the greeting at the outbox's start.
    unsent_greeting: usize,
    outgoing_descriptors: Vec<OwnedFd>,
    incoming: Incoming,
    /// Descriptors arrive no later than their frame, and wait here for it.
    early_descriptors: Vec<OwnedFd>,
    announced_descriptors: usize,
    /// Those of the frame that was taken last.
    descriptors: Vec<OwnedFd>,
    can_read: bool,
    can_write: bool,
}

/// A [`Frame`] that does not borrow the connection yet.
enum Taken<M> {
    Message(M),
    Bytes(Range<usize>),
    NotUnderstood,
}

/// Making one.
impl Connection {
    /// Fails with `NotFound` or `ConnectionRefused` if no server is there.
    pub fn connect(path: &Path, deadline: Instant) -> io::Result<Connection> {
        Ok(Connection::new(socket::connect(path, deadline)?, None))
    }

    /// The client's end of a socket that is connected already.
    pub fn calling(socket: UnixStream) -> io::Result<Connection> {
        socket.set_nonblocking(true)?;
        Ok(Connection::new(socket, None))
    }

    /// The server's end of a socket that is connected already.
    pub fn serving(socket: UnixStream, version: Version) -> io::Result<Connection> {
        socket.set_nonblocking(true)?;
        let mut connection = Connection::new(socket, Some(version));
        frame::push(&mut connection.outbox, frame::GREETING, &version.to_le_bytes());
        connection.unsent_greeting = connection.outbox.len();
        Ok(connection)
    }

    fn new(socket: UnixStream, version: Option<Version>) -> Connection {
        Connection {
            socket,
            is_server: version.is_some(),
            version,
            outbox: Vec::new(),
            unsent_greeting: 0,
            outgoing_descriptors: Vec::new(),
            incoming: Incoming::default(),
            early_descriptors: Vec::new(),
            announced_descriptors: 0,
            descriptors: Vec::new(),
            can_read: true,
            can_write: true,
        }
    }
}

/// Without waiting, for a `poll` loop.
impl Connection {
    pub fn queue(&mut self, message: &impl Serialize) {
        let body = serde_json::to_vec(message).expect("messages are plain data");
        frame::push(&mut self.outbox, frame::MESSAGE, &body);
    }

    pub fn queue_bytes(&mut self, bytes: &[u8]) {
        frame::push(&mut self.outbox, frame::BYTES, bytes);
    }

    /// For a client of [`FIRST_VERSION`], which takes a greeting for a dead server. It does nothing
    /// once the greeting has gone out.
    pub fn withhold_greeting(&mut self) {
        self.outbox.drain(..std::mem::take(&mut self.unsent_greeting));
    }

    /// Passes descriptors with the next frame that is queued or sent.
    pub fn attach(&mut self, descriptors: impl IntoIterator<Item = OwnedFd>) {
        let before = self.outgoing_descriptors.len();
        self.outgoing_descriptors.extend(descriptors);
        let count = (self.outgoing_descriptors.len() - before) as u32;
        frame::push(&mut self.outbox, frame::DESCRIPTORS, &count.to_le_bytes());
    }

    /// How many bytes wait to be sent. Stop queueing output while it is large.
    pub fn backlog(&self) -> usize {
        self.outbox.len()
    }

    /// Writes what the socket takes now, and tells whether everything has gone out. It is false
    /// for a peer that has left: flush an acknowledgement before acting on a request, and one whose
    /// client has given up is never carried out.
    pub fn flush(&mut self) -> bool {
        self.unsent_greeting = 0;
        while self.can_write && !self.outbox.is_empty() {
            let passed = self.outgoing_descriptors.len().min(socket::MOST_DESCRIPTORS);
            // The descriptors that do not fit need bytes to travel with.
            let length =
                if passed < self.outgoing_descriptors.len() { 1 } else { self.outbox.len() };
            let descriptors = &self.outgoing_descriptors[..passed];
            match socket::write(&self.socket, &self.outbox[..length], descriptors) {
                Ok(count) => {
                    self.outbox.drain(..count);
                    self.outgoing_descriptors.drain(..passed);
                }
                Err(error) if is_transient(&error) => return false,
                Err(_) => self.can_write = false,
            }
        }
        self.outbox.clear();
        self.can_write
    }

    /// Reads once, if anything has come.
    pub fn fill(&mut self) {
        if !self.can_read {
            return;
        }
        let read = |into: &mut [u8]| socket::read(&self.socket, into, &mut self.early_descriptors);
        self.can_read = match self.incoming.fill(read) {
            Ok(count) => count > 0 && !self.incoming.is_garbled(),
            Err(error) => is_transient(&error),
        };
        match self.incoming.first_kind().filter(|_| self.version.is_none()) {
            Some(frame::GREETING) => {
                let greeting = self.incoming.take();
                self.version = greeting.and_then(|(_, body)| self.incoming.number(body));
            }
            Some(_) => self.version = Some(FIRST_VERSION),
            None => {}
        }
    }

    /// Flushes and fills. Call it when [`Connection::poll_fd`] is ready.
    pub fn exchange(&mut self) {
        self.flush();
        self.fill();
    }

    pub fn poll_fd(&self) -> PollFd<'_> {
        let writable = if self.outbox.is_empty() { PollFlags::empty() } else { PollFlags::OUT };
        PollFd::new(&self.socket, PollFlags::IN | writable)
    }

    /// Whether a whole frame has been read and not taken. `poll` does not know of it.
    pub fn has_frame(&self) -> bool {
        self.incoming.has_frame()
    }

    /// The next frame that has been read. Call it until it gives none.
    pub fn take<M: DeserializeOwned>(&mut self) -> Option<Frame<'_, M>> {
        self.next().map(|taken| self.frame(taken))
    }

    /// The descriptors that came with the frame taken last. They close on exec.
    pub fn take_descriptors(&mut self) -> Vec<OwnedFd> {
        std::mem::take(&mut self.descriptors)
    }

    /// Whether the peer has left. What it sent before that can still be taken.
    pub fn is_closed(&self) -> bool {
        !self.can_read
    }

    /// The server's version, once its first frame has been read.
    pub fn version(&self) -> Option<Version> {
        self.version
    }

    fn next<M: DeserializeOwned>(&mut self) -> Option<Taken<M>> {
        loop {
            let (kind, body) = self.incoming.take()?;
            if kind == frame::DESCRIPTORS {
                self.announced_descriptors += self.incoming.number(body).unwrap_or(0) as usize;
                continue;
            }
            let count = std::mem::take(&mut self.announced_descriptors);
            let count = count.min(self.early_descriptors.len());
            self.descriptors = self.early_descriptors.drain(..count).collect();
            let taken = match kind {
                frame::MESSAGE => {
                    serde_json::from_slice(self.incoming.body(body)).ok().map(Taken::Message)
                }
                frame::BYTES => Some(Taken::Bytes(body)),
                frame::NOT_UNDERSTOOD if !self.is_server => Some(Taken::NotUnderstood),
                _ => None,
            };
            if taken.is_some() {
                return taken;
            }
            self.descriptors.clear();
            if self.is_server {
                frame::push(&mut self.outbox, frame::NOT_UNDERSTOOD, &[]);
            }
        }
    }

    fn frame<M>(&self, taken: Taken<M>) -> Frame<'_, M> {
        match taken {
            Taken::Message(message) => Frame::Message(message),
            Taken::Bytes(body) => Frame::Bytes(self.incoming.body(body)),
            Taken::NotUnderstood => Frame::NotUnderstood,
        }
    }
}

/// Waiting. Past its deadline each fails with `TimedOut`, and the connection stays usable.
impl Connection {
    pub fn send(&mut self, message: &impl Serialize, deadline: Instant) -> io::Result<()> {
        self.queue(message);
        self.drain(deadline)
    }

    /// Sends all that is queued. Fails with `BrokenPipe` if the peer has left.
    pub fn drain(&mut self, deadline: Instant) -> io::Result<()> {
        while !self.flush() {
            if !self.can_write {
                return Err(ErrorKind::BrokenPipe.into());
            }
            wait_until_ready(PollFd::new(&self.socket, PollFlags::OUT), Some(deadline))?;
        }
        Ok(())
    }

    /// The next frame. Fails with `UnexpectedEof` if the peer has left.
    pub fn receive<M: DeserializeOwned>(
        &mut self,
        deadline: Option<Instant>,
    ) -> io::Result<Frame<'_, M>> {
        loop {
            if let Some(taken) = self.next() {
                return Ok(self.frame(taken));
            }
            if self.is_closed() {
                return Err(ErrorKind::UnexpectedEof.into());
            }
            self.flush();
            wait_until_ready(self.poll_fd(), deadline)?;
            self.fill();
        }
    }

    /// The next message, past any raw bytes. [`Frame::NotUnderstood`] fails with `Unsupported`.
    pub fn receive_message<M: DeserializeOwned>(
        &mut self,
        deadline: Option<Instant>,
    ) -> io::Result<M> {
        loop {
            match self.receive(deadline)? {
                Frame::Message(message) => return Ok(message),
                Frame::Bytes(_) => {}
                Frame::NotUnderstood => return Err(ErrorKind::Unsupported.into()),
            }
        }
    }
}

impl AsFd for Connection {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}

fn is_transient(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}
