//! A handoff's two waits, beside those of a shell that asks the same question by itself.

use super::measure::{Report, Target, medians, time};
use super::screen::Screen;
use anyhow::{Result, ensure};
use std::path::Path;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};
use testkit::{Run, World};

const ROUNDS: usize = 61;
/// The prompt differs from the command's own text, which is shown first.
const ASKS: &str = "printf 'Ready%s' '?'; read answer";
const PROMPT: &str = "Ready?";
const TARGET: Target = Target::AtMostMsMore(20.0);

#[derive(Clone, Copy)]
enum Leg {
    ToPrompt,
    ToResult,
}

pub fn run(binaries: &Path, report: &mut Report) -> Result<()> {
    for seat in ["foreground", "window"] {
        let mut world = World::with_binaries(binaries);
        world.write("home/.claude/claude-term/config.toml", "[gate]\nallow = ['(printf|seq) .*']");
        world.set("CLAUDE_CODE_SHELL_PREFIX", binaries.join("ct-route"));
        // With a tmux server up, its clients are looked for too.
        world.run(&["claude-term", "new", "work"]).ok();
        let mut person = if seat == "window" {
            world.run(&["handoff-exec", "start"]).ok();
            Screen::open(world.call(&["claude-term", "attach", "handoff"]))?
        } else {
            Screen::open(world.call(&["handoff-exec", "start", "--foreground"]))?
        };
        person.read_until("watching")?;

        let line = world.wrapped("true", &format!("ct-use handoff && {ASKS}"));
        for words in [&["handoff-exec", "run", ASKS][..], &["ct-route", &line]] {
            for (leg, what) in
                [(Leg::ToPrompt, "request to prompt"), (Leg::ToResult, "finish to result")]
            {
                let ours = &mut || {
                    let start = Instant::now();
                    let call = world.call(words).stdout(Stdio::null()).spawn()?;
                    let took = answer(&mut person, start, call, leg)?;
                    person.read_until("exit 0").map(|()| took)
                };
                let shell = &mut || {
                    let start = Instant::now();
                    let (mut screen, shell) = Screen::with(world.call(&["bash", "-c", ASKS]))?;
                    answer(&mut screen, start, shell, leg)
                };
                let [ours, shell] = medians(ROUNDS, [ours, shell])?;
                let measure = format!("Handoff: {what}, {}, {seat} watcher", words[0]);
                report.compare(&measure, ours, ("bash on a terminal", shell), TARGET)?;
            }
        }
        if seat == "foreground" {
            output(&world, &mut person, report)?;
        }
        let status = &mut || time(&mut world.call(&["claude-term", "status"]));
        let tmux = &mut || time(&mut world.call(&["tmux", "list-windows"]));
        let [status, tmux] = medians(ROUNDS, [status, tmux])?;
        let measure = format!("`claude-term status`, {seat} watcher");
        report.compare(&measure, status, ("tmux list-windows", tmux), Target::None)?;
        if seat == "window" {
            control(&world, report)?;
        }
        world.call(&["handoff-exec", "stop"]).run().ok();
    }
    Ok(())
}

/// The floors are what tmux takes to open, list and close a window.
fn control(world: &World, report: &mut Report) -> Result<()> {
    let timed = |words: &'static [&'static str]| move || time(&mut world.call(words));
    let [stop, open, start, list, status, close] = medians(
        21,
        [
            &mut timed(&["handoff-exec", "stop"]),
            &mut timed(&["tmux", "new-window", "-d", "-n", "floor", "cat", "-"]),
            &mut timed(&["handoff-exec", "start"]),
            &mut timed(&["tmux", "list-windows"]),
            &mut timed(&["handoff-exec", "status", "--json"]),
            &mut timed(&["tmux", "kill-window", "-t", "floor"]),
        ],
    )?;
    report.compare("`handoff-exec start`", start, ("tmux new-window", open), Target::None)?;
    report.compare("`handoff-exec status`", status, ("tmux list-windows", list), Target::None)?;
    report.compare("`handoff-exec stop`", stop, ("tmux kill-window", close), Target::None)
}

fn output(world: &World, person: &mut Screen, report: &mut Report) -> Result<()> {
    let ours = &mut || {
        let start = Instant::now();
        let mut call = world.call(&["handoff-exec", "run", "seq 200000"]);
        let mut call = call.stdout(Stdio::null()).spawn()?;
        person.read_until("exit 0")?;
        Ok(call.wait().map(|_| start.elapsed())?)
    };
    let shell = &mut || {
        let start = Instant::now();
        let (mut screen, mut shell) = Screen::with(world.call(&["seq", "200000"]))?;
        screen.read_until("200000")?;
        Ok(shell.wait().map(|_| start.elapsed())?)
    };
    let [ours, shell] = medians(7, [ours, shell])?;
    report.compare("Handoff: 200,000 lines", ours, ("seq on a terminal", shell), Target::None)
}

fn answer(screen: &mut Screen, start: Instant, mut call: Child, leg: Leg) -> Result<Duration> {
    screen.read_until(PROMPT)?;
    let to_prompt = start.elapsed();
    screen.press("\r")?;
    ensure!(call.wait()?.success(), "the call failed");
    Ok(match leg {
        Leg::ToPrompt => to_prompt,
        Leg::ToResult => start.elapsed() - to_prompt,
    })
}
