//! `cargo xtask bench`: times the release binaries beside their peers, in one run.

mod gate;
mod handoff;
mod held;
mod install;
pub mod measure;
mod mirror;
mod routing;
mod screen;
mod sessions;
mod verbs;
mod windows;

use crate::{shell, test};
use anyhow::{Result, ensure};
use measure::Report;
use std::io::Write;
use std::path::Path;

/// Given the folder of the release binaries, a suite adds its rows to the report.
type Suite = fn(&Path, &mut Report) -> Result<()>;

const SUITES: &[(&str, Suite)] = &[
    ("windows", windows::run),
    ("routing", routing::run),
    ("gate", gate::run),
    ("handoff", handoff::run),
    ("mirror", mirror::run),
    ("sessions", sessions::run),
    ("held", held::run),
    ("install", install::run),
];

#[derive(clap::Args)]
pub struct Args {
    /// The suites to run; all by default
    suites: Vec<String>,
}

pub fn run(Args { suites }: Args, out: &mut dyn Write) -> Result<()> {
    let known: Vec<_> = SUITES.iter().map(|(name, _)| *name).collect();
    for name in &suites {
        ensure!(
            known.contains(&name.as_str()),
            "no suite {name}; choose from {}",
            known.join(", ")
        );
    }
    test::fetch_tools()?;
    let binaries = shell::build_release()?;
    let mut report = Report::new(out)?;
    for (name, suite) in SUITES {
        if suites.is_empty() || suites.iter().any(|wanted| wanted == name) {
            suite(&binaries, &mut report)?;
        }
    }
    Ok(())
}
