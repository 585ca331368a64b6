//! Sums up what the threads of a terminal's foreground job are blocked in.

use super::Activity;
use super::thread::{self, Blocked};
use crate::shell::is_relay;
use base::process::inspect;
use rustix::fs::{Mode, OFlags};
use std::fs;
use std::path::{Path, PathBuf};

/// A job with more threads than this is working.
const MOST_THREADS: usize = 1024;

pub fn activity(root: i32, tty: &Path) -> Activity {
    let mut activity = Activity::default();
    let (mut pending, mut seen, mut found) = (vec![root], 0, false);
    while let Some(pid) = pending.pop() {
        let Some(process) = inspect(pid) else { continue };
        let tasks = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
        let tasks: Vec<_> = tasks.map(|task| task.path()).collect();
        seen += tasks.len();
        if seen > MOST_THREADS {
            return Activity { works: true, ..activity };
        }
        let children = children(&tasks);
        if process.group == process.foreground {
            found = true;
            let threads: Vec<_> = tasks.iter().map(|task| thread::blocked(task, tty)).collect();
            let mut own = of_process(&threads, !children.is_empty());
            if is_relay(&process.name) {
                // It watches the terminal the whole time, for a program that we cannot see.
                own = Activity { works: own.works, hidden: true, ..Activity::default() };
            } else if threads == [Blocked::Hidden] {
                own.reads = has_reader(tty);
            }
            activity = merged(activity, own);
        }
        pending.extend(children);
    }
    Activity { hidden: activity.hidden || !found, ..activity }
}

fn children(tasks: &[PathBuf]) -> Vec<i32> {
    let lists = tasks.iter().flat_map(|task| fs::read_to_string(task.join("children")));
    lists
        .flat_map(|list| Vec::from_iter(list.split_whitespace().flat_map(str::parse::<i32>)))
        .collect()
}

/// `threads` are in the order of their creation.
fn of_process(threads: &[Blocked], has_children: bool) -> Activity {
    let any = |wanted: fn(&Blocked) -> bool| threads.iter().any(wanted);
    let reads = any(|thread| *thread == Blocked::Reading);
    let watches = any(|thread| matches!(thread, Blocked::Watching { .. } | Blocked::Pausing));
    let sleeps = |(index, thread): (usize, &Blocked)| match thread {
        // Node's first helper thread only times the garbage collector.
        Blocked::Polling => index != 1,
        other => matches!(other, Blocked::Sleeping | Blocked::Watching { among_others: true }),
    };
    // While the program's own thread reads, its runtime's timers (Go's, Java's) move nothing on.
    let leader_reads = threads.iter().find(|it| **it != Blocked::Idle) == Some(&Blocked::Reading);
    // A launcher such as npm keeps timers while it waits for its child.
    let is_launcher = has_children && !reads && !watches;
    Activity {
        reads,
        watches,
        pauses: any(|thread| *thread == Blocked::Pausing),
        works: any(|thread| *thread == Blocked::Running),
        sleeps: !leader_reads && !is_launcher && threads.iter().enumerate().any(sleeps),
        hidden: any(|thread| *thread == Blocked::Hidden),
    }
}

fn merged(a: Activity, b: Activity) -> Activity {
    Activity {
        reads: a.reads || b.reads,
        watches: a.watches || b.watches,
        pauses: a.pauses || b.pauses,
        works: a.works || b.works,
        sleeps: a.sleeps || b.sleeps,
        hidden: a.hidden || b.hidden,
    }
}

/// Whether anything is blocked in `read` on the terminal, which takes no right to trace it. Linux
/// admits one reader at a time, and turns a second away even if it asks for no bytes.
fn has_reader(tty: &Path) -> bool {
    let flags = OFlags::RDONLY | OFlags::NOCTTY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    rustix::fs::open(tty, flags, Mode::empty())
        .is_ok_and(|tty| rustix::io::read(tty, &mut [0u8; 0]) == Err(rustix::io::Errno::AGAIN))
}
