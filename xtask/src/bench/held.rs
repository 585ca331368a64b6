//! claude-tmux beside `claude -p`, a bare interactive Claude Code and claude-p from PyPI.

use super::measure::{Report, Target, figure, medians, python_peer, time};
use crate::shell;
use anyhow::{Context, Result, ensure};
use std::fs::File;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use testkit::{Model, Reply, Run, World};

const ROUNDS: usize = 15;
const IN_A_ROW: usize = 200;

pub fn run(binaries: &Path, report: &mut Report) -> Result<()> {
    let model = Model::answering(|_| Reply::text("pong"));
    let [bare, installed] = [(); 2].map(|()| {
        let mut world = World::with_binaries(binaries);
        world.use_claude(&model);
        world
    });
    installed.run(&["claude-term", "install"]).ok();
    cold(&bare, report)?;
    with_the_mod(&installed, report)?;
    interfaces(&bare, binaries, report)?;
    warm(&installed, "a --keep turn", Target::TimesFaster(2.5), report)?;
    warm(&bare, "a --keep turn with no mod", Target::None, report)?;
    in_a_row(binaries, report)
}

fn call(world: &World, words: &[&str]) -> Command {
    let mut command = world.call(words);
    command.stdin(Stdio::null());
    command
}

fn cold(world: &World, report: &mut Report) -> Result<()> {
    let peer = python_peer("claude-p", "claude-p")?;
    let mut ours = || time(&mut call(world, &["claude-tmux", "ping"]));
    let [cold, print, bare] = medians(
        ROUNDS,
        [&mut ours, &mut || time(&mut call(world, &["claude", "-p", "ping"])), &mut || {
            interactive(world)
        }],
    )?;
    let measure = "claude-tmux, a cold run with no mod";
    report.compare(measure, cold, ("interactive Claude Code", bare), Target::AtMostMsMore(50.0))?;
    report.compare(measure, cold, ("claude -p", print), Target::AtMostTimes(2.2))?;
    let words = [&*peer.to_string_lossy(), "--preserve-provider-env", "ping"];
    let [cold, theirs] = medians(5, [&mut ours, &mut || time(&mut call(world, &words))])?;
    report.compare(measure, cold, ("claude-p", theirs), Target::TimesFaster(2.5))
}

fn with_the_mod(world: &World, report: &mut Report) -> Result<()> {
    let mut ours = || time(&mut call(world, &["claude-tmux", "ping"]));
    let mut print = || time(&mut call(world, &["claude", "-p", "ping"]));
    let [cold, print, bare] = medians(ROUNDS, [&mut ours, &mut print, &mut || interactive(world)])?;
    let measure = "claude-tmux, a cold run";
    report.compare(measure, cold, ("claude -p", print), Target::AtMostTimes(1.5))?;
    report.compare(measure, cold, ("interactive Claude Code", bare), Target::None)
}

/// The other formats, the longest prompt, and the library as its example calls it.
fn interfaces(world: &World, binaries: &Path, report: &mut Report) -> Result<()> {
    // With both packages, more of what the binaries were built from is used again.
    let build =
        "build --release --locked --package claude-term --package claude-tmux --example ask";
    shell::run(shell::cargo().args(build.split(' ')))?;
    let (long, ask) =
        (world.write("long", "0123456789 abcd\n".repeat(1 << 16)), binaries.join("examples/ask"));
    let (tool, none) = (Path::new("claude-tmux"), Path::new("/dev/null"));
    let cases: [(_, _, &[&str], _); 4] = [
        ("json", tool, &["--output-format", "json", "ping"], none),
        ("stream-json", tool, &["--output-format", "stream-json", "--verbose", "ping"], none),
        ("a prompt of 1 MiB", tool, &[], &long),
        ("the library's `Runner`", &ask, &["ping"], none),
    ];
    for (case, program, words, stdin) in cases {
        let timed = |mut command: Command| {
            time(command.args(words).stdin(File::open(stdin)?).stderr(Stdio::null()))
        };
        let [ours, print] = medians(
            5,
            [&mut || timed(world.command(program)), &mut || timed(world.call(&["claude", "-p"]))],
        )?;
        report.compare(
            &format!("claude-tmux, {case}"),
            ours,
            ("claude -p", print),
            Target::AtMostTimes(2.2),
        )?;
    }
    Ok(())
}

