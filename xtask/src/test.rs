//! `cargo xtask test`: gets the real programs that the tests drive, then runs the tests.

use crate::{shell, system};
use anyhow::Result;
use std::fs;
use std::process::Command;
use testkit::{CLAUDE_VERSION, tools_dir};

const PROGRAMS: &[&str] = &[
    "tmux", "zsh", "fish", "dash", "ksh", "git", "jq", "less", "npm", "python3", "ssh", "sshd",
    "parallel",
];
const STARSHIP_VERSION: &str = "1.24.2";
const PURE_PROMPT: &str = "pure-prompt@1.23.0";
const MCP_CLIENT: &str = "@modelcontextprotocol/sdk@1.32.3";

#[derive(clap::Args)]
pub struct Args {
    /// Passed to `cargo test`, such as a filter
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    cargo_args: Vec<String>,
}

pub fn run(args: Args) -> Result<()> {
    fetch_tools()?;
    shell::run(shell::cargo().args(["test", "--workspace", "--locked"]).args(args.cargo_args))
}

pub fn fetch_tools() -> Result<()> {
    system::ensure(PROGRAMS)?;
    if cfg!(target_os = "linux") {
        system::ensure(&["strace"])?;
    }
    fetch_from_npm()?;
    fetch_starship()
}

/// An installer whose caches and settings stay out of the user's home.
pub fn installer(program: impl AsRef<std::ffi::OsStr>) -> Result<Command> {
    let home = tools_dir().join("home");
    fs::create_dir_all(&home)?;
    let mut command = Command::new(program);
    command.env("HOME", &home).env("CLAUDE_CONFIG_DIR", home.join(".claude"));
    Ok(command)
}

fn fetch_from_npm() -> Result<()> {
    let packages =
        [&format!("@anthropic-ai/claude-code@{CLAUDE_VERSION}"), PURE_PROMPT, MCP_CLIENT];
    let (stamp, wanted) = (tools_dir().join("npm-packages"), packages.join("\n"));
    if fs::read_to_string(&stamp).is_ok_and(|fetched| fetched == wanted) {
        return Ok(());
    }
    let mut npm = installer("npm")?;
    npm.args(["install", "--ignore-scripts", "--no-audit", "--no-fund", "--prefix"]);
    shell::run(npm.arg(tools_dir()).args(packages))?;
    Ok(fs::write(stamp, wanted)?)
}

fn fetch_starship() -> Result<()> {
    let starship = tools_dir().join("bin/starship");
    if starship.exists() || shell::is_on_path("starship") {
        return Ok(());
    }
    if shell::is_on_path("micromamba") {
        let prefix = tools_dir().join("starship");
        let mut micromamba = installer("micromamba")?;
        micromamba.args(["create", "-y", "-q", "-c", "conda-forge", "-p"]).arg(&prefix);
        shell::run(micromamba.arg(format!("starship={STARSHIP_VERSION}")))?;
        fs::create_dir_all(tools_dir().join("bin"))?;
        fs::copy(prefix.join("bin/starship"), starship)?;
        return Ok(());
    }
    let mut cargo = shell::cargo();
    cargo.args(["install", "starship", "--locked", "--debug", "--no-default-features"]);
    shell::run(cargo.args(["--version", STARSHIP_VERSION, "--root"]).arg(tools_dir()))
}
