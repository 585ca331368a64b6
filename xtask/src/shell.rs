//! Runs other programs in the open: each command is shown before it runs.

use anyhow::{Context, Result};
use base::Exit;
use std::path::PathBuf;
use std::process::{Command, Stdio};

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

/// What a command prints. Its messages pass through.
pub fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let ran = command.stderr(Stdio::inherit()).output();
    let ran = ran.with_context(|| format!("cannot start {program}"))?;
    if !ran.status.success() {
        return Err(Exit::Failed.because(format!("{program}: {}", ran.status)));
    }
    Ok(String::from_utf8(ran.stdout)?)
}

/// Builds the binaries as users get them, and gives their folder.
pub fn build_release() -> Result<PathBuf> {
    build("release")
}

pub fn build(profile: &str) -> Result<PathBuf> {
    run(cargo().args(["build", "--profile", profile, "--locked", "--package", "claude-term"]))?;
    Ok(target_dir()?.join(if profile == "dev" { "debug" } else { profile }))
}

pub fn target_dir() -> Result<PathBuf> {
    let xtask = std::env::current_exe()?;
    Ok(xtask.ancestors().nth(2).context("xtask is not in a target folder")?.to_owned())
}
