//! Ends what the agent's calls left running in the background of a window that has closed. The
//! window's shell does that only for its own jobs.

use base::process::{self, Process};
use rustix::process::{Pid, Signal, getsid, kill_process};
use tmux::PaneId;

/// Sends SIGHUP, as a closing terminal does, so `nohup` and `setsid` still keep a process.
/// `leader` was the pane's process.
pub fn what_the_agent_left(leader: i32, pane: &PaneId) {
    let in_pane = format!("TMUX_PANE={}", pane.as_str());
    for pid in all_processes().into_iter().filter_map(Pid::from_raw) {
        if getsid(Some(pid)).ok() != Pid::from_raw(leader) {
            continue;
        }
        // What the window's own shell started and then disowned is meant to stay.
        let process = Process::with_pid(pid.as_raw_pid() as u32);
        if process.started_with_any(&["CLAUDECODE=1"]) || !process.started_with_any(&[&in_pane]) {
            // It may have just exited.
            let _ = kill_process(pid, Signal::HUP).and_then(|()| kill_process(pid, Signal::CONT));
        }
    }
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
