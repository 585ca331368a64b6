//! The processes that were started in a window.

use base::process;
use rustix::process::Pid;

/// Those in the session of the pane's process `leader`, which need not be alive.
pub fn in_session(leader: i32) -> impl Iterator<Item = Pid> {
    let all = all_processes().into_iter().filter_map(Pid::from_raw);
    all.filter(move |pid| session_of(*pid) == leader)
}

/// rustix's `getsid` cannot give the 0 of a kernel thread.
#[allow(unsafe_code)]
fn session_of(pid: Pid) -> i32 {
    // SAFETY: it takes a number and touches no memory.
    unsafe { libc::getsid(pid.as_raw_pid()) }
}

fn all_processes() -> Vec<i32> {
    if process::has_proc() {
        let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        return entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    }
    let listed = std::process::Command::new("/bin/ps").args(["-A", "-o", "pid="]).output();
    let listed = listed.map(|ps| String::from_utf8_lossy(&ps.stdout).into_owned());
    listed.unwrap_or_default().split_whitespace().flat_map(str::parse).collect()
}
