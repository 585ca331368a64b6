//! Each verb and page in a busy home, and in one with ten times as much of everything. None should
//! take much more than ten times as long there.

mod home;

use super::console::{Site, Stopwatch};
use super::inbox::time_dashboard;
use super::measure::{Report, Target, medians, time};
use anyhow::{Result, ensure};
use home::{Home, LAST_WORDS, OLDEST_COMMAND, UNUSUAL};
use std::fs::File;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant, SystemTime};
use testkit::{PATIENCE, Run};

const ROUNDS: usize = 5;

const VERBS: [&str; 15] = [
    "claude-term",
    "claude-term status",
    "claude-term list",
    "claude-term prune",
    "claude-term share w0",
    "ct-inbox",
    "ct-inbox --json",
    "ct-log",
    "ct-log --all",
    "ct-log --all --failed",
    "ct-log --all --since 1d --json",
    "ct-log --all --session nobody",
    "ct-mirror list",
    "ct-mirror pending",
    "ct-mirror controls other-0",
];

/// Each page's name and address, and what shows once it is complete.
const PAGES: [(&str, &str, &str, &str); 5] = [
    ("Needs you", "inbox", ".cards", "permission prompt"),
    ("Sessions", "sessions", ".view", "Why does job"),
    ("Terminals", "terminals", ".view", "w19"),
    ("History", "history", ".view", "exit 0"),
    ("a session's oldest command", "history/oldest", ".view", OLDEST_COMMAND),
];

pub fn run(binaries: &Path, report: &mut Report) -> Result<()> {
    let homes = [Home::new(binaries, 1)?, Home::new(binaries, 10)?];
    let mut row = |what: &str, rounds, trial: &dyn Fn(usize) -> Result<Duration>| {
        let [usual, large] = medians(rounds, [&mut || trial(0), &mut || trial(1)])?;
        report.compare(what, large, ("a tenth as much", usual), Target::AtMostTimes(12.5))
    };
    for verb in VERBS {
        let words = Vec::from_iter(verb.split(' '));
        let trial = |home: usize| time(homes[home].world.call(&words).stderr(Stdio::null()));
        row(&format!("`{verb}`"), ROUNDS, &trial)?;
    }
    row("`ct-log show`, a record that is gone", ROUNDS, &|home| show_missing(&homes[home]))?;
    row("The dashboard's first item", ROUNDS, &|home| {
        time_dashboard(&homes[home].world, "permission")
    })?;
    row("`claude-term view`, until it shows a window", ROUNDS, &|home| view(&homes[home]))?;
    row("`ct-use w0 --stop`", ROUNDS, &|home| stop(&homes[home]))?;
    row("`ct-run w0`, a heredoc of 1 MB", ROUNDS, &|home| heredoc(&homes[home]))?;
    {
        let browser = Stopwatch::start(&homes[0].world)?;
        let sites = homes.iter().map(|home| Site::paired(&home.world, &browser, "Running"));
        let sites = sites.collect::<Result<Vec<_>>>()?;
        let _servers = sites.iter().map(Site::start).collect::<Result<Vec<_>>>()?;
        let unusual = format!("session/{UNUSUAL}");
        let last = ("a long reply after a long edit", &*unusual, ".transcript", LAST_WORDS);
        for (name, path, selector, text) in PAGES.into_iter().chain([last]) {
            row(&format!("Console: {name}"), 3, &|home| {
                let (page, began) = (browser.page(&sites[home].storage)?, SystemTime::now());
                let shown = page.show(&sites[home].url(&format!("/#/{path}")), selector, text)?;
                Ok(shown.duration_since(began)?)
            })?;
        }
    }
    let kill = ["claude-term", "kill", "--project"];
    row("`claude-term kill --project`", 1, &|home| time(&mut homes[home].world.call(&kill)))
}

/// The worst case: every file is searched.
fn show_missing(Home { world, .. }: &Home) -> Result<Duration> {
    let start = Instant::now();
    let shown = world.call(&["ct-log", "show", "00000000000"]).output()?;
    ensure!(shown.status.code() == Some(2), "ct-log found a record of 1970");
    Ok(start.elapsed())
}

fn view(home: &Home) -> Result<Duration> {
    let world = &home.world;
    home.as_agent(&["ct-run", "w1", "echo viewed"]).run().ok();
    let directory = world.path("project").to_string_lossy().into_owned();
    let pane = world.tmux(&["new", "-dP", "-F#{pane_id}", "-s", "mine", "-c", &directory, "cat"]);
    let mut view = world.call(&["claude-term", "view"]);
    view.env("TMUX", world.tmux_socket()).env("TMUX_PANE", pane.trim());
    let start = Instant::now();
    time(&mut view)?;
    while !world.tmux(&["capture-pane", "-p", "-t", "mine:0.1"]).contains("viewed") {
        ensure!(start.elapsed() < PATIENCE, "the view shows no window");
    }
    let took = start.elapsed();
    world.tmux(&["kill-session", "-t", "mine"]);
    Ok(took)
}

fn stop(home: &Home) -> Result<Duration> {
    home.as_agent(&["ct-run", "w0", "--until", "up", "echo up; sleep 100"]).run().ok();
    time(home.as_agent(&["ct-use", "w0", "--stop"]).stderr(Stdio::null()))
}

fn heredoc(Home { world, scale, .. }: &Home) -> Result<Duration> {
    let text = "It's a line with `quotes`, a $variable, é and git\n".repeat(2000 * scale);
    let script = world.write("tmp/script", format!("cat >/dev/null <<'END'\n{text}END\n"));
    time(world.call(&["ct-run", "w0"]).stdin(File::open(script)?))
}
