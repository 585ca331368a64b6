//! `jsonl-tail` and `ct-mirror events` beside `jq` and `tail`, on generated transcripts.

use super::measure::{Report, Target, medians, time};
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};
use testkit::World;

const MB: u64 = 1 << 20;
const LAST_WORDS: &str = "the last row";

pub fn run(binaries: &Path, report: &mut Report) -> Result<()> {
    let world = World::with_binaries(binaries);
    let timed = |words: &[&str]| time(&mut world.call(words));
    // Small rows are the hard case: the most events and ids for each byte.
    for (file, size, lines, rounds) in
        [("100 MB", 100, 60, 3), ("100 MB of small rows", 100, 1, 3), ("1 GB", 1024, 60, 1)]
    {
        generate(&world.path("project").join(file), size * MB, lines)?;
        let [tail, events, jq] = medians(
            rounds,
            [
                &mut || timed(&["jsonl-tail", "--from-start", file]),
                &mut || timed(&["ct-mirror", "events", file]),
                &mut || timed(&["jq", "-c", ".", file]),
            ],
        )?;
        let name = format!("`jsonl-tail --from-start`, {file}");
        report.compare(&name, tail, ("jq", jq), Target::TimesFaster(15.0))?;
        let name = format!("`ct-mirror events`, {file}");
        report.compare(&name, events, ("jq", jq), Target::TimesFaster(10.0))?;
    }

    generate(&world.path("project/1 MB"), MB, 60)?;
    let [large, small, tail] = medians(
        301,
        [
            &mut || timed(&["jsonl-tail", "-n", "10", "1 GB"]),
            &mut || timed(&["jsonl-tail", "-n", "10", "1 MB"]),
            &mut || timed(&["tail", "-n", "10", "1 GB"]),
        ],
    )?;
    let name = "`jsonl-tail -n 10`, 1 GB";
    report.compare(name, large, ("on 1 MB", small), Target::AtMostTimes(1.1))?;
    report.compare(name, large, ("tail", tail), Target::AtMostTimes(2.0))?;
    following(&world, report)?;
    if cfg!(target_os = "linux") { memory(&world, report) } else { Ok(()) }
}

fn following(world: &World, report: &mut Report) -> Result<()> {
    let log = File::options().append(true).open(world.write("project/log", "0\n"))?;
    let mut ours = Piped::start(&mut world.call(&["jsonl-tail", "-f", "log"]))?;
    ours.read_through("0")?;
    let mut one_line = || {
        std::thread::sleep(Duration::from_millis(2));
        let start = Instant::now();
        (&log).write_all(b"{\"n\":1}\n")?;
        ours.read_through("1")?;
        Ok(start.elapsed())
    };
    let [latency] = medians(501, [&mut one_line])?;
    report.limit("Line written to line printed", latency.as_secs_f64() * 1e6, 2000.0, "µs")?;
    if cfg!(target_os = "linux") {
        std::thread::sleep(Duration::from_millis(100));
        let before = ours.figure("voluntary_ctxt_switches")?;
        std::thread::sleep(Duration::from_secs(3));
        let woken = ours.figure("voluntary_ctxt_switches")? - before;
        report.limit("`jsonl-tail -f`, idle for 3 s", woken, 0.0, "wake-ups")?;
    }
    Ok(())
}

fn memory(world: &World, report: &mut Report) -> Result<()> {
    let huge = row("user", 0, result(0, &"a line\n".repeat(100 * MB as usize / 8)));
    world.write("project/a 100 MB line", format!("{huge}\n{}\n", last_row()));
    for (file, longest) in [("1 GB", 0.0), ("100 MB of small rows", 0.0), ("a 100 MB line", 100.0)]
    {
        let mut tail = Piped::start(&mut world.call(&["jsonl-tail", "--from-start", "-f", file]))?;
        tail.read_through(LAST_WORDS)?;
        let mut events = Piped::start(&mut world.call(&["ct-mirror", "events"]))?;
        let mut input = events.child.stdin.take().context("no stdin")?;
        let mut rows = File::open(world.path("project").join(file))?;
        std::thread::scope(|scope| {
            scope.spawn(|| io::copy(&mut rows, &mut input));
            events.read_through(LAST_WORDS)
        })?;
        for (tool, piped) in [("jsonl-tail", tail), ("ct-mirror events", events)] {
            let peak = piped.figure("VmHWM")? / 1024.0;
            report.limit(&format!("Memory of `{tool}`, {file}"), peak, 16.0 + longest, "MB")?;
        }
    }
    Ok(())
}

