//! Gets the real programs that the tests drive: from the system's packages, npm and conda-forge.
//! All but the system's go under `target/tools`.

use crate::{shell, system};
use anyhow::Result;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use testkit::{CLAUDE_VERSION, tools_dir};

const PROGRAMS: &str = "tmux zsh fish dash ksh git jq less npm python3 ssh sshd parallel \
                        curl make direnv gpg pinentry-tty sudo fzf";
/// bwrap and socat are Claude Code's sandbox.
const LINUX_PROGRAMS: &str = "strace bwrap socat chromium";
const PURE_PROMPT: &str = "pure-prompt@1.23.0";
const MCP_CLIENT: &str = "@modelcontextprotocol/sdk@1.32.3";
const WEB_PACKAGES: &str = "vite@8.4.6 vitest@4.1.12 typescript@7.1.2 \
                            playwright-core@1.66.1 axe-core@4.14.1 @biomejs/biome@2.6.12";
const STARSHIP_VERSION: &str = "1.24.2";
const FROM_CONDA_FORGE: [(&str, &str); 2] = [("conda", "26.7.3"), ("ntfy", "2.21.0")];

pub fn fetch() -> Result<()> {
    system::ensure(&Vec::from_iter(PROGRAMS.split(' ')))?;
    if cfg!(target_os = "linux") {
        system::ensure(&Vec::from_iter(LINUX_PROGRAMS.split(' ')))?;
    }
    let claude = format!("@anthropic-ai/claude-code@{CLAUDE_VERSION}");
    from_npm(&tools_dir(), &[&claude, PURE_PROMPT, MCP_CLIENT])?;
    fetch_web_tools()?;
    fetch_starship()?;
    for (program, version) in FROM_CONDA_FORGE {
        if from_conda_forge(program, version)?.is_none() {
            base::note(format_args!(
                "the tests that use {program} will fail; install micromamba, which fetches it"
            ));
        }
    }
    Ok(())
}

/// Gives the folder of their programs.
pub fn fetch_web_tools() -> Result<PathBuf> {
    let prefix = tools_dir().join("web");
    from_npm(&prefix, &Vec::from_iter(WEB_PACKAGES.split(' ')))?;
    Ok(prefix.join("node_modules/.bin"))
}

/// An installer whose caches and settings stay out of the user's home.
pub fn installer(program: impl AsRef<std::ffi::OsStr>) -> Result<Command> {
    let home = tools_dir().join("home");
    fs::create_dir_all(&home)?;
    let mut command = Command::new(program);
    command.env("HOME", &home).env("CLAUDE_CONFIG_DIR", home.join(".claude"));
    Ok(command)
}

fn from_npm(prefix: &Path, packages: &[&str]) -> Result<()> {
    let (stamp, wanted) = (prefix.join("npm-packages"), packages.join("\n"));
    if fs::read_to_string(&stamp).is_ok_and(|fetched| fetched == wanted) {
        return Ok(());
    }
    let mut npm = installer("npm")?;
    npm.args(["install", "--ignore-scripts", "--no-audit", "--no-fund", "--prefix"]);
    shell::run(npm.arg(prefix).args(packages))?;
    Ok(fs::write(stamp, wanted)?)
}

/// Gives the path of `program` in an environment of its own, if anything here can fetch it.
pub fn from_conda_forge(program: &str, version: &str) -> Result<Option<PathBuf>> {
    let prefix = tools_dir().join(program);
    let path = prefix.join("bin").join(program);
    if !path.exists() {
        let mut managers = ["micromamba", "mamba", "conda"].into_iter();
        let Some(manager) = managers.find(|name| shell::is_on_path(name)) else { return Ok(None) };
        let mut create = installer(manager)?;
        create.args(["create", "-y", "-q", "--override-channels", "-c", "conda-forge", "-p"]);
        shell::run(create.arg(&prefix).arg(format!("{program}={version}")))?;
    }
    Ok(Some(path))
}

fn fetch_starship() -> Result<()> {
    let starship = tools_dir().join("bin/starship");
    if starship.exists() || shell::is_on_path("starship") {
        return Ok(());
    }
    if let Some(fetched) = from_conda_forge("starship", STARSHIP_VERSION)? {
        fs::create_dir_all(tools_dir().join("bin"))?;
        return Ok(fs::copy(fetched, starship).map(drop)?);
    }
    let mut cargo = shell::cargo();
    cargo.args(["install", "starship", "--locked", "--debug", "--no-default-features"]);
    shell::run(cargo.args(["--version", STARSHIP_VERSION, "--root"]).arg(tools_dir()))
}
