//! The installer, the doctor, the switch and completion, each beside the least that its job takes.

use super::measure::{Report, Target, medians, time};
use crate::dist;
use anyhow::Result;
use serde_json::json;
use std::path::Path;
use std::process::Command;
use testkit::World;

const SETTINGS: &str = "home/.claude/settings.json";
const SLOW_ROUNDS: usize = 5;
const QUICK_ROUNDS: usize = 31;

pub fn run(binaries: &Path, report: &mut Report) -> Result<()> {
    for (size, rules) in [("10 rules", 10), ("50,000 rules", 50_000)] {
        let world = World::with_binaries(binaries);
        world.write(SETTINGS, settings(rules));
        installer(&world, binaries, size, report)?;
        world.run(&["claude-term", "install"]).ok();
        world.run(&["claude-term", "new", "build"]).ok();
        doctor(&world, size, report)?;
        // These read no settings.
        if rules == 10 {
            switch_and_completion(&world, report)?;
        }
    }
    Ok(())
}

/// As they grow from "don't ask again", with one deny rule in ten.
fn settings(rules: usize) -> String {
    let rule = |number| format!("Bash(npm run task-{number} --workspace packages/app:*)");
    let (deny, allow) = (0..rules / 10, rules / 10..rules);
    let [deny, allow] = [deny, allow].map(|numbers| Vec::from_iter(numbers.map(rule)));
    format!("{:#}\n", json!({"model": "opus", "permissions": {"allow": allow, "deny": deny}}))
}

/// The floors do the same to the binaries and the settings, with no checks and no editing.
fn installer(world: &World, binaries: &Path, size: &str, report: &mut Report) -> Result<()> {
    let tools = dist::tools()?.into_iter().map(|tool| binaries.join(tool));
    let files: Vec<_> = tools.chain([world.write("own.json", world.read(SETTINGS))]).collect();
    let floor = |script: &str| time(world.call(&["sh", "-ec", script, "sh"]).args(&files));
    let ours = |words: &[&str]| time(world.command("claude-term").args(words));
    let [dry, read, first, copy, again, compare, uninstall, remove] = medians(
        SLOW_ROUNDS,
        [
            &mut || ours(&["install", "--dry-run"]),
            &mut || floor(r#"cksum "$@""#),
            &mut || ours(&["install"]),
            &mut || floor(r#"mkdir copy; cp "$@" copy; sync copy/*"#),
            &mut || ours(&["install"]),
            &mut || floor(r#"cksum "$@" copy/*"#),
            &mut || ours(&["uninstall"]),
            &mut || floor("cksum copy/*; rm -r copy"),
        ],
    )?;
    for (what, ours, floor) in [
        ("install --dry-run`", dry, ("cksum", read)),
        ("install`", first, ("cp and sync", copy)),
        ("install` again", again, ("cksum of both copies", compare)),
        ("uninstall`", uninstall, ("cksum and rm", remove)),
    ] {
        report.compare(&format!("`claude-term {what}, {size}"), ours, floor, Target::None)?;
    }
    Ok(())
}

/// The installed copy runs, as it does for a user. The floor is its round trip alone.
fn doctor(world: &World, size: &str, report: &mut Report) -> Result<()> {
    // Not this machine's own, and not its start-up time.
    world.script("claude", &format!("#!/bin/sh\necho {}\n", testkit::CLAUDE_VERSION));
    let installed = world.path("home/.claude/bin/claude-term");
    let ours = &mut || time(world.command(&installed).arg("doctor"));
    let trip = &mut || time(&mut world.call(&["sh", "-ec", "ct-run w true; claude-term kill w"]));
    let [ours, trip] = medians(SLOW_ROUNDS, [ours, trip])?;
    let floor = ("a command in a new window", trip);
    report.compare(&format!("`claude-term doctor`, {size}"), ours, floor, Target::None)
}

fn switch_and_completion(world: &World, report: &mut Report) -> Result<()> {
    let ours = |words: &'static [&str]| move || time(world.command("claude-term").args(words));
    let floor = |mut command: Command| move || time(&mut command);
    let [off, on, script, option, bash, window, tmux] = medians(
        QUICK_ROUNDS,
        [
            &mut ours(&["off"]),
            &mut ours(&["on"]),
            &mut ours(&["completions", "zsh"]),
            &mut ours(&["complete", "--", "ct-read", "--f"]),
            &mut floor(world.call(&["bash", "-c", "true"])),
            &mut ours(&["complete", "--", "ct-read", "b"]),
            &mut floor(world.call(&["tmux", "list-windows"])),
        ],
    )?;
    let (bash, tmux) = (("bash -c true", bash), ("tmux list-windows", tmux));
    for (measure, ours, floor) in [
        ("`claude-term off`", off, bash),
        ("`claude-term on`", on, bash),
        ("`claude-term completions zsh`", script, bash),
        ("Tab on an option", option, bash),
        ("Tab on a window's name", window, tmux),
    ] {
        report.compare(measure, ours, floor, Target::None)?;
    }
    Ok(())
}
