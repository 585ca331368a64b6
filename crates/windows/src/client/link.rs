//! A connection to a recorder.

use crate::protocol::{self, Event, Frame, Inbox, Request};
use crate::store;
use anyhow::{Result, bail};
use std::io::{self, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;

pub struct Link {
    pub(super) socket: UnixStream,
    pub(super) inbox: Inbox,
}

impl Link {
    pub(crate) fn connect(dir: &Path) -> io::Result<Link> {
        let socket = base::socket::at(&dir.join(store::SOCKET), |path| UnixStream::connect(path))?;
        Ok(Link { socket, inbox: Inbox::default() })
    }

    pub(crate) fn send(&mut self, request: &Request) -> io::Result<()> {
        let mut frame = Vec::new();
        protocol::push_message(&mut frame, request);
        self.socket.write_all(&frame)
    }

    /// Waits for the next event.
    pub(crate) fn receive(&mut self) -> io::Result<Event> {
        loop {
            if let Some(Frame::Message(event)) = self.inbox.take()? {
                return Ok(event);
            }
            if !self.inbox.is_ready() && !self.inbox.fill(&self.socket)? {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
    }

    /// Waits for the recorder to take the request that was sent.
    pub(crate) fn if_heard(mut self) -> Option<Link> {
        matches!(self.receive(), Ok(Event::Heard)).then_some(self)
    }

    pub fn expect_ok(mut self) -> Result<()> {
        match self.receive() {
            Ok(Event::Ok) => Ok(()),
            Ok(Event::Refused(why)) => bail!(why),
            _ => {
                Err(base::Exit::Lost.because("its recorder died; read the window, then try again"))
            }
        }
    }
}
