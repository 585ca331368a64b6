//! When a follower should end: its reader has gone, or a signal asks it to save its place first.

use crate::Watcher;
use base::signals::{SIGHUP, SIGINT, SIGTERM};
use rustix::event::{PollFd, PollFlags};
use rustix::fs::FileType;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

/// How long a signal waits for a reader that has stopped reading.
const GRACE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Stop {
    signal: Arc<OnceLock<i32>>,
    /// Readable once `signal` is set.
    bell: Option<UnixStream>,
}

impl Stop {
    /// Puts off SIGINT, SIGTERM and SIGHUP until [`Stop::obey_signal`].
    pub fn deferring_signals() -> io::Result<Stop> {
        let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGHUP])?;
        let (bell, ringer) = UnixStream::pair()?;
        let stop = Stop { signal: Arc::default(), bell: Some(bell) };
        let caught = stop.signal.clone();
        std::thread::spawn(move || {
            if let Some(signal) = signals.forever().next() {
                caught.get_or_init(|| signal);
                drop(ringer);
                std::thread::sleep(GRACE);
                die_of(signal);
            }
        });
        Ok(stop)
    }

    pub fn is_signalled(&self) -> bool {
        self.signal.get().is_some()
    }

    /// Ends the process if a signal came. Call it when the output and the cursor agree.
    pub fn obey_signal(&self) {
        if let Some(&signal) = self.signal.get() {
            die_of(signal);
        }
    }

    /// Waits on `watcher`, or for a signal to obey. False if nobody reads stdout any more.
    pub fn wait<'a>(
        &'a self,
        watcher: &mut Watcher,
        also: impl IntoIterator<Item = BorrowedFd<'a>>,
        deadline: Option<Instant>,
    ) -> io::Result<bool> {
        let stdout = io::stdout();
        // macOS ignores a descriptor for which no event is asked. But it takes this one for a wish
        // to read, which a file grants at once.
        let is_pipe = rustix::fs::fstat(&stdout)
            .is_ok_and(|file| FileType::from_raw_mode(file.st_mode) == FileType::Fifo);
        let hang_up = if is_pipe { PollFlags::HUP } else { PollFlags::empty() };
        let mut fds = vec![PollFd::new(&stdout, hang_up)];
        let readable = self.bell.as_ref().map(AsFd::as_fd).into_iter().chain(also);
        fds.extend(readable.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)));
        watcher.wait(&mut fds, deadline)?;
        Ok(!fds[0].revents().intersects(PollFlags::ERR | PollFlags::HUP))
    }
}

fn die_of(signal: i32) {
    if signal == SIGINT {
        std::process::exit(base::Exit::Interrupted as i32);
    }
    let _ = signal_hook::low_level::emulate_default_handler(signal);
}
