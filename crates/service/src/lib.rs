//! A user unit that starts a tool at login: systemd's on Linux, launchd's on macOS.
//!
//! A tool describes its [`Unit`], and its `install` and `uninstall` call the methods of those names.
//! A file that we did not write is never replaced or removed.

mod text;

use anyhow::{Context, Result, ensure};
use base::{Exit, OrExit};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};
use text::LAUNCHD;

/// What decides which tmux, which session and which config file a tool uses.
const CARRIED: [&str; 6] =
    ["PATH", "SHELL", "LANG", "TMUX_TMPDIR", "CLAUDE_TERM_SESSION", "CLAUDE_CONFIG_DIR"];

pub struct Unit {
    pub tool: &'static str,
    pub description: &'static str,
    /// What starts at login, such as "the watcher".
    pub subject: &'static str,
    /// The next step when there is no service manager.
    pub without_it: &'static str,
}

pub enum Job {
    /// `TOOL start` leaves something running, and `TOOL stop` ends it.
    StartAndStop,
    /// The tool, with these arguments, runs until it is stopped.
    Serve(Vec<String>),
}

impl Unit {
    pub fn install(&self, program: &Path, job: &Job, out: &mut dyn Write) -> Result<()> {
        let path = self.path()?;
        let program = program.to_str().context("this program's path is not UTF-8; move it")?;
        let variables: Vec<_> =
            CARRIED.iter().filter_map(|name| Some((*name, env::var(name).ok()?))).collect();
        let before = self.read_ours(&path)?;
        fs::create_dir_all(path.parent().unwrap_or(&path))?;
        base::files::write_atomically(&path, self.text(program, job, &variables).as_bytes())?;
        if let Err(error) = self.enable(&path, job) {
            match before {
                Some(before) => base::files::write_atomically(&path, before.as_bytes())?,
                None => fs::remove_file(&path)?,
            }
            return Err(Exit::Failed.because(format!("{error:#}; {}", self.without_it)));
        }
        Ok(writeln!(out, "installed {}; {} now starts at login", path.display(), self.subject)?)
    }

    pub fn is_installed(&self) -> bool {
        self.path().and_then(|path| self.read_ours(&path)).is_ok_and(|text| text.is_some())
    }

    pub fn uninstall(&self, out: &mut dyn Write) -> Result<()> {
        let path = self.path()?;
        if self.read_ours(&path)?.is_none() {
            return Ok(writeln!(out, "no unit is installed")?);
        }
        let disabled =
            if LAUNCHD { self.unload() } else { systemctl(&["disable", "--now", &self.name()]) };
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
    pub fn uninstall_with(&self, root: &Path, dry_run: bool, out: &mut dyn Write) -> Result<()> {
        let Ok(path) = self.path() else { return Ok(()) };
        let Ok(Some(unit)) = self.read_ours(&path) else { return Ok(()) };
        let names = |path: &Path| text::names(&unit, path);
        let is_default = env::home_dir().is_some_and(|home| home.join(".claude") == root);
        let real = root.canonicalize().unwrap_or(root.to_owned());
        let serves = if unit.contains("CLAUDE_CONFIG_DIR") {
            names(root) || names(&root.join(""))
        } else {
            is_default
        };
        match (serves || names(&real.join("bin").join(self.tool)), dry_run) {
            (false, _) => Ok(()),
            (true, true) => Ok(writeln!(out, "would remove {}", path.display())?),
            (true, false) => self.uninstall(out).or_exit(Exit::Failed),
        }
    }

    /// As the service manager knows it.
    fn name(&self) -> String {
        if LAUNCHD { self.label() } else { format!("{}.service", self.tool) }
    }

    fn path(&self) -> Result<PathBuf> {
        let home = env::home_dir().context("no home folder is known; set HOME")?;
        if LAUNCHD {
            return Ok(home.join(format!("Library/LaunchAgents/{}.plist", self.name())));
        }
        let config =
            env::var_os("XDG_CONFIG_HOME").map(PathBuf::from).filter(|dir| dir.is_absolute());
        Ok(config.unwrap_or(home.join(".config")).join("systemd/user").join(self.name()))
    }

    fn read_ours(&self, path: &Path) -> Result<Option<String>> {
        let text = path.exists().then(|| fs::read_to_string(path)).transpose();
        let text = text.with_context(|| format!("cannot read {}", path.display()))?;
        ensure!(
            text.as_ref().is_none_or(|text| text.contains(&self.mark())),
            "{} is a unit of your own; move it away first",
            path.display()
        );
        Ok(text)
    }

    fn enable(&self, path: &Path, job: &Job) -> Result<()> {
        if LAUNCHD {
            // It fails unless an earlier install is loaded.
            let _ = self.unload();
            return call(Command::new("launchctl").args(["bootstrap", &domain()]).arg(path));
        }
        systemctl(&["daemon-reload"])?;
        if let Job::Serve(_) = job {
            // One that runs already has the old arguments.
            systemctl(&["try-restart", &self.name()])?;
        }
        systemctl(&["enable", "--now", &self.name()])
    }

    fn unload(&self) -> Result<()> {
        call(Command::new("launchctl").args(["bootout", &format!("{}/{}", domain(), self.name())]))
    }
}

fn domain() -> String {
    format!("gui/{}", rustix::process::getuid().as_raw())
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
