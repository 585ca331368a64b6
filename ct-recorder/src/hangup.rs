//! Ends what the agent's calls left running in the background of a window that has closed. The
//! window's shell does that only for its own jobs.

use base::process::Process;
use rustix::process::{Signal, kill_process};
use tmux::PaneId;

/// Sends SIGHUP, as a closing terminal does, so `nohup` and `setsid` still keep a process.
/// `leader` was the pane's process.
pub fn what_the_agent_left(leader: i32, pane: &PaneId) {
    let in_pane = format!("TMUX_PANE={}", pane.as_str());
    for pid in windows::processes::in_session(leader) {
        // What the window's own shell started and then disowned is meant to stay.
        let process = Process::with_pid(pid.as_raw_pid() as u32);
        if process.started_with_any(&["CLAUDECODE=1"]) || !process.started_with_any(&[&in_pane]) {
            // It may have just exited.
            let _ = kill_process(pid, Signal::HUP).and_then(|()| kill_process(pid, Signal::CONT));
        }
    }
}
