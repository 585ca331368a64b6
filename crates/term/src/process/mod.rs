//! What the system tells about the processes on a window's terminal.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod system;

#[cfg(target_os = "linux")]
mod blocked;

#[cfg(target_os = "linux")]
pub use blocked::activity;
#[cfg(target_os = "macos")]
pub use system::activity;
pub use system::{arguments, directory, inspect};

/// A live process.
#[derive(Clone, Debug)]
pub struct Process {
    pub name: String,
    pub parent: i32,
    pub group: i32,
    /// The process group that has this process's terminal.
    pub foreground: i32,
    /// Tells a process from a later one with the same id.
    pub started: u64,
    /// Changes when the process execs.
    pub image: u64,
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
