//! The day's script. With claude-term, the agent writes what the installed rule and skill say. Without
//! it, the agent uses Claude Code's own background calls, and never wastes a call on waiting.

use serde_json::{Value, json};
use std::net::TcpListener;
use testkit::World;

pub const SESSIONS: usize = 3;

#[derive(Clone)]
pub struct Task {
    pub session: usize,
    pub prompt: &'static str,
    /// Each call, and a text that its result must hold.
    pub steps: Vec<(Call, &'static str)>,
    /// A window, and what the person then finds there.
    pub leaves: Option<(&'static str, &'static str)>,
}

#[derive(Clone)]
pub enum Call {
    Tool(&'static str, Value),
    /// Reads the new output of the session's last background call, once it has the expected text.
    ReadBackground,
    StopBackground,
}

fn bash(command: &str) -> Call {
    Call::Tool("Bash", json!({"command": command}))
}

fn background(command: &str) -> (Call, &'static str) {
    (Call::Tool("Bash", json!({"command": command, "run_in_background": true})), "background")
}

fn skill() -> (Call, &'static str) {
    (Call::Tool("Skill", json!({"skill": "shared-terminals"})), "shared-terminals")
}

fn task(session: usize, prompt: &'static str, steps: Vec<(Call, &'static str)>) -> Task {
    Task { session, prompt, steps, leaves: None }
}

pub fn script(has_windows: bool, world: &World) -> Vec<Task> {
    let mut tasks = Vec::from(dev_server(has_windows));
    tasks.extend([test_watcher(has_windows, world), debugger(has_windows)]);
    let checks = vec![
        (bash("git status --short"), "NEWS"),
        (bash("git diff"), "+Version 2"),
        (bash("make check"), "part 40"),
        (bash("ssh -F ~/staging staging 'echo up on ${SSH_CONNECTION:+staging}'"), "up on staging"),
    ];
    tasks.push(task(2, "Check the change, and staging over ssh", checks));
    if has_windows {
        tasks.extend(work_that_needs_the_person());
    }
    tasks
}

fn dev_server(has_windows: bool) -> [Task; 2] {
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let serve = format!("npm run dev -- --port {port}");
    let fetch = (bash(&format!("curl -s --noproxy '*' http://127.0.0.1:{port}/")), "The shop");
    let (start, stop) = if has_windows {
        let serve = bash(&format!("ct-use web --until 'Local:' && {serve}"));
        (vec![skill(), (serve, "Local:"), fetch], (bash("ct-use web --stop"), ""))
    } else {
        let ready = (Call::ReadBackground, "Local:");
        (vec![background(&serve), ready, fetch], (Call::StopBackground, "stopped"))
    };
    [
        Task { leaves: Some(("web", "Local:")), ..task(0, "Start the dev server", start) },
        task(0, "Stop the dev server", vec![stop]),
    ]
}

fn test_watcher(has_windows: bool, world: &World) -> Task {
    let file = world.path("project/.claude/worktrees/fix/total.js");
    let edit =
        json!({"file_path": file, "old_string": "price + count", "new_string": "price * count"});
    let fix = [
        (Call::Tool("Read", json!({"file_path": file})), "price + count"),
        (Call::Tool("Edit", edit), "updated"),
    ];
    let mut steps = vec![(Call::Tool("EnterWorktree", json!({"name": "fix"})), "worktrees/fix")];
    if has_windows {
        steps.extend([
            skill(),
            (bash("ct-use tests --until 'Watching for' && npm test"), "1 failed"),
        ]);
        steps.extend(fix);
        steps.push((bash("ct-read tests --until 'Waiting for'"), "1 passed"));
        steps.push((bash("ct-use tests --stop"), ""));
    } else {
        steps.extend([background("npm test"), (Call::ReadBackground, "Watching for")]);
        steps.extend(fix);
        steps.extend([(Call::ReadBackground, "Waiting for"), (Call::StopBackground, "stopped")]);
    }
    Task {
        leaves: Some(("tests", "1 passed")),
        ..task(1, "Fix the total in a worktree, with a test watcher", steps)
    }
}

/// The agent takes two looks, and the second depends on the first.
fn debugger(has_windows: bool) -> Task {
    let pdb = "python3 -m pdb -c 'break 4, total' -c continue report.py";
    let steps = if has_windows {
        let send = |line: &str| bash(&format!("ct-send pdb --reply '{line}' Enter"));
        vec![
            (bash(&format!(r"ct-use pdb --until '\(Pdb\)' && {pdb}")), "total += price"),
            (send("p name"), "'cake'"),
            (send("p dict(rows)[name]"), "'4'"),
            (bash("ct-send pdb C-d"), ""),
        ]
    } else {
        let rerun = |line: &str| bash(&format!("echo '{line}' | {pdb}"));
        vec![(rerun("p name"), "'cake'"), (rerun("p dict(rows)[name]"), "'4'")]
    };
    task(1, "Debug the report", steps)
}

/// Plain Claude Code has no terminal on which to ask.
fn work_that_needs_the_person() -> [Task; 4] {
    let commit = vec![
        (bash("git commit -S -am 'Announce version 2'"), "1 file changed"),
        (bash("git log -1 --show-signature"), "Good signature"),
    ];
    let ssh = bash("ssh -F ~/production production 'echo up on ${SSH_CONNECTION:+production}'");
    [
        task(2, "Make a signed commit", commit),
        task(2, "Install it with sudo", vec![(bash("sudo make install"), "installed the shop")]),
        task(0, "Check production, whose ssh key is locked", vec![(ssh, "up on production")]),
        task(
            1,
            "Run the release script, which asks",
            vec![(bash("ct-use deploy -w && sh release.sh"), "released: y")],
        ),
    ]
}
