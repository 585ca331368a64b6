//! `cargo xtask bench`: times the release binaries beside their peers, in one run.

mod bridge;
mod commands;
mod console;
mod gate;
mod growth;
mod handoff;
mod held;
mod inbox;
mod install;
mod journal;
pub mod measure;
mod mirror;
mod routing;
mod screen;
mod sessions;
mod verbs;

use crate::{shell, tools};
use anyhow::{Result, ensure};
use measure::Report;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Given the folder of the release binaries, a suite adds its rows to the report.
type Suite = fn(&Path, &mut Report) -> Result<()>;

const SUITES: &[(&str, Suite)] = &[
    ("windows", commands::run),
    ("routing", routing::run),
    ("gate", gate::run),
    ("handoff", handoff::run),
    ("inbox", inbox::run),
    ("mirror", mirror::run),
    ("sessions", sessions::run),
    ("bridge", bridge::run),
    ("held", held::run),
    ("install", install::run),
    ("journal", journal::run),
    ("console", console::run),
    ("growth", growth::run),
];

#[derive(clap::Args)]
pub struct Args {
    /// The suites to run; all by default
    suites: Vec<String>,
    /// Time the binaries in this folder, and build none
    #[arg(long, value_name = "DIR", requires = "suites")]
    binaries: Option<PathBuf>,
}

pub fn run(Args { suites, binaries }: Args, out: &mut dyn Write) -> Result<()> {
    let known: Vec<_> = SUITES.iter().map(|(name, _)| *name).collect();
    for name in &suites {
        ensure!(
            known.contains(&name.as_str()),
            "no suite {name}; choose from {}",
            known.join(", ")
        );
    }
    if let Some(binaries) = binaries {
        let mut chosen = SUITES.iter().filter(|(name, _)| suites.iter().any(|it| it == name));
        return chosen.try_for_each(|(_, suite)| suite(&binaries, &mut Report::new(out)?));
    }
    tools::fetch()?;
    let binaries = shell::build_release()?;
    // A process that an earlier suite has grown is slow to fork, which would dilute every ratio.
    for name in known.iter().filter(|name| suites.is_empty() || suites.iter().any(|it| it == *name))
    {
        writeln!(out, "\n{name}\n")?;
        out.flush()?;
        let mut alone = Command::new(std::env::current_exe()?);
        shell::run(alone.args(["bench", name, "--binaries"]).arg(&binaries))?;
    }
    Ok(())
}
