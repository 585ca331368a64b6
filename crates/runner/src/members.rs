//! The processes of one call: from `/proc`, or from `ps` where that is hidden.

use rustix::process::Pid;
use std::fs;
use std::os::fd::BorrowedFd;
use std::os::unix::process::CommandExt;
use std::process::Command;

/// Where bash keeps the terminal for job control. Its subshells inherit that.
const BASHS_OWN: &str = "255";

pub struct Member {
    /// None if `/proc` is hidden.
    pub pid: Option<i32>,
    pub group: Pid,
    pub is_stopped: bool,
}

impl Member {
    /// True also if it cannot be known, as for sudo.
    pub fn has_terminal_open(&self) -> bool {
        let is_terminal = |fd: fs::DirEntry| {
            let leads_there = |file: std::path::PathBuf| {
                file.starts_with("/dev/tty") || file.starts_with("/dev/pts")
            };
            fd.file_name() != BASHS_OWN && fs::read_link(fd.path()).map_or(true, leads_there)
        };
        let descriptors = self.pid.and_then(|pid| fs::read_dir(format!("/proc/{pid}/fd")).ok());
        descriptors.is_none_or(|descriptors| descriptors.flatten().any(is_terminal))
    }
}

/// `root` and its descendants, each after its parent.
pub fn below(root: Pid) -> Vec<Member> {
    let (mut pending, mut members) = (vec![root.as_raw_pid()], Vec::new());
    while let Some(pid) = pending.pop() {
        for thread in fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten() {
            let children = fs::read_to_string(thread.path().join("children")).unwrap_or_default();
            pending.extend(children.split_whitespace().flat_map(str::parse::<i32>));
        }
        let is_stopped =
            fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| stat.contains(") T "));
        let group = group_of(pid);
        members.extend(group.map(|group| Member { pid: Some(pid), group, is_stopped }));
    }
    members
}

pub fn on_terminal(terminal: BorrowedFd) -> Option<Vec<Member>> {
    let name = rustix::termios::ttyname(terminal, Vec::new()).ok()?;
    let name = name.to_string_lossy();
    let mut ps = Command::new("/bin/ps");
    ps.args(["-o", "stat=", "-o", "pgid=", "-t", name.trim_start_matches("/dev/")]);
    // In the call's group, it would be taken for one of the call's programs.
    let listed = ps.process_group(0).output().ok()?;
    let member = |line: &str| {
        let group = Pid::from_raw(line.split_whitespace().last()?.parse().ok()?)?;
        Some(Member { pid: None, group, is_stopped: line.trim_start().starts_with('T') })
    };
    Some(String::from_utf8_lossy(&listed.stdout).lines().filter_map(member).collect())
}

/// None also for a group whose leader is outside our sandbox, which the system reports as 0.
#[allow(unsafe_code)]
pub fn group_of(pid: i32) -> Option<Pid> {
    // SAFETY: it only reads a number.
    Pid::from_raw(unsafe { libc::getpgid(pid) }.max(0))
}
