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

/// It does not wait for the kernel to close the process's files, which can take 20 ms.
pub(crate) fn wait_for_exit(process: &Process, patience: Duration) -> bool {
    let began = Instant::now();
    // A process loses its arguments as soon as it has run its last instruction.
    while process.is_alive() && !process.arguments().is_empty() {
        if began.elapsed() >= patience {
            return false;
        }
        std::thread::sleep(Duration::from_micros(500).max(began.elapsed() / 50));
    }
    true
}
