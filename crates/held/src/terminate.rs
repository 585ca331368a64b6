//! Ends a process, and waits for that.

use base::process::Process;
use rustix::process::{Pid, Signal};
use std::time::{Duration, Instant};

/// Claude Code runs its SessionEnd hooks on SIGTERM; this is above its own limit on them.
const GRACE: Duration = Duration::from_secs(6);

pub(crate) fn signal(process: &Process, signal: Signal) {
    if let Some(pid) = Pid::from_raw(process.pid as i32).filter(|_| process.is_alive()) {
        let _ = rustix::process::kill_process(pid, signal);
    }
}

/// Asks a process to end, and kills it if it does not.
pub(crate) fn terminate(process: &Process) {
    signal(process, Signal::TERM);
    signal(process, Signal::CONT);
    if !wait_for_exit(process, GRACE) {
        signal(process, Signal::KILL);
        wait_for_exit(process, GRACE);
    }
}

pub(crate) fn wait_for_exit(process: &Process, patience: Duration) -> bool {
    use rustix::event::{PollFd, PollFlags};
    use rustix::process::{WaitId, WaitIdOptions};
    let (deadline, exit) = (Instant::now() + patience, process.exit_descriptor());
    let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    // A child of ours that has not been waited for can still be signalled.
    let awaits_us = |pid| matches!(rustix::process::waitid(WaitId::Pid(pid), peek), Ok(Some(_)));
    while process.is_alive() && !Pid::from_raw(process.pid as i32).is_some_and(awaits_us) {
        if Instant::now() >= deadline {
            return false;
        }
        let mut fds = Vec::from_iter(exit.iter().map(|fd| PollFd::new(fd, PollFlags::IN)));
        let until =
            if exit.is_some() { deadline } else { Instant::now() + Duration::from_millis(2) };
        let _ = base::time::poll_until(&mut fds, Some(until));
    }
    true
}
