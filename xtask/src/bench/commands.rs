//! The window tools beside a hidden shell, tmux itself and `tmux-cli`.

use super::measure::{Report, Target, figure, medians, python_peer, time};
use super::screen::Screen;
use super::verbs;
use anyhow::{Context, Result};
use std::io::{self, Read};
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};
use testkit::{Run, World};

pub fn run(binaries: &Path, report: &mut Report) -> Result<()> {
    for shell in ["bash", "zsh", "fish", "dash"] {
        per_shell(&world(binaries, shell), shell, report)?;
    }
    let world = world(binaries, "bash");
    beside_peer(&world, report)?;
    verbs::small(&world, "1 window", report)?;
    much_output(&world, report)?;
    verbs::large(&self::world(binaries, "bash"), report)?;
    for number in 1..100 {
        world.run(&["ct-run", &format!("w{number}"), "true"]).ok();
    }
    verbs::small(&world, "100 windows", report)
}

fn world(binaries: &Path, shell: &str) -> World {
    let mut world = World::with_binaries(binaries);
    world.set("SHELL", world.which(shell));
    world.write("home/.zshrc", "");
    world.write("home/.local/share/fish/generated_completions/.keep", "");
    world.run(&["ct-run", "w", "true"]).ok();
    world
}

pub fn trial<'a>(world: &'a World, words: &'a [&str]) -> impl FnMut() -> Result<Duration> + 'a {
    move || time(&mut world.call(words))
}

fn per_shell(world: &World, shell: &str, report: &mut Report) -> Result<()> {
    let hidden = &mut trial(world, &["bash", "-c", "true"]);
    let [ours, theirs] = medians(501, [&mut trial(world, &["ct-run", "w", "--", "true"]), hidden])?;
    let target = match shell {
        "fish" => Target::AtMostTimes(5.0),
        "dash" => Target::None,
        _ => Target::AtMostTimes(2.0),
    };
    report.compare(
        &format!("Warm `ct-run w -- true`, {shell}"),
        ours,
        ("bash -c true", theirs),
        target,
    )?;

    let first = &mut || {
        let took = time(&mut world.call(&["ct-run", "new", "true"]));
        world.run(&["claude-term", "kill", "new"]).ok();
        took
    };
    let own_start = &mut || {
        let start = Instant::now();
        let (mut screen, mut shell) = Screen::with(world.call(&[shell, "-l"]))?;
        screen.press("echo rea''dy\r")?;
        screen.read_until("ready")?;
        let took = start.elapsed();
        shell.kill()?;
        Ok(shell.wait().map(|_| took)?)
    };
    let promptless = &mut || {
        let mut call = world.call(&[shell, "-l", "-i", "-c", "true"]);
        time(call.stdin(Stdio::null()).stderr(Stdio::null()))
    };
    let [ours, own_start, promptless] = medians(41, [first, own_start, promptless])?;
    let target = if shell == "dash" { Target::None } else { Target::AtMostMsMore(25.0) };
    let measure = format!("First command in a new window, {shell}");
    report.compare(&measure, ours, ("its own start", own_start), target)?;
    report.compare(&measure, ours, ("with no prompt", promptless), target)
}

fn beside_peer(world: &World, report: &mut Report) -> Result<()> {
    let peer = python_peer("claude-code-tools", "tmux-cli")?;
    let pane = world.tmux(&["new-window", "-d", "-P", "-F", "#{pane_id}", "-n", "peer"]);
    let inside = world.tmux(&["display", "-p", "#{socket_path},#{pid},0"]);
    let by_peer = |words: &[&str]| {
        let mut call = world.command(&peer);
        time(call.args(words).arg(format!("--pane={}", pane.trim())).env("TMUX", inside.trim()))
    };
    let [ours, theirs] = medians(
        7,
        [&mut trial(world, &["ct-run", "w", "true"]), &mut || by_peer(&["execute", "true"])],
    )?;
    report.compare(
        "Warm `ct-run w -- true`",
        ours,
        ("tmux-cli execute", theirs),
        Target::TimesFaster(20.0),
    )?;
    let [ours, theirs] =
        medians(7, [&mut trial(world, &["ct-read", "w"]), &mut || by_peer(&["capture"])])?;
    report.compare("`ct-read`", ours, ("tmux-cli capture", theirs), Target::TimesFaster(2.0))?;
    world.tmux(&["kill-pane", "-t", pane.trim()]);

    for (seconds, rounds) in [("0.05", 31), ("1", 5)] {
        let routed = ["ct-run", "w", "sleep", seconds];
        let [ours, theirs] =
            medians(rounds, [&mut trial(world, &routed), &mut trial(world, &routed[2..])])?;
        report.compare(
            &format!("`ct-run w -- sleep {seconds}`"),
            ours,
            ("sleep alone", theirs),
            Target::AtMostMsMore(5.0),
        )?;
    }
    Ok(())
}

fn much_output(world: &World, report: &mut Report) -> Result<()> {
    let drawn = &mut || {
        let start = Instant::now();
        world.tmux(&[
            "new-window",
            "-d",
            "seq 1000000; tmux wait-for -S drawn",
            ";",
            "wait-for",
            "drawn",
        ]);
        Ok(start.elapsed())
    };
    let [ours, theirs] = medians(7, [&mut trial(world, &["ct-run", "w", "seq 1000000"]), drawn])?;
    report.compare(
        "`ct-run w -- seq 1000000`",
        ours,
        ("tmux drawing it", theirs),
        Target::AtMostTimes(1.2),
    )?;

    let gigabyte = "yes $(printf %0149d 0) | head -c 1100000000";
    let mut call =
        world.call(&["ct-run", "w", "-t", "3000", gigabyte]).stdout(Stdio::piped()).spawn()?;
    let mut output = call.stdout.take().context("no stdout")?;
    io::copy(&mut output.by_ref().take(1 << 30), &mut io::sink())?;
    report.limit(
        "Memory of `ct-run` after 1 GB",
        figure(call.id(), "VmHWM")? / 1024.0,
        16.0,
        "MB",
    )?;
    io::copy(&mut output, &mut io::sink())?;
    call.wait()?;
    let server = world.tmux(&["display", "-p", "#{pid}"]);
    let recorder = world
        .call(&["pgrep", "-P", server.trim(), "-f", "ct-recorder"])
        .run()
        .ok()
        .trim()
        .parse()?;
    report.limit(
        "Memory of the recorder after 1 GB",
        figure(recorder, "VmHWM")? / 1024.0,
        16.0,
        "MB",
    )?;

    std::thread::sleep(Duration::from_secs(1));
    let before = figure(recorder, "voluntary_ctxt_switches")?;
    std::thread::sleep(Duration::from_secs(3));
    report.limit(
        "An idle recorder, in 3 s",
        figure(recorder, "voluntary_ctxt_switches")? - before,
        0.0,
        "wake-ups",
    )
}
