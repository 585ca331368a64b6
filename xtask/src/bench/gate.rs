//! The gate beside the start of a shell, and its growth with the size of a command.

use super::measure::{Report, Target, medians, time};
use crate::shell;
use anyhow::Result;
use serde_json::json;
use std::fs::File;
use std::path::Path;
use std::time::Duration;
use testkit::World;

const LIST: &str = "cd app && npm test 2>&1 | tail -20; git commit -m \"$(date): done\"";
const GATED_LIST: &str = "cd infra && aws sso login --profile dev && terraform plan | tail -5";
const OUTPUT: &str = "task-3: GET https://localhost:3000/api/token?key=1 took 12 ms\n";
const CONFIG: &str = r"[gate]
allow = ['vpn-up( \S+)?', 'corp-sso (login|refresh)( --\w+)*', 'tsh login .*']
deny = ['\brm\s+-rf\b', 'terraform\s+destroy', '--profile[ =]prod']
off = ['mise']";

pub fn run(binaries: &Path, report: &mut Report) -> Result<()> {
    let mut world = World::with_binaries(binaries);
    world.set("CLAUDE_CODE_SHELL_PREFIX", binaries.join("ct-route"));
    let (gate, bash) = (world.which("handoff-gate"), world.which("bash"));
    let hook = |command: &str| -> Result<Duration> {
        let call = json!({"tool_name": "Bash", "tool_input": {"command": command}});
        let input = File::open(world.write("tmp/call", call.to_string()))?;
        time(world.command(&gate).stdin(input))
    };
    let shell = &mut || time(world.command(&bash).args(["-c", "true"]));
    let check = &mut || time(world.command(&gate).args(["check", "--", LIST]));

    for (what, head, unit, tail) in [
        ("heredoc", "cat <<E\n", "some text with a $variable in it\n", "E\n"),
        ("script", "", "if [ -f a ]; then grep -c 'b c' \"$(pwd)/a\" | sort; fi\n", ""),
        ("pipeline", "", "tr a b | ", ""),
    ] {
        let sized = |bytes: usize| format!("{head}{}{tail}su", unit.repeat(bytes / unit.len()));
        let (large, small) = (sized(1 << 20), sized(1 << 17));
        let [large, small] = medians(7, [&mut || hook(&large), &mut || hook(&small)])?;
        let measure = format!("Gate: a {what} of 1 MiB");
        report.compare(&measure, large, ("8 of 128 KiB", small * 8), Target::AtMostTimes(1.25))?;
    }

    let mut beside_shell = |what: &str, trial: super::measure::Trial, most: f64| {
        let [ours, theirs] = medians(301, [trial, shell])?;
        let measure = format!("Gate: {what}");
        report.compare(&measure, ours, ("bash -c true", theirs), Target::AtMostTimes(most))
    };
    beside_shell("a passing command", &mut || hook("git status"), 1.5)?;
    beside_shell("a passing list", &mut || hook(LIST), 1.5)?;
    beside_shell("`check` on a passing list", check, 1.5)?;
    // As much as the journal keeps of a call, with the words that come nearest to a credential.
    let output = world.write("tmp/output", OUTPUT.repeat((8 << 10) / OUTPUT.len()));
    let build = "build --release --locked --package plain --example time_masking";
    shell::run(shell::cargo().args(build.split(' ')))?;
    let timer = shell::target_dir()?.join("release/examples/time_masking");
    let mask = &mut || {
        let nanoseconds = shell::output(world.command(&timer).stdin(File::open(&output)?))?;
        Ok(Duration::from_nanos(nanoseconds.trim().parse()?))
    };
    beside_shell("masking 8 KiB of output", mask, 0.05)?;
    beside_shell("a gated command", &mut || hook("gh auth login"), 2.0)?;
    beside_shell("a gated list", &mut || hook(GATED_LIST), 2.0)?;
    world.write("home/.claude/claude-term/config.toml", CONFIG);
    beside_shell("a passing list, six patterns configured", &mut || hook(LIST), 1.5)
}