/// From starting tmux until the answer is in the transcript. Its exit is not counted.
pub fn interactive(world: &World) -> Result<Duration> {
    let (id, sessions) =
        (claude::print::uuid(), claude::sessions::Sessions::under(world.path("home/.claude")));
    let mut tmux = call(
        world,
        &["tmux", "-L", &id[..8], "-f", "/dev/null", "new-session", "-dP", "-F", "#{pane_pid}"],
    );
    tmux.args(["claude", "--permission-mode", "manual", "--session-id", &id, "ping"]);
    let start = Instant::now();
    let pid = tmux.envs(claude::interactive::LIKE_PRINT).run().ok();
    let text = || std::fs::read_to_string(sessions.transcript(&id)?).ok();
    while !text().is_some_and(|rows| rows.contains("\"turn_duration\"")) {
        ensure!(start.elapsed() < testkit::PATIENCE, "Claude Code did not answer");
        std::thread::sleep(Duration::from_millis(3));
    }
    let (took, process) = (start.elapsed(), base::process::Process::with_pid(pid.trim().parse()?));
    world.run(&["tmux", "-L", &id[..8], "kill-server"]).ok();
    testkit::eventually(|| (!process.is_alive()).then_some(()).ok_or(String::new()));
    Ok(took)
}

fn warm(world: &World, measure: &str, target: Target, report: &mut Report) -> Result<()> {
    let [kept, printed] = [(); 2].map(|()| claude::print::uuid());
    time(&mut call(world, &["claude-tmux", "--keep", "--session-id", &kept, "ping"]))?;
    time(&mut call(world, &["claude", "-p", "--session-id", &printed, "ping"]))?;
    let [ours, theirs] = medians(
        ROUNDS,
        [
            &mut || time(&mut call(world, &["claude-tmux", "--keep", "--resume", &kept, "ping"])),
            &mut || time(&mut call(world, &["claude", "-p", "--resume", &printed, "ping"])),
        ],
    )?;
    report.compare(
        &format!("claude-tmux, {measure}"),
        ours,
        ("claude -p --resume", theirs),
        target,
    )?;
    time(&mut call(world, &["claude-tmux", "--resume", &kept, "ping"])).map(drop)
}

/// The answers are long, so that one that is cut off shows. The first waits for a look at memory.
fn in_a_row(binaries: &Path, report: &mut Report) -> Result<()> {
    let answer = "a line of the answer\n".repeat(500);
    let (go, gate) = std::sync::mpsc::channel::<()>();
    let (reply, gate) = (Reply::text(&answer), std::sync::Mutex::new(gate));
    let model = Model::answering(move |_| {
        let _ = gate.lock().map(|gate| gate.recv());
        reply.clone()
    });
    let mut world = World::with_binaries(binaries);
    world.use_claude(&model);
    let first = world.call(&["claude-tmux", "ping"]).start();
    testkit::eventually(|| model.requests().pop().ok_or(String::new()));
    let session = claude::sessions::Sessions::under(world.path("home/.claude")).live().pop();
    let keeper =
        session.and_then(|session| session.process.ancestors().next()).context("no keeper")?;
    // Not added up: nearly all of it is the same mapped program and C library.
    for (measure, pid) in [("claude-tmux, memory", first.pid()), ("its keeper, memory", keeper.pid)]
    {
        report.limit(measure, figure(pid, "VmHWM")? / 1024.0, 10.0, "MB")?;
    }
    drop(go);
    let rest = (1..IN_A_ROW).map(|_| world.run(&["claude-tmux", "--timeout", "30", "ping"]));
    let faults = [first.finish()]
        .into_iter()
        .chain(rest)
        .filter(|ran| ran.code != 0 || ran.stdout != answer);
    let faults = faults.inspect(|ran| eprintln!("exit {}: {}", ran.code, ran.stderr)).count();
    report.limit("claude-tmux, hung or cut off in 200 runs", faults as f64, 0.0, "runs")
}
