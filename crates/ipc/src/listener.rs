//! A server's socket.

use crate::{Connection, Version};
use base::log::OrLog;
use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};

/// Readable when a client waits. Who may connect is up to the folder, which must be private.
pub struct Listener {
    socket: UnixListener,
    version: Version,
    path: PathBuf,
    inode: u64,
}

impl Listener {
    /// Replaces whatever is at `path`, so first make sure that no other server is alive there.
    pub fn bind(path: &Path, version: Version) -> io::Result<Listener> {
        match std::fs::remove_file(path) {
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            _ => {}
        }
        let socket = base::socket::at(path, |path| UnixListener::bind(path))?;
        socket.set_nonblocking(true)?;
        Ok(Listener { socket, version, path: path.to_owned(), inode: path.metadata()?.ino() })
    }

    /// The next client, if one waits. Its greeting goes out with the first flush.
    pub fn accept(&self) -> Option<Connection> {
        match self.socket.accept() {
            Err(error) if error.kind() == ErrorKind::WouldBlock => None,
            accepted => accepted
                .and_then(|(socket, _)| Connection::serving(socket, self.version))
                .or_log("accept a connection"),
        }
    }

    /// False once the socket's file has been removed or replaced.
    pub fn is_reachable(&self) -> bool {
        self.path.metadata().is_ok_and(|file| file.ino() == self.inode)
    }
}

impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}
