//! Writing a record, and reading the last few of a million.

use super::measure::{Report, Target, medians, time};
use anyhow::{Result, ensure};
use config::paths::UserState;
use journal::{End, Journal, Start, Via};
use std::path::Path;
use std::time::Instant;
use testkit::World;

const RECORDS: u32 = 1_000_000;
const ROUNDS: usize = 31;
const OUTPUT: &[u8] = b"   Compiling api v0.1.0\n    Finished `dev` profile in 1.20s\n";

pub fn run(binaries: &Path, report: &mut Report) -> Result<()> {
    let world = World::with_binaries(binaries);
    world.write("home/.claude/claude-term/config.toml", "[journal]\nmax_size_mb = 2000\n");
    let (state, project) = (UserState::under(&world.path("home/.claude")), world.path("project"));
    let began = Instant::now();
    for _ in 0..RECORDS {
        let (command, session_id) = ("cargo build", Some("0b9e2f1c-55a7-4a0e-9c7b-3f6d1e8a2b40"));
        let start = Start {
            command,
            cwd: &project,
            project: &project,
            session_id,
            via: Via::Plain,
            window: None,
        };
        let end = End { exit_code: Some(0), stopped_by: None, output: OUTPUT };
        Journal::of(&state)?.start(start).finish(end);
    }
    let each = began.elapsed().as_secs_f64() * 1e6 / f64::from(RECORDS);
    report.limit("Writing a record's start and end, mean of a million", each, 100.0, "µs")?;

    let last = world.run(&["ct-log", "--json", "-n", "20"]).ok();
    ensure!(last.lines().count() == 20, "ct-log printed:\n{last}");
    let flat = world.write("flat.jsonl", last.repeat(1000));
    let [ours, all, tail] = medians(
        ROUNDS,
        [
            &mut || time(&mut world.call(&["ct-log", "-n", "20"])),
            &mut || time(&mut world.call(&["ct-log", "-n", "20", "--all"])),
            &mut || time(world.call(&["tail", "-n", "20"]).arg(&flat)),
        ],
    )?;
    report.limit("`ct-log -n 20` on a million records", ours.as_secs_f64() * 1e3, 10.0, "ms")?;
    report.compare("The same with `--all`", all, ("`tail -n 20`", tail), Target::None)
}
