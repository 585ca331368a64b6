//! A call's shell, while it runs on this process's controlling terminal.
//!
//! A program that moves to a process group of its own, as `timeout` does, is stopped by the system
//! when it uses the terminal. Nothing would ever continue it, so that is done here.

use rustix::process::{self, Pid, Signal, WaitOptions};
use rustix::termios;
use std::io;
use std::os::fd::BorrowedFd;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};

pub struct Shell(Pid);

impl Shell {
    pub fn start(command: &mut Command) -> io::Result<Shell> {
        let shell = Shell(Pid::from_child(&command.spawn()?));
        // Only now, or the shell would inherit this. It lets us hand the terminal on from the background.
        #[allow(unsafe_code)]
        for signal in [libc::SIGTTOU, libc::SIGTTIN] {
            // SAFETY: ignoring a signal runs no code of ours.
            unsafe { libc::signal(signal, libc::SIG_IGN) };
        }
        Ok(shell)
    }

    pub fn pid(&self) -> Pid {
        self.0
    }

    /// Its status once it has ended. Call it at each SIGCHLD.
    pub fn status(&self, terminal: Option<BorrowedFd>) -> io::Result<Option<ExitStatus>> {
        let options = WaitOptions::NOHANG | WaitOptions::UNTRACED;
        let Some((_, status)) = process::waitpid(Some(self.0), options)? else { return Ok(None) };
        match (status.stopping_signal(), terminal) {
            (None, _) => return Ok(Some(ExitStatus::from_raw(status.as_raw()))),
            (Some(libc::SIGTTIN | libc::SIGTTOU), Some(terminal)) => {
                bring_to_front(process::getpgid(Some(self.0))?, terminal)
            }
            _ => {}
        }
        Ok(None)
    }

    /// The process group of the program that it started last, where the system tells.
    pub fn newest_job(&self) -> Option<Pid> {
        process::getpgid(Pid::from_raw(children(self.0.as_raw_pid()).pop()?)).ok()
    }

    /// The name of the program that it started last, and so on down, where the system tells.
    pub fn innermost_program(&self) -> Option<String> {
        let last_child = |pid: &i32| children(*pid).pop();
        let innermost = std::iter::successors(Some(self.0.as_raw_pid()), last_child).last()?;
        base::process::inspect(innermost).filter(|_| base::process::has_proc()).map(|it| it.name)
    }

    /// Gives the terminal to a program that was stopped for using it. Only its parent is told of
    /// that, so call this now and then.
    pub fn continue_stopped(&self, terminal: BorrowedFd) {
        let front = termios::tcgetpgrp(terminal).ok();
        let mut groups = stopped_groups(self.0, terminal).into_iter().filter_map(Pid::from_raw);
        if let Some(group) = groups.find(|group| Some(*group) != front) {
            bring_to_front(group, terminal);
        }
    }
}

fn bring_to_front(group: Pid, terminal: BorrowedFd) {
    // The group may have ended meanwhile.
    let _ = termios::tcsetpgrp(terminal, group);
    let _ = process::kill_process_group(group, Signal::CONT);
}

fn stopped_groups(shell: Pid, terminal: BorrowedFd) -> Vec<i32> {
    if base::process::has_proc() {
        return stopped_below(shell.as_raw_pid());
    }
    let Ok(name) = termios::ttyname(terminal, Vec::new()) else { return Vec::new() };
    let name = name.to_string_lossy();
    let mut ps = Command::new("ps");
    let listed =
        ps.args(["-o", "stat=", "-o", "pgid=", "-t", name.trim_start_matches("/dev/")]).output();
    let listed = listed.map(|ps| String::from_utf8_lossy(&ps.stdout).into_owned());
    let group = |line: &str| line.trim().strip_prefix('T')?.split_whitespace().last()?.parse().ok();
    listed.unwrap_or_default().lines().filter_map(group).collect()
}

fn stopped_below(root: i32) -> Vec<i32> {
    let (mut pending, mut groups) = (vec![root], Vec::new());
    while let Some(pid) = pending.pop() {
        pending.extend(children(pid));
        let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
        if stat.contains(") T ") && has_terminal_open(pid) {
            groups.extend(base::process::inspect(pid).map(|stopped| stopped.group));
        }
    }
    groups
}

fn children(pid: i32) -> Vec<i32> {
    let listed = std::fs::read_to_string(format!("/proc/{pid}/task/{pid}/children"));
    listed.unwrap_or_default().split_whitespace().flat_map(str::parse).collect()
}

/// If not, somebody has stopped it on purpose. Another user's program, such as sudo, does not tell.
fn has_terminal_open(pid: i32) -> bool {
    let is_terminal = |fd: std::fs::DirEntry| {
        std::fs::read_link(fd.path())
            .map_or(true, |file| file.starts_with("/dev/tty") || file.starts_with("/dev/pts"))
    };
    std::fs::read_dir(format!("/proc/{pid}/fd")).map_or(true, |fds| fds.flatten().any(is_terminal))
}
