//! A driver's end of its connection to a keeper. No call waits past its deadline.

use crate::protocol::{KEEPER_SOCKET, Report, Request};
use crate::record::Record;
use base::time::wait_until_readable;
use ipc::Connection;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Instant;

pub(crate) enum Link {
    Current(Box<Connection>),
    /// To a keeper of the first release, whose kept session has outlived an upgrade. It knows the
    /// same messages, each after its bare length, and grants the lease unasked.
    FirstRelease(UnixStream),
}

impl Link {
    /// Asks a kept session's keeper for the lease. Its answer is the next report.
    pub fn request_lease(folder: &Path, record: &Record, deadline: Instant) -> io::Result<Link> {
        let socket = folder.join(KEEPER_SOCKET);
        if record.keeper.is_none() {
            return base::socket::at(&socket, |at| UnixStream::connect(at)).map(Link::FirstRelease);
        }
        let mut connection = Connection::connect(&socket, deadline)?;
        connection.send(&Request::Take, deadline)?;
        Ok(Link::Current(Box::new(connection)))
    }

    pub fn send(&mut self, request: &Request, deadline: Instant) -> io::Result<()> {
        match self {
            Link::Current(connection) => connection.send(request, deadline),
            Link::FirstRelease(stream) => {
                let body = serde_json::to_vec(request)?;
                stream.write_all(&[&(body.len() as u32).to_le_bytes()[..], &body].concat())
            }
        }
    }

    /// Fails with `TimedOut` if nothing has come, and otherwise if the keeper is gone.
    pub fn receive(&mut self, deadline: Instant) -> io::Result<Report> {
        match self {
            Link::Current(connection) => connection.receive_message(Some(deadline)),
            Link::FirstRelease(stream) => {
                wait_until_readable(stream.as_fd(), deadline)?;
                let mut length = [0; 4];
                stream.read_exact(&mut length)?;
                Ok(serde_json::from_reader(stream.take(u32::from_le_bytes(length).into()))?)
            }
        }
    }

    /// Says that no request follows, and tells whether the keeper closed its end in time.
    pub fn close(&mut self, deadline: Instant) -> bool {
        // It fails if the keeper has closed already.
        let _ = rustix::net::shutdown(&*self, rustix::net::Shutdown::Write);
        loop {
            if let Err(error) = self.receive(deadline) {
                return error.kind() != ErrorKind::TimedOut;
            }
        }
    }
}

impl AsFd for Link {
    fn as_fd(&self) -> BorrowedFd<'_> {
        match self {
            Link::Current(connection) => connection.as_fd(),
            Link::FirstRelease(stream) => stream.as_fd(),
        }
    }
}
