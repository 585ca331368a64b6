//! `install` and `uninstall`: a user unit that opens the watcher's window at login.

use anyhow::Result;
use service::{Job, Unit};
use std::io::Write;
use std::path::Path;

const UNIT: Unit = Unit {
    tool: "handoff-exec",
    description: "The watcher that runs Claude Code's logins and password prompts in front of you",
    subject: "the watcher",
    without_it: "no unit is needed, as the first request starts the watcher",
};

pub fn install(out: &mut dyn Write) -> Result<()> {
    UNIT.install(&handoff::link::program()?, &Job::StartAndStop, out)
}

pub fn uninstall(out: &mut dyn Write) -> Result<()> {
    UNIT.uninstall(out)
}

/// Removes the unit if it serves the installation in this config folder, or runs its program.
pub fn uninstall_with(root: &Path, dry_run: bool, out: &mut dyn Write) -> Result<()> {
    UNIT.uninstall_with(root, dry_run, out)
}
