//! Builds the first release from git history, for the tests that upgrade from it.

use crate::shell;
use anyhow::{Context, Result};
use std::fs;
use std::process::Command;
use testkit::{tools_dir, workspace_root};

const COMMIT: &str = "e09bbc8";

/// Leaves its binaries in `target/tools/released`, unless they are there.
pub fn build() -> Result<()> {
    let (binaries, source) = (tools_dir().join("released"), tools_dir().join("released-source"));
    if binaries.exists() {
        return Ok(());
    }
    fs::create_dir_all(&source)?;
    let archive = source.join("source.tar");
    let mut git = Command::new("git");
    git.current_dir(workspace_root()).args(["archive", COMMIT, "--output"]).arg(&archive);
    shell::run(&mut git)
        .context("the upgrade tests need git's history; try `git fetch --unshallow`")?;
    shell::run(Command::new("tar").arg("-xf").arg(&archive).current_dir(&source))?;
    let mut cargo = shell::cargo();
    cargo.current_dir(&source).env("CARGO_PROFILE_DEV_DEBUG", "false");
    shell::run(cargo.args([
        "build",
        "--locked",
        "--package",
        "claude-term",
        "--target-dir",
        "target",
    ]))?;

    // Gathered elsewhere first, so that an interrupted build is not taken for a whole one.
    let gathered = source.join("gathered");
    fs::create_dir_all(&gathered)?;
    for main in fs::read_dir(source.join("src/bin"))? {
        let name = main?.path().file_stem().unwrap_or_default().to_owned();
        fs::copy(source.join("target/debug").join(&name), gathered.join(&name))?;
    }
    fs::rename(gathered, binaries)?;
    Ok(fs::remove_dir_all(source)?)
}
