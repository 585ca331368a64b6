//! What the system knows of a process: whether it still runs, who started it, and how.

use rustix::process::Pid;
use serde::{Deserialize, Serialize};
use std::fs;
use std::os::fd::OwnedFd;

const HAS_PROC: bool = cfg!(target_os = "linux");

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Process {
    pub pid: u32,
    /// Tells it from a later process with the same pid.
    pub started: Option<String>,
}

impl Process {
    pub fn with_pid(pid: u32) -> Process {
        Process { pid, started: stat(pid).map(|stat| stat.started) }
    }

    pub fn current() -> Process {
        Process::with_pid(std::process::id())
    }

    pub fn is_alive(&self) -> bool {
        if !HAS_PROC {
            return self.id().is_some_and(|pid| rustix::process::test_kill_process(pid).is_ok());
        }
        stat(self.pid).is_some_and(|stat| {
            !stat.dead && self.started.as_ref().is_none_or(|started| *started == stat.started)
        })
    }

    /// A descriptor that becomes readable at its exit, where the system has such a thing.
    pub fn exit_descriptor(&self) -> Option<OwnedFd> {
        #[cfg(target_os = "linux")]
        return rustix::process::pidfd_open(self.id()?, rustix::process::PidfdFlags::empty()).ok();
        #[cfg(not(target_os = "linux"))]
        None
    }

    /// Its parent, that one's parent, and so on.
    pub fn ancestors(&self) -> impl Iterator<Item = Process> + use<> {
        std::iter::successors(parent(self.pid), |&pid| parent(pid)).map(Process::with_pid)
    }

    /// Empty where the system does not tell.
    pub fn arguments(&self) -> Vec<String> {
        let words = fs::read(format!("/proc/{}/cmdline", self.pid)).unwrap_or_default();
        String::from_utf8_lossy(&words).split_terminator('\0').map(str::to_owned).collect()
    }

    /// Whether it was started with one of these `NAME=VALUE` entries, where the system tells.
    pub fn started_with_any(&self, entries: &[&str]) -> bool {
        let all = fs::read(format!("/proc/{}/environ", self.pid)).unwrap_or_default();
        all.split(|&byte| byte == 0).any(|set| entries.iter().any(|entry| entry.as_bytes() == set))
    }

    fn id(&self) -> Option<Pid> {
        Pid::from_raw(self.pid.try_into().ok()?)
    }
}

struct Stat {
    dead: bool,
    parent: u32,
    started: String,
}

fn stat(pid: u32) -> Option<Stat> {
    let bytes = fs::read(format!("/proc/{pid}/stat")).ok()?;
    // The program's name comes first, in brackets, and may hold anything.
    let rest = std::str::from_utf8(&bytes[memchr::memrchr(b')', &bytes)? + 1..]).ok()?;
    let mut fields = rest.split_ascii_whitespace();
    Some(Stat {
        dead: matches!(fields.next()?, "Z" | "X"),
        parent: fields.next()?.parse().ok()?,
        started: fields.nth(17)?.to_owned(),
    })
}

fn parent(pid: u32) -> Option<u32> {
    let parent = if HAS_PROC {
        stat(pid)?.parent
    } else {
        let mut ps = std::process::Command::new("/bin/ps");
        let said = ps.args(["-o", "ppid=", "-p", &pid.to_string()]).output().ok()?;
        String::from_utf8_lossy(&said.stdout).trim().parse().ok()?
    };
    (parent != 0).then_some(parent)
}
