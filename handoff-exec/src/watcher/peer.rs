//! A client's connection. Nothing here blocks the watcher's loop.

use handoff::protocol::{Event, Request};
use ipc::{Connection, Frame};
use rustix::event::{PollFd, PollFlags};
use std::time::{Duration, Instant};

/// With this much unsent, a command is made to wait for its client, and a viewer is cut off.
const BACKLOG: usize = 1 << 20;
const LAST_WRITE: Duration = Duration::from_secs(1);

pub struct Peer {
    connection: Connection,
    /// What its terminal has printed, if it asks a question.
    printed: Option<Vec<u8>>,
    dismissed: bool,
}

impl Peer {
    pub fn greet(connection: Connection, hello: &Event) -> Peer {
        let mut peer = Peer { connection, printed: None, dismissed: false };
        peer.send(hello);
        peer
    }

    pub fn poll_fd(&self) -> Option<PollFd<'_>> {
        // A client that has withdrawn stays readable for ever, but still takes our last word.
        let mut wanted = PollFlags::empty();
        wanted.set(PollFlags::IN, !self.connection.is_closed());
        wanted.set(PollFlags::OUT, self.connection.backlog() > 0);
        (!wanted.is_empty()).then(|| PollFd::new(&self.connection, wanted))
    }

    /// Sends and receives what can be without waiting.
    pub fn exchange(&mut self) {
        self.connection.exchange();
    }

    /// The next request among those that have been received.
    pub fn take_request(&mut self) -> Option<Request> {
        loop {
            match self.connection.take()? {
                Frame::Message(request) => return Some(request),
                Frame::Bytes(bytes) => self.printed.get_or_insert_default().extend(bytes),
                Frame::NotUnderstood => {}
            }
        }
    }

    /// For a client that is to ask nothing more: false once it has withdrawn or died.
    pub fn is_there(&mut self) -> bool {
        self.exchange();
        while self.take_request().is_some() {}
        !self.connection.is_closed()
    }

    pub fn take_printed(&mut self) -> Option<Vec<u8>> {
        self.printed.take()
    }

    /// Tells whether it has gone out, which it never does to a client that has given up.
    pub fn send(&mut self, event: &Event) -> bool {
        self.connection.queue(event);
        self.connection.flush()
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        self.connection.queue_bytes(bytes);
        self.connection.flush();
    }

    /// Each frame holds whole characters.
    pub fn send_text(&mut self, mut text: &str) {
        while !text.is_empty() {
            let (piece, rest) = text.split_at(text.floor_char_boundary(BACKLOG));
            self.send_bytes(piece.as_bytes());
            text = rest;
        }
    }

    /// Only the first last word is sent.
    pub fn send_last(&mut self, event: &Event) {
        if !std::mem::replace(&mut self.dismissed, true) {
            self.send(event);
        }
    }

    pub fn is_behind(&self) -> bool {
        self.connection.backlog() > BACKLOG
    }

    /// As [`Peer::send`], but it is enough that the client is still taking what came before.
    pub fn acknowledge(&mut self, event: &Event) -> bool {
        self.send(event) || self.connection.backlog() > 0
    }

    pub fn is_dismissed(&self) -> bool {
        self.dismissed
    }

    pub fn is_finished(&self) -> bool {
        (self.dismissed || self.connection.is_closed()) && self.connection.backlog() == 0
    }

    /// Waits briefly for the client to take what is left. One that does not has lost interest.
    pub fn drain(&mut self) {
        let _ = self.connection.drain(Instant::now() + LAST_WRITE);
    }
}
