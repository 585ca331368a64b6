//! The checks that neither rustfmt nor clippy makes.

use crate::{licences, shell, system, tools};
use anyhow::Result;
use std::process::Command;
use testkit::workspace_root;

pub fn run() -> Result<()> {
    system::ensure(&["git", "shellcheck"])?;
    shell::run(at_root("shellcheck").args(files(&["*.sh", "*.bash", ".ci/run"])?))?;
    let web_tools = tools::fetch_web_tools()?;
    for project in files(&["*/tsconfig.json"])? {
        shell::run(at_root(web_tools.join("tsc")).args(["--project", &project]))?;
    }
    let biome = ["lint", "--error-on-warnings"];
    shell::run(
        at_root(web_tools.join("biome")).args(biome).args(files(&["*.js", "*.mjs", "*.css"])?),
    )?;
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

/// The files that git has or would add, by their patterns.
fn files(patterns: &[&str]) -> Result<Vec<String>> {
    let list = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
    let listed = shell::output(at_root("git").args(list).args(patterns))?;
    Ok(listed.split_terminator('\0').map(str::to_owned).collect())
}

fn at_root(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(program);
    command.current_dir(workspace_root());
    command
}
