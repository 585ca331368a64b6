//! `cargo xtask install`: from a checkout to a working shared window.

use crate::{shell, system};
use anyhow::{Result, ensure};
use std::env;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

const WINDOW: &str = "hello";
const FIRST_COMMAND: &str = "echo Hello from a shared window";

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    place: InstallOptions,
    /// Which Bash calls are shown in windows: `named` or `all`
    #[arg(long, value_name = "WHICH")]
    route: Option<String>,
    /// Run no code inside Claude Code; it lasts until --mod
    #[arg(long)]
    no_mod: bool,
    /// Install the mod again after --no-mod
    #[arg(long = "mod", conflicts_with = "no_mod")]
    with_mod: bool,
}

/// Passed on to `claude-term`, which does the work.
#[derive(clap::Args)]
pub struct InstallOptions {
    /// Show the changes as a diff, and make none
    #[arg(long)]
    dry_run: bool,
    /// Claude Code's config folder [default: $CLAUDE_CONFIG_DIR, else ~/.claude]
    #[arg(long, value_name = "DIR")]
    config_dir: Option<PathBuf>,
}

pub fn run(Args { place, route, no_mod, with_mod }: Args, out: &mut dyn Write) -> Result<()> {
    if !place.dry_run {
        system::ensure(&["tmux"])?;
    }
    let mut installer = place.installer("install")?;
    installer.args(route.iter().flat_map(|route| ["--route", route]));
    shell::run(installer.args(no_mod.then_some("--no-mod")).args(with_mod.then_some("--mod")))?;
    if place.dry_run {
        return Ok(());
    }
    let root = place.config_dir.map_or_else(claude::environment::config_dir, Ok)?;
    let bin = std::path::absolute(root)?.join("bin");
    writeln!(out, "\nA first command, in the tmux window `{WINDOW}`:")?;
    out.flush()?;
    let ran = as_the_user(&bin.join("ct-run")).args([WINDOW, "--", FIRST_COMMAND]).status()?;
    ensure!(ran.success(), "installed, but the first command failed; run `claude-term doctor`");
    Ok(())
}

pub fn undo(place: InstallOptions) -> Result<()> {
    shell::run(&mut place.installer("uninstall")?)
}

impl InstallOptions {
    fn installer(&self, verb: &str) -> Result<Command> {
        let mut installer = as_the_user(&shell::build_release()?.join("claude-term"));
        installer.arg(verb).args(self.dry_run.then_some("--dry-run"));
        if let Some(dir) = &self.config_dir {
            installer.arg("--config-dir").arg(dir);
        }
        Ok(installer)
    }
}

/// A window and its tmux server would keep for good what cargo and rustup set for this run.
fn as_the_user(program: &Path) -> Command {
    const ADDED: &str = "CARGO RUSTUP_TOOLCHAIN RUSTUP_TOOLCHAIN_SOURCE RUST_RECURSION_COUNT";
    let mut command = Command::new(program);
    for name in env::vars_os().filter_map(|(name, _)| name.into_string().ok()) {
        let describes_package =
            name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
        if describes_package || ADDED.split(' ').any(|added| added == name) {
            command.env_remove(name);
        }
    }
    let build = env::current_exe().ok().and_then(|xtask| Some(xtask.parent()?.to_owned()));
    let is_cargos = |dir: &PathBuf| {
        build.as_ref().is_some_and(|build| dir.starts_with(build))
            || dir.iter().any(|part| part == "rustlib" || part == "toolchains")
    };
    for name in ["LD_LIBRARY_PATH", "DYLD_FALLBACK_LIBRARY_PATH"] {
        let Some(dirs) = env::var_os(name) else { continue };
        match env::join_paths(env::split_paths(&dirs).filter(|dir| !is_cargos(dir))) {
            Ok(own) if !own.is_empty() => command.env(name, own),
            _ => command.env_remove(name),
        };
    }
    command
}
