//! Tells when a program has read from the window's terminal. Keys that are typed in tmux do not pass
//! the recorder, so an answer that is not echoed gives no other sign. Only Linux reports it.

use rustix::event::{PollFd, PollFlags};
use std::os::fd::OwnedFd;
use std::path::Path;

/// A user has few kernel queues, so it is kept only while a prompt is open.
pub struct Reads(OwnedFd);

impl Reads {
    #[cfg(target_os = "linux")]
    pub fn of(terminal: &Path) -> Option<Reads> {
        use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
        let queue = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
        inotify::add_watch(&queue, terminal, WatchFlags::ACCESS).ok()?;
        Some(Reads(queue))
    }

    #[cfg(not(target_os = "linux"))]
    pub fn of(_: &Path) -> Option<Reads> {
        None
    }

    pub fn interest(&self) -> PollFd<'_> {
        PollFd::new(&self.0, PollFlags::IN)
    }

    /// Whether anything was read since the last call.
    pub fn take(&self) -> bool {
        rustix::io::read(&self.0, &mut [0; 4096]).is_ok()
    }
}
