//! What the system tells about a process: whether it still runs, who started it, and how.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod system;

pub use system::{arguments, directory, inspect};

use serde::{Deserialize, Serialize};
use std::os::fd::OwnedFd;
use std::sync::LazyLock;

/// With a file of this name beside the home folder, a debug build on Linux sees no more of other
/// processes than it would on macOS. It is not a variable, since those do not reach every process.
pub const HIDE_PROC_MARKER: &str = "claude-term-hide-proc";

/// Whether `/proc` may be read for what this module does not give. Ask this, and not
/// `cfg!(target_os)`, so that the tests can run the other branch on Linux.
pub fn has_proc() -> bool {
    static HIDDEN: LazyLock<bool> = LazyLock::new(|| {
        let marker = |home| std::path::Path::new(&home).with_file_name(HIDE_PROC_MARKER);
        std::env::var_os("HOME").is_some_and(|home| marker(home).exists())
    });
    cfg!(target_os = "linux") && !(cfg!(debug_assertions) && *HIDDEN)
}

/// Every process's id. Without `/proc` this starts `ps`, so keep it off the common paths.
pub fn all_pids() -> Vec<i32> {
    if has_proc() {
        let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        return entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    }
    ps(&["-A", "-o", "pid="]).split_whitespace().flat_map(str::parse).collect()
}

/// What `ps` prints, or nothing if it fails.
pub fn ps(arguments: &[&str]) -> String {
    let listed = std::process::Command::new("/bin/ps").args(arguments).output();
    listed.map(|ps| String::from_utf8_lossy(&ps.stdout).into_owned()).unwrap_or_default()
}

/// A live process at one moment.
#[derive(Clone, Debug)]
pub struct Facts {
    pub name: String,
    pub parent: i32,
    pub group: i32,
    /// The process group that has this process's terminal.
    pub foreground: i32,
    /// On Linux, in clock ticks since boot.
    pub started: u64,
    /// Changes when the process execs.
    pub image: u64,
    /// It waits for an event. macOS tells only that it is not stopped.
    pub is_asleep: bool,
}

/// One process, for as long as it lives.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Process {
    pub pid: u32,
    /// Tells it from a later process with the same pid.
    pub started: Option<String>,
}

impl Process {
    pub fn with_pid(pid: u32) -> Process {
        Process { pid, started: inspect(pid as i32).map(|facts| facts.started.to_string()) }
    }

    pub fn current() -> Process {
        Process::with_pid(std::process::id())
    }

    pub fn is_alive(&self) -> bool {
        // On macOS, Claude Code notes a start time in a form of its own.
        let started = self.started.as_ref().and_then(|started| started.parse::<u64>().ok());
        inspect(self.pid as i32)
            .is_some_and(|facts| started.is_none_or(|started| started == facts.started))
    }

    /// A descriptor that becomes readable at its exit, if the system gives one.
    pub fn exit_descriptor(&self) -> Option<OwnedFd> {
        system::exit_descriptor(self.pid as i32)
    }

    /// Its parent, that one's parent, and so on.
    pub fn ancestors(&self) -> impl Iterator<Item = Process> + use<> {
        let parent = |pid: &i32| Some(inspect(*pid)?.parent).filter(|&parent| parent != 0);
        std::iter::successors(parent(&(self.pid as i32)), parent)
            .map(|pid| Process::with_pid(pid as u32))
    }

    pub fn arguments(&self) -> Vec<String> {
        arguments(self.pid as i32)
    }

    /// Whether it was started with one of these `NAME=VALUE` entries, where the system tells.
    pub fn started_with_any(&self, entries: &[&str]) -> bool {
        system::environment(self.pid as i32).iter().any(|set| entries.contains(&set.as_str()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_child_is_described_until_it_ends() {
        let mut sh = std::process::Command::new("sh");
        sh.args(["-c", "echo; read x"]).env("MARK", "1").current_dir("/");
        let mut child = sh
            .stdin(std::process::Stdio::piped())
            .stdout(std::process::Stdio::piped())
            .spawn()
            .unwrap();
        std::io::Read::read_exact(child.stdout.as_mut().unwrap(), &mut [0]).unwrap();
        let process = Process::with_pid(child.id());
        assert!(process.is_alive() && process.started_with_any(&["MARK=1"]));
        assert_eq!(process.arguments(), ["sh", "-c", "echo; read x"]);
        assert_eq!(process.ancestors().next(), Some(Process::current()));
        assert_eq!(directory(child.id() as i32), Some("/".into()));
        assert!(!Process { started: Some("1".to_owned()), ..process.clone() }.is_alive());
        child.wait().unwrap();
        assert!(!process.is_alive());
    }
}
