//! `install` and `uninstall`: a user unit that opens the watcher's window at login.

mod unit;

use anyhow::{Context, Result, ensure};
use base::{Exit, OrExit};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};
use unit::{LABEL, LAUNCHD, MARK};

const UNIT: &str = "handoff-exec.service";

/// What decides which tmux, which session and which config file the watcher uses.
const CARRIED: [&str; 6] =
    ["PATH", "SHELL", "LANG", "TMUX_TMPDIR", "CLAUDE_TERM_SESSION", "CLAUDE_CONFIG_DIR"];

pub fn install(out: &mut dyn Write) -> Result<()> {
    let (path, program) = (unit_path()?, handoff::link::program()?);
    let program = program.to_str().context("this program's path is not UTF-8; move it")?;
    let variables: Vec<_> =
        CARRIED.iter().filter_map(|name| Some((*name, env::var(name).ok()?))).collect();
    let text = unit::text(program, &variables);
    let before = read_ours(&path)?;
    fs::create_dir_all(path.parent().unwrap_or(&path))?;
    base::files::write_atomically(&path, text.as_bytes())?;
    if let Err(error) = enable(&path) {
        match before {
            Some(before) => base::files::write_atomically(&path, before.as_bytes())?,
            None => fs::remove_file(&path)?,
        }
        return Err(Exit::Failed.because(format!(
            "{error:#}; no unit is needed, as the first request starts the watcher"
        )));
    }
    Ok(writeln!(out, "installed {}; the watcher now starts at login", path.display())?)
}

pub fn uninstall(out: &mut dyn Write) -> Result<()> {
    let path = unit_path()?;
    if read_ours(&path)?.is_none() {
        return Ok(writeln!(out, "no unit is installed")?);
    }
    let disabled = if LAUNCHD { unload() } else { systemctl(&["disable", "--now", UNIT]) };
    if let Err(error) = disabled {
        base::note(format_args!("{error:#}; removing the unit all the same"));
    }
    // systemctl removes a unit that is a link by itself.
    if path.exists() {
        let removed = fs::remove_file(&path);
        removed
            .with_context(|| format!("cannot remove {}", path.display()))
            .or_exit(Exit::Failed)?;
    }
    if !LAUNCHD {
        let _ = systemctl(&["daemon-reload"]);
    }
    Ok(writeln!(out, "removed {}", path.display())?)
}

/// Removes the unit if it serves the installation in this config folder, or runs its program.
pub fn uninstall_with(root: &Path, dry_run: bool, out: &mut dyn Write) -> Result<()> {
    let Ok(path) = unit_path() else { return Ok(()) };
    let Ok(Some(text)) = read_ours(&path) else { return Ok(()) };
    let names = |path: &Path| unit::names(&text, path);
    let is_default = env::home_dir().is_some_and(|home| home.join(".claude") == root);
    let real = root.canonicalize().unwrap_or(root.to_owned());
    let serves = if text.contains("CLAUDE_CONFIG_DIR") {
        names(root) || names(&root.join(""))
    } else {
        is_default
    };
    match (serves || names(&real.join("bin/handoff-exec")), dry_run) {
        (false, _) => Ok(()),
        (true, true) => Ok(writeln!(out, "would remove {}", path.display())?),
        (true, false) => uninstall(out).or_exit(Exit::Failed),
    }
}

fn unit_path() -> Result<PathBuf> {
    let home = env::home_dir().context("no home folder is known; set HOME")?;
    if LAUNCHD {
        return Ok(home.join(format!("Library/LaunchAgents/{LABEL}.plist")));
    }
    let config = env::var_os("XDG_CONFIG_HOME").map(PathBuf::from).filter(|dir| dir.is_absolute());
    Ok(config.unwrap_or(home.join(".config")).join("systemd/user").join(UNIT))
}

fn read_ours(path: &Path) -> Result<Option<String>> {
    let text = path.exists().then(|| fs::read_to_string(path)).transpose();
    let text = text.with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(
        text.as_ref().is_none_or(|text| text.contains(MARK)),
        "{} is a unit of your own; move it away first",
        path.display()
    );
    Ok(text)
}

fn enable(path: &Path) -> Result<()> {
    if LAUNCHD {
        // It fails unless an earlier install is loaded.
        let _ = unload();
        return call(Command::new("launchctl").args(["bootstrap", &domain()]).arg(path));
    }
    systemctl(&["daemon-reload"]).and_then(|()| systemctl(&["enable", "--now", UNIT]))
}

fn domain() -> String {
    format!("gui/{}", rustix::process::getuid().as_raw())
}

fn unload() -> Result<()> {
    call(Command::new("launchctl").args(["bootout", &format!("{}/{LABEL}", domain())]))
}

fn systemctl(words: &[&str]) -> Result<()> {
    call(Command::new("systemctl").arg("--user").args(words))
}

fn call(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot start {program}"))?;
    let said = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{program} failed: {}", said.trim());
    Ok(())
}
