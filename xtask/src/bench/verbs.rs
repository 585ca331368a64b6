//! Each verb of the window tools, beside the nearest thing that tmux or a hidden shell does.

use super::commands::trial;
use super::measure::{Report, Target, medians, time};
use anyhow::{Context, Result};
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Instant;
use testkit::World;

const HIDDEN: &str = "bash -c true";
const CAPTURE: &str = "tmux capture-pane -p -t claude:=w";

/// In order: the reads find what the last run printed.
const VERBS: [(&str, &str); 16] = [
    ("ct-run w true", HIDDEN),
    ("claude-term run w true", HIDDEN),
    ("ct-run w --json true", HIDDEN),
    ("ct-run w -C . true", HIDDEN),
    ("ct-run w --detach true", HIDDEN),
    ("ct-run w --until up echo up", HIDDEN),
    ("ct-read w", CAPTURE),
    ("ct-read w --new", CAPTURE),
    ("ct-read w --wait", CAPTURE),
    ("claude-term prune", "tmux list-windows"),
    ("ct-read w --idle 0.01", "sleep 0.01"),
    ("ct-send w C-e", "tmux send-keys -t claude:=w C-e"),
    ("claude-term list", "tmux list-windows"),
    ("claude-term attach w", "tmux has-session"),
    ("claude-term share other", "tmux set-option -w -t claude:=w @a 1"),
    ("claude-term status", "tmux list-windows"),
];

/// `world` has the window `w`; `among` says how many more.
pub fn small(world: &World, among: &str, report: &mut Report) -> Result<()> {
    let mut row = |verb: &str, floor: &str, [ours, theirs]: [_; 2]| {
        let floor = floor.split(' ').take(2).collect::<Vec<_>>().join(" ");
        report.compare(&format!("`{verb}`, {among}"), ours, (&floor, theirs), Target::None)
    };
    world.run(&["claude-term", "new", "other"]).ok();
    for (verb, floor) in VERBS {
        let [ours, theirs] = [verb, floor].map(|line| line.split(' ').collect::<Vec<_>>());
        row(verb, floor, medians(101, [&mut trial(world, &ours), &mut trial(world, &theirs)])?)?;
    }
    // A reader is given a line once, so each call is another session's.
    let mut sessions = 0..;
    let until = &mut || {
        let session = sessions.next().unwrap_or_default().to_string();
        let mut call = world.call(&["ct-read", "w", "--until", "up"]);
        time(call.env("CLAUDECODE", "1").env("CLAUDE_CODE_SESSION_ID", session))
    };
    let capture = Vec::from_iter(CAPTURE.split(' '));
    row("ct-read w --until up", CAPTURE, medians(101, [until, &mut trial(world, &capture)])?)?;
    world.run(&["ct-run", "other", "--until", ">>>", "python3"]).ok();
    world.run(&["ct-read", "other", "--idle", "0.5"]).ok();
    let reply = ["ct-send", "other", "--reply", "1", "Enter"];
    let send = ["tmux", "send-keys", "-t", "claude:=w", "C-e"];
    let times = medians(21, [&mut trial(world, &reply), &mut trial(world, &send)])?;
    row("ct-send repl --reply", "tmux send-keys", times)?;
    world.run(&["claude-term", "kill", "other"]).ok();

    // tmux does not wait for a shell's prompt by itself.
    let shell = "PROMPT_COMMAND='tmux wait-for -S up' exec bash -l";
    let [new, kill, theirs_new, theirs_kill] = medians(
        21,
        [
            &mut trial(world, &["claude-term", "new", "x"]),
            &mut trial(world, &["claude-term", "kill", "x"]),
            &mut trial(
                world,
                &["tmux", "new-window", "-d", "-n", "x", shell, ";", "wait-for", "up"],
            ),
            &mut trial(world, &["tmux", "kill-window", "-t", "claude:=x"]),
        ],
    )?;
    row("claude-term new x", "tmux new-window", [new, theirs_new])?;
    row("claude-term kill x", "tmux kill-window", [kill, theirs_kill])
}

/// `world` has the window `w`.
pub fn large(world: &World, report: &mut Report) -> Result<()> {
    for tool in ["ct-send", "ct-read", "ct-use"] {
        let megabytes = world.which(tool).metadata()?.len() as f64 / 1e6;
        report.limit(&format!("The size of `{tool}`"), megabytes, 2.0, "MB")?;
    }
    let mut row = |measure: &str, floor: &str, [ours, theirs]: [_; 2]| {
        report.compare(measure, ours, (floor, theirs), Target::None)
    };
    // Window `w` has tmux's usual history, so its lines come from the recorder's log.
    world.tmux(&["set-option", "-g", "history-limit", "1100000"]);
    for window in ["w", "deep"] {
        time(&mut world.call(&["ct-run", window, "seq 1000000"]))?;
    }
    for lines in ["10000", "1000000"] {
        let (read, start) = (["ct-read", "w", "-n", lines], format!("-{lines}"));
        let capture = ["tmux", "capture-pane", "-p", "-J", "-S", &start, "-t", "claude:=deep"];
        let times = medians(5, [&mut trial(world, &read), &mut trial(world, &capture)])?;
        row(&format!("`ct-read w -n {lines}`"), "tmux capture-pane", times)?;
    }

    let text = "Lines of text, such as a heredoc or a paste has.\n";
    let heredoc = format!("cat >/dev/null <<'END'\n{}END\n", text.repeat(21_000));
    let script = world.write("tmp/script", heredoc);
    let fed = |words: &[&str]| time(world.call(words).stdin(File::open(&script)?));
    let times = medians(11, [&mut || fed(&["ct-run", "w"]), &mut || fed(&["bash"])]);
    row("`ct-run w`, a heredoc of 1 MB", "bash", times?)?;

    let typed = |words: &[&str]| {
        world.run(&["ct-run", "w", "--detach", "head -n 21002 >/dev/null"]).ok();
        Ok(fed(words)? + time(&mut world.call(&["ct-read", "w", "--wait"]))?)
    };
    let paste = ["tmux", "load-buffer", "-", ";", "paste-buffer", "-d", "-t", "claude:=w"];
    let times = medians(5, [&mut || typed(&["ct-send", "w", "-"]), &mut || typed(&paste)]);
    row("`ct-send w -`, until 1 MB is read", "tmux paste-buffer", times?)?;

    let tty = world.tmux(&["display", "-p", "-t", "claude:=w", "#{pane_tty}"]);
    let mut follower = world.call(&["ct-read", "w", "--follow"]).stdout(Stdio::piped()).spawn()?;
    let mut lines = BufReader::new(follower.stdout.take().context("no stdout")?).lines();
    let [delay] = medians(
        21,
        [&mut || {
            let start = Instant::now();
            fs::write(tty.trim(), "tick\n")?;
            lines.find(|line| line.as_ref().is_ok_and(|line| line.ends_with("tick")));
            Ok(start.elapsed())
        }],
    )?;
    follower.kill()?;
    follower.wait()?;
    report.limit("`ct-read w --follow`, a line's delay", delay.as_secs_f64() * 1e3, 50.0, "ms")
}
