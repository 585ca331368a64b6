//! ct-route beside the hidden shell, called directly and by the real Claude Code.

use super::measure::{Report, Target, medians};
use super::windows::trial;
use anyhow::{Context, Result};
use serde_json::json;
use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use testkit::{Model, Reply, World};

const CALLS: usize = 40;

pub fn run(binaries: &Path, report: &mut Report) -> Result<()> {
    for shell in ["bash", "zsh"] {
        let [hidden, passed, routed] =
            [(false, "true"), (true, "true"), (true, "ct-use w && true")]
                .map(|(prefix, command)| in_claude_code(binaries, shell, prefix, command));
        let ((hidden, snapshot), (passed, _), (routed, _)) = (hidden?, passed?, routed?);
        let what = |call: &str| format!("{call} in Claude Code, {shell}");
        report.compare(&what("A plain call"), passed, ("no prefix", hidden), Target::None)?;
        report.compare(
            &what("A routed call"),
            routed,
            ("hidden shell", hidden),
            Target::AtMostTimes(1.0),
        )?;

        let mut world = with_dotfiles(binaries, shell);
        world.set("AI_AGENT", "claude-code_agent");
        world.set("CLAUDE_CODE_SESSION_ID", "bench");
        let setup = format!("source {}", world.write("tmp/snapshot", snapshot).display());
        let (plain, aimed) =
            (world.wrapped(&setup, "true"), world.wrapped(&setup, "ct-use w && true"));
        let calls: [&[&str]; 3] =
            [&[shell, "-c", &plain], &["ct-route", &plain], &["ct-route", &aimed]];
        let [hidden, passed, routed] = &mut calls.map(|words| trial(&world, words));
        let [hidden, passed, routed] = medians(201, [hidden, passed, routed])?;
        let what = |call: &str| format!("{call} through `ct-route`, {shell}");
        report.compare(
            &what("A plain call"),
            passed,
            ("no prefix", hidden),
            Target::AtMostMsMore(1.5),
        )?;
        report.compare(
            &what("A routed call"),
            routed,
            ("hidden shell", hidden),
            Target::AtMostTimes(1.0),
        )?;
    }
    Ok(())
}

/// As many aliases and functions as a plugin manager's usual set defines.
fn with_dotfiles(binaries: &Path, shell: &str) -> World {
    let mut world = World::with_binaries(binaries);
    world.set("SHELL", world.which(shell));
    let aliases = (0..200).map(|n| format!("alias g{n}='git log -{n} --oneline'\n"));
    let body = "{\n  if [ -d \"$1\" ]; then cd \"$1\" && ls; else echo \"no $1\" >&2; fi\n}";
    let dotfile: String =
        aliases.chain((0..100).map(|n| format!("helper{n}() {body}\n"))).collect();
    world.write(&format!("home/.{shell}rc"), dotfile);
    world
}

/// The median time from the model's tool call to its next request, and the shell's snapshot.
fn in_claude_code(
    binaries: &Path,
    shell: &str,
    prefix: bool,
    command: &'static str,
) -> Result<(Duration, String)> {
    let mut world = with_dotfiles(binaries, shell);
    let seen = Arc::new(Mutex::new((Vec::new(), String::new())));
    let (record, snapshots) = (seen.clone(), world.path("home/.claude/shell-snapshots"));
    let model = Model::answering(move |request| {
        let Ok(mut record) = record.lock() else { return Reply::text("failed") };
        let (moments, snapshot) = &mut *record;
        moments.push(Instant::now());
        if request.turn() < CALLS {
            return Reply::bash(command);
        }
        let files = fs::read_dir(&snapshots).into_iter().flatten().flatten();
        *snapshot = files.filter_map(|file| fs::read_to_string(file.path()).ok()).collect();
        Reply::text("done")
    });
    world.use_claude(&model);
    let prefix = if prefix { world.which("ct-route") } else { "".into() };
    let settings =
        json!({"env": {"CLAUDE_CODE_SHELL_PREFIX": prefix}, "permissions": {"allow": ["Bash"]}});
    world.write("home/.claude/settings.json", settings.to_string());
    world.run(&["claude", "-p", "go", "--permission-mode", "default"]).ok();
    let (moments, snapshot) = seen.lock().ok().context("the model failed")?.clone();
    let mut gaps: Vec<_> = moments.windows(2).map(|pair| pair[1] - pair[0]).collect();
    Ok((*gaps.select_nth_unstable(CALLS / 2).1, snapshot))
}
