//! The processes below a shell: a picker that one of its keys has opened, or the real shell inside
//! a wrapper such as `script`.

use base::process::{self, Facts, ps};
use std::fs;
use std::path::{Path, PathBuf};
use windows::shell::{is_interactive_shell, is_relay};

/// More than this is not what a shell's start or one of its keys leaves running.
const MOST: usize = 64;

/// A program that has the terminal within the shell's own process group, as fzf has after Ctrl-R.
pub fn widget(shell: i32) -> Option<String> {
    let in_front =
        |process: &Facts| process.group == shell && !base::program::is_shell(&process.name);
    let processes = descendants(shell).into_iter().filter_map(process::inspect);
    // What feeds a picker is started before it.
    processes.filter(in_front).max_by_key(|process| process.started).map(|process| process.name)
}

/// An interactive shell that `wrapper` runs on a terminal of its own, and that terminal.
pub fn wrapped_shell(wrapper: i32, outer: &Path) -> Option<(i32, PathBuf)> {
    let name = process::inspect(wrapper)?.name;
    if is_relay(&name) && name != "script" {
        return None;
    }
    descendants(wrapper).into_iter().find_map(|pid| {
        let is_shell =
            process::inspect(pid)?.foreground > 0 && is_interactive_shell(&process::arguments(pid));
        Some((pid, is_shell.then(|| terminal_of(pid))?.filter(|tty| tty != outer)?))
    })
}

pub fn terminal_of(pid: i32) -> Option<PathBuf> {
    if process::has_proc() {
        return fs::read_link(format!("/proc/{pid}/fd/0"))
            .ok()
            .filter(|tty| tty.starts_with("/dev/pts"));
    }
    let name = ps(&["-o", "tty=", "-p", &pid.to_string()]);
    Some(Path::new("/dev").join(name.trim())).filter(|tty| !name.trim().is_empty() && tty.exists())
}

/// Nearest first.
fn descendants(root: i32) -> Vec<i32> {
    let numbers = |text: &str| Vec::from_iter(text.split_whitespace().flat_map(str::parse::<i32>));
    let table = (!process::has_proc()).then(|| numbers(&ps(&["-A", "-o", "pid=", "-o", "ppid="])));
    let children = |parent: i32| match &table {
        Some(table) => table
            .as_chunks()
            .0
            .iter()
            .filter(|[_, of]| *of == parent)
            .map(|[pid, _]| *pid)
            .collect(),
        None => {
            let tasks =
                fs::read_dir(format!("/proc/{parent}/task")).into_iter().flatten().flatten();
            let lists = tasks.flat_map(|task| fs::read_to_string(task.path().join("children")));
            numbers(&lists.collect::<String>())
        }
    };
    let (mut found, mut next) = (children(root), 0);
    while next < found.len().min(MOST) {
        found.extend(children(found[next]));
        next += 1;
    }
    found
}
