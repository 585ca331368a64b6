//! The checks that neither rustfmt nor clippy makes.

use crate::{licences, shell, system};
use anyhow::Result;
use std::process::Command;
use testkit::workspace_root;

pub fn run() -> Result<()> {
    system::ensure(&["git", "shellcheck"])?;
    let list = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
    let scripts = shell::output(at_root("git").args(list).args(["*.sh", "*.bash", ".ci/run"]))?;
    shell::run(at_root("shellcheck").args(scripts.split_terminator('\0')))?;
    if shell::is_on_path("actionlint") {
        shell::run(&mut at_root("actionlint"))?;
    } else {
        base::note("actionlint is not on PATH, so the workflow was not checked");
    }
    licences::check()
}

/// It links and runs nothing, so `true` can stand in for Apple's C compiler.
pub fn for_macos() -> Result<()> {
    let mut cargo = shell::cargo();
    cargo.envs([("CC_aarch64_apple_darwin", "true"), ("AR_aarch64_apple_darwin", "true")]);
    cargo.args(["check", "--workspace", "--all-targets", "--locked"]);
    shell::run(cargo.args(["--target", "aarch64-apple-darwin"]))
}

fn at_root(program: &str) -> Command {
    let mut command = Command::new(program);
    command.current_dir(workspace_root());
    command
}
