//! The processes that were started in a window.

use base::process;
use rustix::process::Pid;

/// Those in the session of the pane's process `leader`, which need not be alive.
pub fn in_session(leader: i32) -> impl Iterator<Item = Pid> {
    let all = process::all_pids().into_iter().filter_map(Pid::from_raw);
    all.filter(move |pid| session_of(*pid) == leader)
}

/// rustix's `getsid` cannot give the 0 of a kernel thread.
#[allow(unsafe_code)]
fn session_of(pid: Pid) -> i32 {
    // SAFETY: it takes a number and touches no memory.
    unsafe { libc::getsid(pid.as_raw_pid()) }
}
