//! `jsonl-tail`, `ct-mirror events` and `watch` beside `jq` and `tail`, on generated transcripts.

use super::measure::{Report, Target, medians, time};
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use std::fs::{self, File};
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
    for (file, size, lines, rounds) in [
        ("100 kB", MB / 10, 60, 51),
        ("100 MB", 100 * MB, 60, 3),
        ("100 MB of small rows", 100 * MB, 1, 3),
        ("1 GB", 1024 * MB, 60, 1),
    ] {
        let (path, id) = (world.path("project").join(file), claude::print::uuid());
        generate(&path, size, lines)?;
        fs::create_dir_all(world.path("home/.claude/projects/ended"))?;
        fs::hard_link(path, world.path(&format!("home/.claude/projects/ended/{id}.jsonl")))?;
        let [tail, cursor, until, events, watch, jq] = medians(
            rounds,
            [
                &mut || timed(&["jsonl-tail", "--from-start", file]),
                &mut || with_new_cursor(&world, &[file]),
                &mut || timed(&["jsonl-tail", "--from-start", "--until", LAST_WORDS, file]),
                &mut || timed(&["ct-mirror", "events", file]),
                &mut || timed(&["ct-mirror", "watch", &id, "--from-start"]),
                &mut || timed(&["jq", "-c", ".", file]),
            ],
        )?;
        for (call, ours, times) in [
            ("jsonl-tail --from-start", tail, 15.0),
            ("jsonl-tail --from-start --cursor", cursor, 2.0),
            ("jsonl-tail --from-start --until", until, 2.0),
            ("ct-mirror events", events, 10.0),
            ("ct-mirror watch --from-start", watch, 2.0),
        ] {
            // On a small file, nearly all the time is the process's start.
            let target = Target::TimesFaster(if size < MB { 2.0 } else { times });
            report.compare(&format!("`{call}`, {file}"), ours, ("jq", jq), target)?;
        }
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
    many_files(&world, report)?;
    following(&world, report)?;
    if cfg!(target_os = "linux") { memory(&world, report) } else { Ok(()) }
}

fn with_new_cursor(world: &World, files: &[&str]) -> Result<Duration> {
    let _ = fs::remove_file(world.path("project/cursor"));
    time(world.call(&["jsonl-tail", "--from-start", "--cursor", "cursor"]).args(files))
}

fn many_files(world: &World, report: &mut Report) -> Result<()> {
    let names: Vec<_> = (0..1000).map(|number| format!("many/{number}")).collect();
    let rows = format!("{}\n", last_row()).repeat(20);
    names.iter().for_each(|name| drop(world.write(&format!("project/{name}"), &rows)));
    for count in [100, 1000] {
        let files: Vec<_> = names[..count].iter().map(String::as_str).collect();
        let timed = |words: &[&str]| time(world.call(words).args(&files));
        let [last, tail, cursor, jq] = medians(
            7,
            [
                &mut || timed(&["jsonl-tail"]),
                &mut || timed(&["tail", "-q"]),
                &mut || with_new_cursor(world, &files),
                &mut || timed(&["jq", "-c", "."]),
            ],
        )?;
        report.compare(
            &format!("`jsonl-tail -n 10`, {count} files"),
            last,
            ("tail", tail),
            Target::None,
        )?;
        let name = format!("`jsonl-tail --from-start --cursor`, {count} files");
        report.compare(&name, cursor, ("jq", jq), Target::TimesFaster(2.0))?;
    }
    Ok(())
}

fn following(world: &World, report: &mut Report) -> Result<()> {
    let (session, transcript) = super::sessions::stand_in(world);
    let (pid, log) = (session.pid().to_string(), transcript.to_string_lossy());
    let calls: [&[&str]; 4] = [
        &["jsonl-tail", "-f", &log],
        &["jsonl-tail", "-f", "--cursor", "followed", &log],
        &["ct-mirror", "watch", &pid, "--from-start"],
        &["tail", "-f", &log],
    ];
    let (mut rows, mut id) = (File::options().append(true).open(&transcript)?, 0);
    let mut latency = |words: &[&str]| {
        let mut piped = Piped::start(&mut world.call(words))?;
        let mut one_row = || {
            std::thread::sleep(Duration::from_millis(2));
            id += 1;
            let text = format!("row {id}.");
            let line = format!("{}\n", row("user", id, json!({"content": text})));
            let start = Instant::now();
            rows.write_all(line.as_bytes())?;
            piped.read_through(&text).map(|()| start.elapsed())
        };
        medians(301, [&mut one_row]).map(|[median]| median)
    };
    let [plain, cursor, watch, tail] = calls.map(&mut latency);
    let tail = tail?;
    for (call, ours) in
        [("jsonl-tail -f", plain), ("jsonl-tail -f --cursor", cursor), ("ct-mirror watch", watch)]
    {
        let name = format!("Row written to line printed, `{call}`");
        report.compare(&name, ours?, ("tail -f", tail), Target::AtMostMsMore(2.0))?;
    }
    let [until, grep] = medians(
        21,
        [&mut || until_exit(world, &["jsonl-tail", "--until", "ready", "log"]), &mut || {
            until_exit(world, &["sh", "-c", "tail -f log | sed -u /ready/q"])
        }],
    )?;
    report.compare(
        "Line written to exit, `jsonl-tail --until`",
        until,
        ("tail -f and sed", grep),
        Target::None,
    )?;
    let mut ours = Piped::start(&mut world.call(&["jsonl-tail", "-f", "log"]))?;
    ours.read_through("ready")?;
    if cfg!(target_os = "linux") {
        std::thread::sleep(Duration::from_millis(100));
        let before = ours.figure("voluntary_ctxt_switches")?;
        std::thread::sleep(Duration::from_secs(3));
        let woken = ours.figure("voluntary_ctxt_switches")? - before;
        report.limit("`jsonl-tail -f`, idle for 3 s", woken, 0.0, "wake-ups")?;
    }
    Ok(())
}

fn until_exit(world: &World, words: &[&str]) -> Result<Duration> {
    let mut log = File::options().append(true).open(world.write("project/log", "0\n"))?;
    let mut piped = Piped::start(&mut world.call(words))?;
    piped.read_through("0")?;
    std::thread::sleep(Duration::from_millis(10));
    let start = Instant::now();
    log.write_all(b"\"ready\"\n")?;
    piped.child.wait()?;
    Ok(start.elapsed())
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
