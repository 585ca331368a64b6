//! A file or stdin that is read unbuffered, and never past a timeout or a signal.

use crate::limits::Limits;
use rustix::event::{PollFd, PollFlags};
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::FileTypeExt;
use std::path::Path;
use std::thread::JoinHandle;
use std::time::Instant;

pub struct Source<'a> {
    file: File,
    /// The thread that fills `file`, if the real source is a pipe.
    relay: Option<JoinHandle<io::Result<u64>>>,
    limits: &'a Limits,
}

impl<'a> Source<'a> {
    pub fn stdin(limits: &'a Limits) -> io::Result<Source<'a>> {
        let file = File::from(io::stdin().as_fd().try_clone_to_owned()?);
        Source::new(file.metadata()?.file_type().is_fifo(), || Ok(file), limits)
    }

    pub fn open(path: &Path, limits: &'a Limits) -> io::Result<Source<'a>> {
        let path = path.to_owned();
        Source::new(path.metadata()?.file_type().is_fifo(), || File::open(path), limits)
    }

    /// Opening a named pipe waits for its writer, and on macOS `poll` never tells of its end. So a
    /// thread does the waiting, and copies it into a plain pipe.
    fn new(
        is_pipe: bool,
        open: impl FnOnce() -> io::Result<File> + Send + 'static,
        limits: &'a Limits,
    ) -> io::Result<Source<'a>> {
        if !is_pipe {
            return Ok(Source { file: open()?, relay: None, limits });
        }
        let (reader, mut writer) = io::pipe()?;
        // As `dyn`, or `copy` would use `splice`, which keeps the pipe locked while it waits.
        let relay =
            std::thread::spawn(move || io::copy(&mut open()?, &mut writer as &mut dyn io::Write));
        Ok(Source { file: OwnedFd::from(reader).into(), relay: Some(relay), limits })
    }

    pub fn is_ready_by(&self, by: Option<Instant>) -> io::Result<bool> {
        loop {
            let mut fds = [self.file.as_fd(), self.limits.canceller.descriptor()]
                .map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN));
            base::time::poll_until(&mut fds, by.into_iter().chain(self.limits.deadline).min())?;
            self.limits.check().map_err(io::Error::other)?;
            let is_ready = !fds[0].revents().is_empty();
            if is_ready || by.is_some_and(|by| Instant::now() >= by) {
                return Ok(is_ready);
            }
        }
    }
}

impl Read for Source<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.is_ready_by(None)?;
        let count = self.file.read(buffer)?;
        if let Some(relay) = self.relay.take_if(|_| count == 0 && !buffer.is_empty()) {
            relay.join().map_err(|_| io::Error::other("the reading thread failed"))??;
        }
        Ok(count)
    }
}
