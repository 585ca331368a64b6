//! Timing, and the table that the benchmark prints.

use crate::{shell, tools};
use anyhow::{Context, Result, ensure};
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// Something to time. It gives how long the part that counts took.
pub type Trial<'a> = &'a mut dyn FnMut() -> Result<Duration>;

/// The median of each trial. They take turns, so that a busy moment falls on all alike.
pub fn medians<const N: usize>(rounds: usize, mut trials: [Trial; N]) -> Result<[Duration; N]> {
    let mut times = [(); N].map(|()| Vec::with_capacity(rounds));
    for _ in 0..rounds {
        for (trial, times) in trials.iter_mut().zip(&mut times) {
            times.push(trial()?);
        }
    }
    Ok(times.map(median))
}

pub fn median(mut times: Vec<Duration>) -> Duration {
    let middle = times.len() / 2;
    *times.select_nth_unstable(middle).1
}

/// Times a whole process, which must succeed. Its stdout is dropped.
pub fn time(command: &mut Command) -> Result<Duration> {
    command.stdout(Stdio::null());
    let start = Instant::now();
    let status = command.status()?;
    let took = start.elapsed();
    ensure!(status.success(), "{:?} failed: {status}", command.get_program());
    Ok(took)
}

/// A number from the kernel's status of a process, such as `VmHWM`.
pub fn figure(pid: u32, name: &str) -> Result<f64> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status"))?;
    let value = status.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().nth(1));
    Ok(value.with_context(|| format!("the kernel gives no {name}"))?.parse()?)
}

/// Installs a peer from PyPI in an environment of its own, and gives the path of its program.
pub fn python_peer(package: &str, program: &str) -> Result<PathBuf> {
    let venv = testkit::tools_dir().join(package);
    let peer = venv.join("bin").join(program);
    if !peer.exists() {
        shell::run(Command::new("python3").args(["-m", "venv"]).arg(&venv))?;
        shell::run(tools::installer(venv.join("bin/pip"))?.args(["install", "-q", package]))?;
    }
    Ok(peer)
}

/// What our time should be, next to a baseline's.
#[derive(Clone, Copy)]
pub enum Target {
    AtMostTimes(f64),
    TimesFaster(f64),
    AtMostMsMore(f64),
    /// The baseline is only there for scale.
    None,
}

/// A Markdown table, printed row by row.
pub struct Report<'a>(&'a mut dyn Write);

impl<'a> Report<'a> {
    pub fn new(out: &'a mut dyn Write) -> Result<Report<'a>> {
        writeln!(out, "| Measure | Ours | Baseline | Result | Target |\n|---|---|---|---|---|")?;
        Ok(Report(out))
    }

    pub fn compare(
        &mut self,
        measure: &str,
        ours: Duration,
        (baseline, theirs): (&str, Duration),
        target: Target,
    ) -> Result<()> {
        let (ours, theirs) = (ours.as_secs_f64() * 1e3, theirs.as_secs_f64() * 1e3);
        let (ratio, more) = (ours / theirs, ours - theirs);
        let (result, goal) = match target {
            Target::AtMostTimes(most) => {
                (format!("{ratio:.2}x"), verdict(&format!("at most {most}x"), ratio <= most))
            }
            Target::TimesFaster(least) => (
                format!("{:.1}x faster", 1.0 / ratio),
                verdict(&format!("{least}x faster"), 1.0 / ratio >= least),
            ),
            Target::AtMostMsMore(most) => {
                (format!("{more:+.2} ms"), verdict(&format!("at most +{most} ms"), more <= most))
            }
            Target::None => (format!("{ratio:.2}x"), String::new()),
        };
        let baseline = format!("{baseline}: {theirs:.2} ms");
        self.row([measure, &format!("{ours:.2} ms"), &baseline, &result, &goal])
    }

    /// A figure with a limit and no baseline, such as memory.
    pub fn limit(&mut self, measure: &str, value: f64, most: f64, unit: &str) -> Result<()> {
        let goal = verdict(&format!("at most {most} {unit}"), value <= most);
        self.row([measure, &format!("{value:.1} {unit}"), "", "", &goal])
    }

    fn row(&mut self, cells: [&str; 5]) -> Result<()> {
        writeln!(self.0, "| {} |", cells.join(" | "))?;
        Ok(self.0.flush()?)
    }
}

fn verdict(goal: &str, met: bool) -> String {
    format!("{goal}: {}", if met { "met" } else { "**missed**" })
}
