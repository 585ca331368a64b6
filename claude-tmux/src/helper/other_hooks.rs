//! Waits for the user's own PermissionRequest hooks. The first answer wins, and under `claude -p`
//! theirs may allow a request that ours would deny.

use base::process::{Process, all_pids, has_proc};
use claude::wrapper::Wrapper;
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(300);
/// For Claude Code to start the other hooks, and then to take in their answers.
const TURNAROUND: Duration = Duration::from_millis(200);
/// The same time in the unit of a process's start: clock ticks on Linux, microseconds on macOS.
const SAME_MOMENT: u64 = if cfg!(target_os = "linux") { 20 } else { 200_000 };

pub fn wait() {
    std::thread::sleep(TURNAROUND);
    let (us, deadline) = (Process::current(), Instant::now() + PATIENCE);
    for hook in siblings(&us).iter().filter(|sibling| is_hook(sibling, &us)) {
        while hook.is_alive() && Instant::now() < deadline {
            std::thread::sleep(TURNAROUND / 10);
        }
    }
    std::thread::sleep(TURNAROUND);
}

/// The hooks of one request start together. A call that runs beside the request may start then too.
fn is_hook(process: &Process, us: &Process) -> bool {
    let started = |process: &Process| process.started.as_ref()?.parse::<u64>().ok();
    let project = std::env::var("CLAUDE_PROJECT_DIR").unwrap_or_default();
    let is_no_hook = |word: &String| word == held::HELPER_FLAG || Wrapper::decode(word).is_some();
    started(process)
        .zip(started(us))
        .is_some_and(|(theirs, ours)| theirs.abs_diff(ours) <= SAME_MOMENT)
        && !process.arguments().iter().any(is_no_hook)
        // macOS hides the variables of its own shells.
        && (!has_proc() || process.started_with_any(&[&format!("CLAUDE_PROJECT_DIR={project}")]))
}

fn siblings(us: &Process) -> Vec<Process> {
    let parent = |process: &Process| process.ancestors().next();
    let all = all_pids().into_iter().map(|pid| Process::with_pid(pid as u32));
    let ours = parent(us);
    all.filter(|process| parent(process) == ours).collect()
}