/// A running tool whose output we read.
struct Piped {
    child: Child,
    out: BufReader<ChildStdout>,
}

impl Piped {
    fn start(command: &mut Command) -> Result<Piped> {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let out = BufReader::new(child.stdout.take().context("no stdout")?);
        Ok(Piped { child, out })
    }

    fn read_through(&mut self, wanted: &str) -> Result<()> {
        let mut line = String::new();
        while !line.contains(wanted) {
            line.clear();
            ensure!(self.out.read_line(&mut line)? > 0, "the output ended before {wanted:?}");
        }
        Ok(())
    }

    /// A number from the kernel's status of the process.
    fn figure(&self, name: &str) -> Result<f64> {
        super::measure::figure(self.child.id(), name)
    }
}

impl Drop for Piped {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Turns in which every row gives an event, with tool results of up to twice `lines` lines.
fn generate(path: &Path, size: u64, lines: u64) -> Result<()> {
    let (mut out, mut written) = (BufWriter::new(File::create(path)?), 0);
    for turn in (0..).step_by(4) {
        let code = "    let naïve = lookup(\"key\", &table)?; // a line of source code\n";
        let code = code.repeat(1 + (turn * 7919 % (2 * lines + 1)) as usize);
        let reply = |id: u64, block: Value| {
            let usage =
                json!({"input_tokens": 4, "cache_read_input_tokens": turn, "output_tokens": 90});
            let message = json!({"id": format!("msg_{id:024}"), "model": "scripted",
                "role": "assistant", "content": [block], "stop_reason": null, "usage": usage});
            row("assistant", id, message)
        };
        let call = json!({"type": "tool_use", "id": format!("toolu_{turn:024}"), "name": "Bash",
            "input": {"command": "cat src/lookup.rs", "description": "Read the source"}});
        let mut answered = row("user", turn + 2, result(turn, &code));
        answered["toolUseResult"] = json!({"stdout": code, "stderr": "", "interrupted": false});
        let text = format!(
            "{}\n{}\n{answered}\n{}\n",
            row("user", turn, json!({"role": "user", "content": "Why does the lookup fail?"})),
            reply(turn + 1, call),
            reply(
                turn + 3,
                json!({"type": "text", "text": "The key is missing.\n\nAdd it first."})
            ),
        );
        out.write_all(text.as_bytes())?;
        written += text.len() as u64;
        if written >= size {
            break;
        }
    }
    writeln!(out, "{}", last_row())?;
    Ok(out.into_inner()?.sync_all()?)
}

fn row(kind: &str, id: u64, message: Value) -> Value {
    let uuid = |id: u64| format!("00000000-0000-4000-8000-{:012x}", id % (1 << 48));
    json!({"parentUuid": uuid(id.wrapping_sub(1)), "isSidechain": false, "message": message,
        "type": kind, "uuid": uuid(id), "timestamp": "2027-01-01T00:00:00.000Z",
        "userType": "external", "cwd": "/project", "sessionId": uuid(0), "version": "2.1.358"})
}

fn result(turn: u64, text: &str) -> Value {
    let id = format!("toolu_{turn:024}");
    json!({"role": "user", "content": [{"tool_use_id": id, "type": "tool_result", "content": text}]})
}

fn last_row() -> Value {
    row("user", u64::MAX, json!({"content": LAST_WORDS}))
}
