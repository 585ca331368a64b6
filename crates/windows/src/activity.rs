//! What the foreground job on a terminal is doing.

#[cfg(target_os = "linux")]
pub use crate::blocked::of_job;

/// Only Linux says what a process waits on.
#[cfg(not(target_os = "linux"))]
pub fn of_job(_root: i32, _tty: &std::path::Path) -> Activity {
    Activity { hidden: true, ..Activity::default() }
}

/// What the foreground job's threads are doing, taken together.
#[derive(Clone, Copy, Debug, Default)]
pub struct Activity {
    /// One is blocked reading the terminal.
    pub reads: bool,
    /// One waits on several things, the terminal among them.
    pub watches: bool,
    /// One is computing.
    pub works: bool,
    /// One waits for a timer or for something outside the job.
    pub sleeps: bool,
    /// The system does not say, or the job only relays for a program elsewhere.
    pub hidden: bool,
}
