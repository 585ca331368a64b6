//! A connection to a recorder, and the ways in which a request can go unanswered.

use crate::protocol::{Event, Party, Request};
use crate::store;
use anyhow::{Result, bail};
use base::Exit;
use ipc::Connection;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Instant;

pub struct Link {
    pub(crate) connection: Connection,
    folder: PathBuf,
    /// When to stop waiting for the answer in [`Link::expect_ok`].
    pub(crate) deadline: Option<Instant>,
}

/// Why a request got no link. Only in the last case may the recorder have acted on it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Silence {
    /// Nothing listens. Only now may a recorder be started.
    NoRecorder,
    /// It lives, but is stopped or stuck.
    NoAnswer,
    /// It lives, but is from an earlier release.
    NotUnderstood,
    HeardTooLate,
}

impl Link {
    pub(crate) fn connect(folder: &Path, limit: Instant) -> Result<Link, Silence> {
        match Connection::connect(&folder.join(store::SOCKET), limit) {
            Ok(connection) => Ok(Link { connection, folder: folder.to_owned(), deadline: None }),
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::ConnectionRefused) =>
            {
                Err(Silence::NoRecorder)
            }
            Err(_) => Err(Silence::NoAnswer),
        }
    }

    /// Sends a request without waiting. [`Link::heard`] must follow.
    pub(crate) fn post(mut self, party: &Party, request: &Request) -> Link {
        self.connection.queue(&Request::From(party.clone()));
        self.tell(request);
        self
    }

    /// Waits until the recorder has taken the request that was posted.
    pub(crate) fn heard(mut self, request: &Request, limit: Instant) -> Result<Link, Silence> {
        // The first release's recorder hangs up on what it does not know, `From` included.
        for is_last_try in [false, true] {
            match self.connection.receive_message(Some(limit)).map_err(|error| error.kind()) {
                Ok(Event::Heard) => return Ok(self),
                Ok(_) | Err(ErrorKind::Unsupported) => return Err(Silence::NotUnderstood),
                Err(ErrorKind::UnexpectedEof) => self = Link::connect(&self.folder, limit)?,
                Err(_) => return Err(self.give_up()),
            }
            if !is_last_try {
                self.tell(request);
            }
        }
        Err(Silence::NotUnderstood)
    }

    /// A recorder acts only if it could write its acknowledgement, which from now on it cannot.
    fn give_up(mut self) -> Silence {
        let _ = rustix::net::shutdown(&self.connection, rustix::net::Shutdown::Read);
        match self.receive(Some(Instant::now())) {
            Ok(Event::Heard) => Silence::HeardTooLate,
            _ => Silence::NoAnswer,
        }
    }

    /// If the recorder is gone, the next read says so.
    pub(crate) fn tell(&mut self, request: &Request) {
        self.connection.queue(request);
        self.connection.flush();
    }

    pub(crate) fn receive(&mut self, limit: Option<Instant>) -> io::Result<Event> {
        self.connection.receive_message(limit)
    }

    /// For a watch: waits until the window prints something, and says whether it did.
    pub fn await_output(mut self) -> bool {
        loop {
            match self.connection.receive::<Event>(None) {
                Ok(ipc::Frame::Bytes(_)) => return true,
                Ok(_) => {}
                Err(_) => return false,
            }
        }
    }

    /// For a request that is answered with [`Event::Ok`] or a refusal.
    pub fn expect_ok(mut self) -> Result<()> {
        match self.receive(self.deadline) {
            Ok(Event::Ok) => Ok(()),
            Ok(Event::Refused(why)) => bail!(why),
            Err(error) if error.kind() == ErrorKind::TimedOut => {
                Err(Exit::OutOfTime.because("out of time; read the window, then try again"))
            }
            _ => Err(Exit::Lost.because("its recorder died; read the window, then try again")),
        }
    }
}
