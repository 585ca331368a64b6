//! Runs other programs in the open: each command is shown before it runs.

use anyhow::{Context, Result};
use base::Exit;
use std::path::PathBuf;
use std::process::Command;

pub fn run(command: &mut Command) -> Result<()> {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    let words: Vec<_> = words.map(|word| base::quote::posix(&word.to_string_lossy())).collect();
    let line = words.join(" ");
    base::note(format_args!("running {line}"));
    let status = command.status().with_context(|| format!("cannot start {}", words[0]))?;
    if status.success() { Ok(()) } else { Err(Exit::Failed.because(format!("{line}: {status}"))) }
}

pub fn cargo() -> Command {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.current_dir(testkit::workspace_root());
    cargo
}

pub fn is_on_path(program: &str) -> bool {
    base::program::find(program).is_some()
}

/// Builds the binaries as users get them, and gives their folder.
pub fn build_release() -> Result<PathBuf> {
    run(cargo().args(["build", "--release", "--locked", "--package", "claude-term"]))?;
    let xtask = std::env::current_exe()?;
    Ok(xtask.ancestors().nth(2).context("xtask is not in a target folder")?.join("release"))
}
