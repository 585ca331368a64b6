//! What the foreground job on a terminal is doing: reading it, working, or waiting for something else.

#[cfg(target_os = "linux")]
mod job;
#[cfg(target_os = "linux")]
mod thread;

use std::path::Path;
use std::time::Duration;

/// A wait on the terminal with a timeout may be a mere pause, as `read -t 1` is, for this long.
const LONGEST_PAUSE: Duration = Duration::from_millis(1100);

/// What the foreground job's threads are doing, taken together.
#[derive(Clone, Copy, Debug, Default)]
pub struct Activity {
    /// One is blocked reading the terminal.
    pub reads: bool,
    /// One waits in `select`, `poll` or `epoll` on the terminal.
    pub watches: bool,
    /// One watches nothing but the terminal, with a timeout.
    pub pauses: bool,
    /// One is computing.
    pub works: bool,
    /// One waits for a timer or for something outside the job, so the job may go on by itself.
    pub sleeps: bool,
    /// The system does not say, or the job only relays for a program elsewhere.
    pub hidden: bool,
}

/// The activity of the foreground job among `root` and its descendants.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub fn of_job(root: i32, tty: &Path) -> Activity {
    #[cfg(target_os = "linux")]
    if base::process::has_proc() {
        return job::activity(root, tty);
    }
    Activity { hidden: true, ..Activity::default() }
}

impl Activity {
    /// Takes into account how long the job has printed nothing.
    pub fn after_quiet(self, quiet: Duration) -> Activity {
        Activity { pauses: self.pauses && quiet < LONGEST_PAUSE, ..self }
    }

    pub fn listens(self) -> bool {
        self.reads || self.watches
    }

    /// Whether only a key can move the job on.
    pub fn needs_keys(self) -> bool {
        self.listens() && !(self.works || self.sleeps || self.pauses)
    }
}
