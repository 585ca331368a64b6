//! What the mod costs and how fast it streams, in the real Claude Code.

use super::measure::{Report, Target, figure, median, medians, time};
use anyhow::{Context, Result};
use serde_json::json;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Stdio;
use std::sync::mpsc;
use std::time::{Duration, Instant};
use testkit::{Model, PATIENCE, Reply, Run, World};

const ROUNDS: usize = 31;
const SESSIONS: usize = 5;
const STEPS: usize = 24;
const MORE_CALLS: usize = 6;

pub fn run(binaries: &Path, report: &mut Report) -> Result<()> {
    start_up(binaries, report)?;
    bash_calls(binaries, report)?;
    streaming(binaries, report)
}

/// With `None` for `flags`, nothing is installed.
fn world(binaries: &Path, model: &Model, flags: Option<&[&str]>) -> World {
    let mut world = World::with_binaries(binaries);
    world.use_claude(model);
    let settings = json!({"permissions": {"allow": ["Bash"]}});
    world.write("home/.claude/settings.json", settings.to_string());
    flags.map(|flags| world.call(&["claude-term", "install"]).args(flags).run().ok());
    world
}

fn start_up(binaries: &Path, report: &mut Report) -> Result<()> {
    let model = Model::scripted(Vec::new());
    let [whole, none] = [Some(&[][..]), None].map(|flags| world(binaries, &model, flags));
    let ask = |world: &World| time(world.call(&["claude", "-p", "ping"]).stdin(Stdio::null()));
    let [whole, none] = medians(ROUNDS, [&mut || ask(&whole), &mut || ask(&none)])?;
    let measure = "`claude -p`, with everything installed";
    report.compare(measure, whole, ("with nothing", none), Target::AtMostTimes(1.25))
}

/// The mod costs something at each request to the model, and at each Bash call. A step runs from
/// one request to the next, so steps with many calls and with one tell the two apart.
fn bash_calls(binaries: &Path, report: &mut Report) -> Result<()> {
    let (asked, requests) = mpsc::channel();
    // A call that may write is never run beside another.
    let call = ("Bash".to_owned(), json!({"command": "touch mark"}));
    let model = Model::answering(move |request| {
        let _ = asked.send(Instant::now());
        match request.turn() {
            turn if turn >= STEPS => Reply::text("done"),
            turn => Reply::Tools(vec![call.clone(); 1 + turn % 2 * MORE_CALLS]),
        }
    });
    let worlds = [&[][..], &["--no-mod"]].map(|flags| world(binaries, &model, Some(flags)));
    let (mut steps, mut calls) = ([vec![], vec![]], [vec![], vec![]]);
    for (side, world) in worlds.iter().enumerate().cycle().take(2 * SESSIONS) {
        let terminal = world.terminal((120, 50), &["claude", "--permission-mode", "manual", "go"]);
        let times = (0..=STEPS).map(|_| requests.recv_timeout(PATIENCE));
        let times = times.collect::<Result<Vec<_>, _>>()?;
        terminal.tmux().arg("kill-server").run().ok();
        for pair in times.windows(3).step_by(2) {
            let (short, long) = (pair[1] - pair[0], pair[2] - pair[1]);
            steps[side].push(short);
            calls[side].push(long.saturating_sub(short) / MORE_CALLS as u32);
        }
    }
    let ([with, without], target) = (calls.map(median), Target::AtMostMsMore(3.0));
    report.compare("A Bash call, with the mod", with, ("--no-mod", without), target)?;
    let [with, without] = steps.map(median);
    let measure = "A request to the model and one Bash call, with the mod";
    report.compare(measure, with, ("--no-mod", without), Target::None)
}

/// From the model's reply to its line on the stdout of `watch --stream`.
fn streaming(binaries: &Path, report: &mut Report) -> Result<()> {
    let (replied, replies) = mpsc::channel();
    let model = Model::answering(move |_| {
        // The session has by then drawn the prompt, as it has before a real model's first word.
        std::thread::sleep(Duration::from_millis(200));
        let _ = replied.send(Instant::now());
        Reply::text("pong")
    });
    let world = world(binaries, &model, Some(&[]));
    let terminal = world.terminal((120, 50), &["claude", "--permission-mode", "manual"]);
    let pid = terminal.tmux().args(["display", "-p", "#{pane_pid}"]).run().ok();
    let (pid, config) = (pid.trim(), world.path("home/.claude"));
    let connect = || ::bridge::Bridge::connect(&config, pid.parse().ok()?);
    testkit::eventually(|| connect().ok_or("no bridge".to_owned()));
    let mut watch =
        world.call(&["ct-mirror", "watch", pid, "--stream"]).stdout(Stdio::piped()).spawn()?;
    let mut lines =
        BufReader::new(watch.stdout.take().context("no pipe")?).lines().map_while(Result::ok);
    let mut piece = || {
        lines.find(|line| line.contains("\"idle\"")).context("the session has ended")?;
        connect().context("no bridge")?.submit("ping")?;
        lines.find(|line| line.contains("text_delta")).context("the session has ended")?;
        Ok(replies.recv()?.elapsed())
    };
    let [piece] = medians(ROUNDS, [&mut piece])?;
    watch.kill().and_then(|()| watch.wait())?;
    report.limit(
        "A piece of the reply, to `watch --stream`",
        piece.as_secs_f64() * 1e3,
        15.0,
        "ms",
    )?;
    let bridge = world.run(&["pgrep", "-P", pid, "-f", "ct-mirror bridge"]).ok();
    report.limit(
        "The bridge's memory",
        figure(bridge.trim().parse()?, "VmHWM")? / 1024.0,
        10.0,
        "MB",
    )
}
