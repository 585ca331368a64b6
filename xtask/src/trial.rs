//! `cargo xtask try-installs`: each way to get the binaries, tried in a scratch home with the real
//! Claude Code. It is no test because it builds the product again.

use crate::{dist, shell, tools};
use anyhow::{Context, Result, ensure};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use testkit::{Browser, Model, Reply, Run, World, eventually, wait_for_text, workspace_root};

const SETTINGS: &str = "home/.claude/settings.json";
const OWN_SETTINGS: &str = "{\"permissions\": {\"allow\": [\"Bash(printenv:*)\"]}}\n";

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(flatten)]
    dist: dist::Args,
    /// Try only this way. `git` installs what is committed
    only: Option<Way>,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum Way {
    Archive,
    Git,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<()> {
    tools::fetch()?;
    for way in [Way::Archive, Way::Git] {
        if args.only.is_some_and(|only| only != way) {
            continue;
        }
        let world = World::with_binaries(Path::new("/nonexistent"));
        let prefix = world.path("prefix");
        match way {
            Way::Archive => unpack(&world, &dist::make(&args.dist)?, &prefix)?,
            Way::Git => cargo_install(&world, &args.dist.profile, &prefix)?,
        }
        do_the_main_job(world, &prefix)?;
        writeln!(
            out,
            "{way:?}: installed, ran a window, the mod and the console, and uninstalled"
        )?;
        out.flush()?;
    }
    Ok(())
}

fn unpack(world: &World, archive: &Path, prefix: &Path) -> Result<()> {
    fs::create_dir(prefix)?;
    let mut tar = world.call(&["tar", "--strip-components=1", "-xzf"]);
    shell::run(tar.arg(archive).arg("-C").arg(prefix))?;
    for tool in dist::tools()? {
        let page = world.call(&["man", &tool]).env("MANPATH", prefix.join("share/man")).run();
        ensure!(page.stdout.contains("--help") && page.stderr.is_empty(), "man {tool}: {page:#?}");
    }
    Ok(())
}

fn cargo_install(world: &World, profile: &str, prefix: &Path) -> Result<()> {
    let (clone, cargo_home) = (world.path("clone"), world.path("cargo"));
    shell::run(Command::new("git").args(["clone", "--quiet"]).arg(workspace_root()).arg(&clone))?;
    // Cargo's own checkout must go too, so it gets a home that shares only the downloaded crates.
    let users = std::env::var_os("CARGO_HOME").map(PathBuf::from);
    let users = users.or_else(|| Some(std::env::home_dir()?.join(".cargo")));
    fs::create_dir(&cargo_home)?;
    for kept in users.iter().flat_map(|home| [home.join("registry"), home.join("config.toml")]) {
        if let Some(name) = kept.file_name().filter(|_| kept.exists()) {
            std::os::unix::fs::symlink(&kept, cargo_home.join(name))?;
        }
    }
    let mut cargo = shell::cargo();
    cargo.env("CARGO_HOME", &cargo_home).current_dir(world.path("project"));
    cargo.args(["install", "--locked", "--profile", profile, "--root"]).arg(prefix);
    shell::run(cargo.args(["--git", &format!("file://{}", clone.display()), "claude-term"]))?;
    fs::remove_dir_all(clone)?;
    Ok(fs::remove_dir_all(cargo_home)?)
}

fn do_the_main_job(mut world: World, prefix: &Path) -> Result<()> {
    let model = Model::scripted(vec![Reply::bash("ct-use build && printenv CLAUDE_TERM")]);
    world.use_claude(&model);
    world.write(SETTINGS, OWN_SETTINGS);
    world.command(prefix.join("bin/claude-term")).arg("install").run().ok();
    fs::remove_dir_all(prefix)?;
    let bin = world.path("home/.claude/bin");
    let installed = |tool: &str, args: &[&str]| world.command(bin.join(tool)).args(args).run().ok();
    for tool in dist::tools()? {
        ensure!(installed(&tool, &["--help"]).contains(&tool), "{tool} gave no help");
    }
    ensure!(installed("claude-term", &[]).contains("installed and on"), "it is not installed");
    installed("claude-term", &["doctor"]);
    world.run(&["claude", "-p", "go"]).ok();
    let results = model.wait_for_results(1);
    ensure!(results[0].lines().next() == Some("1"), "the call reached no window: {results:?}");
    ensure!(installed("ct-log", &[]).contains("printenv"), "the call was not recorded");

    let kept = installed("claude-tmux", &["--keep", "--output-format", "json", "go"]);
    let kept: serde_json::Value = serde_json::from_str(&kept)?;
    let id = kept["session_id"].as_str().context("claude-tmux named no session")?;
    // Only the mod knows how full a session's context is.
    eventually(|| {
        let listed = world.command(bin.join("ct-mirror")).args(["list", "--json"]).run().json();
        listed[0]["context_window"].as_u64().ok_or(format!("the mod has not reported: {listed}"))
    });
    use_the_console(&world, &bin);
    let answer = installed("claude-tmux", &["--resume", id, "end"]);
    ensure!(answer == "done\n", "claude-tmux gave another answer: {answer}");
    wait_for_text("Sessions (0)", || installed("claude-term", &[]));

    installed("claude-term", &["uninstall"]);
    ensure!(world.read(SETTINGS) == OWN_SETTINGS, "uninstall left the settings changed");
    ensure!(!bin.exists(), "uninstall left {}", bin.display());
    Ok(())
}

fn use_the_console(world: &World, bin: &Path) {
    let console = world.command(bin.join("ct-console")).args(["--port", "0", "--no-open"]).start();
    let mut phone = Browser::phone(world, console.wait_for_stdout("\n").trim());
    phone.click("nav >> text=History");
    phone.see(".record", "printenv CLAUDE_TERM");
}
