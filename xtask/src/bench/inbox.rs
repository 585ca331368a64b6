//! The inbox among 100 sessions and 100 windows.

use super::measure::{Report, figure, medians, time};
use super::screen::Screen;
use super::sessions::stand_in;
use anyhow::Result;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};
use testkit::World;

const MANY: usize = 100;
const ROUNDS: usize = 31;
const IDLE: Duration = Duration::from_secs(5);

pub fn run(binaries: &Path, report: &mut Report) -> Result<()> {
    let world = World::with_binaries(binaries);
    world.write("home/.claude/claude-term/config.toml", "[gate]\nallow = ['read .*']");
    let _sessions: Vec<_> = (0..MANY).map(|_| stand_in(&world)).collect();
    for number in 0..MANY {
        world.run(&["ct-run", &format!("w{number}"), "true"]).ok();
    }
    world.run(&["ct-run", "asks", "read -p 'Password: ' x"]).exits(124);
    let mut watcher = Screen::open(world.call(&["handoff-exec", "start", "--foreground"]))?;
    watcher.read_until("watching")?;
    let ms = |took: Duration| took.as_secs_f64() * 1e3;

    let status = &mut || time(&mut world.call(&["claude-term", "status"]));
    let first_frame = &mut || time_dashboard(&world, "Windows");
    let [status, first_frame] = medians(ROUNDS, [status, first_frame])?;
    report.limit("`claude-term status`, 100 sessions and windows", ms(status), 10.0, "ms")?;
    report.limit(
        "The dashboard's first frame, 100 sessions and windows",
        ms(first_frame),
        50.0,
        "ms",
    )?;

    let mut follower = Screen::open(world.call(&["ct-inbox", "--follow"]))?;
    follower.read_until("+ prompt")?;
    for (is_opening, what) in [(true, "call to item"), (false, "answer to item gone")] {
        let [took] = medians(
            ROUNDS,
            [&mut || {
                let start = Instant::now();
                let mut call = world.call(&["handoff-exec", "run", "read x"]);
                let mut call = call.stdout(Stdio::null()).spawn()?;
                follower.read_until("+ handoff")?;
                let (opening, answered) = (start.elapsed(), Instant::now());
                watcher.press("\r")?;
                follower.read_until("- handoff")?;
                let took = if is_opening { opening } else { answered.elapsed() };
                watcher.read_until("exit 0")?;
                Ok(call.wait().map(|_| took)?)
            }],
        )?;
        report.limit(&format!("A handoff in the inbox: {what}"), ms(took), 50.0, "ms")?;
    }

    let (mut screen, dashboard) = Screen::with(world.call(&["ct-inbox"]))?;
    screen.read_until("Windows")?;
    std::thread::sleep(Duration::from_secs(1));
    let before = cpu_ns(dashboard.id())?;
    std::thread::sleep(IDLE);
    let used = (cpu_ns(dashboard.id())? - before) as f64 / 1e6;
    report.limit("The dashboard's CPU time in five idle seconds", used, 0.0, "ms")?;
    report.limit("The dashboard's memory", figure(dashboard.id(), "VmHWM")? / 1024.0, 10.0, "MiB")
}

/// Of all its threads.
fn cpu_ns(pid: u32) -> Result<u64> {
    let of_thread = |thread: std::io::Result<std::fs::DirEntry>| {
        let figures = std::fs::read_to_string(thread?.path().join("schedstat"))?;
        Ok(figures.split(' ').next().unwrap_or_default().parse::<u64>()?)
    };
    std::fs::read_dir(format!("/proc/{pid}/task"))?.map(of_thread).sum()
}

/// From the dashboard's start until it shows `text`.
pub fn time_dashboard(world: &World, text: &str) -> Result<Duration> {
    let start = Instant::now();
    let (mut screen, mut dashboard) = Screen::with(world.call(&["ct-inbox"]))?;
    screen.read_until(text)?;
    let took = start.elapsed();
    drop(screen);
    Ok(dashboard.wait().map(|_| took)?)
}
