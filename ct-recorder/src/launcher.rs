//! The first program in a new pane. It connects the recorder and then becomes the window's shell,
//! so the recorder sees the shell's first byte.

use crate::scripts;
use anyhow::{Context, Result, bail, ensure};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};
use tmux::PaneId;
use windows::launch::{LAUNCH, OF_THE_TERMINAL};
use windows::shell::{self, Dialect};
use windows::start::{self, Arrival};
use windows::store;
use windows::tty::ROOMY;

/// Runs in the new pane: connects the recorder, then execs the shell.
pub fn become_shell(dir: &Path) -> Result<()> {
    let bytes =
        fs::read(dir.join(LAUNCH)).context("this window cannot start again; open a new one")?;
    fs::remove_file(dir.join(LAUNCH))?;
    let error = match prepare(dir, &bytes).and_then(|shell| attach_recorder(dir).map(|()| shell)) {
        Ok(mut shell) => anyhow::Error::new(shell.exec()).context("cannot start the shell"),
        Err(error) => error,
    };
    start::announce(dir, &format!("{error:#}"));
    Err(error)
}

fn prepare(dir: &Path, launch: &[u8]) -> Result<Command> {
    let mut fields = launch.split(|&byte| byte == 0).map(OsStr::from_bytes);
    let (Some(program), Some(directory)) = (fields.next(), fields.next()) else {
        bail!("the launch file is cut short");
    };
    let count = fields.next().and_then(|count| count.to_str()?.parse().ok()).unwrap_or(0);
    let arguments: Vec<_> = fields.by_ref().take(count).collect();
    let mut variables: Vec<(OsString, OsString)> = Vec::new();
    while let (Some(name), Some(value)) = (fields.next(), fields.next()) {
        variables.push((name.into(), value.into()));
    }
    ensure!(env::set_current_dir(directory).is_ok(), "cannot enter {}", directory.display());

    let mut shell = Command::new(program);
    shell.env_clear().envs(variables.iter().map(|(name, value)| (name, value)));
    shell.envs(OF_THE_TERMINAL.iter().filter_map(|name| Some((name, env::var_os(name)?))));
    shell.env("CLAUDE_TERM", "1");
    if let Ok(tty) = rustix::termios::ttyname(std::io::stdin(), Vec::new()) {
        shell.env("GPG_TTY", OsStr::from_bytes(tty.as_bytes()));
    }
    if !arguments.is_empty() {
        shell.args(arguments);
        return Ok(shell);
    }
    crate::environment::note_inherited(dir, &shell)?;
    // Takes a variable over for the start; the shell's first script gives it back.
    let divert = |shell: &mut Command, name: &str, value: PathBuf| {
        if let Some((_, own)) = variables.iter().find(|(found, _)| found == name) {
            shell.env(format!("CLAUDE_TERM_{name}"), own);
        }
        shell.env(name, value);
    };
    let callers_path = variables.iter().find(|(name, _)| name == "PATH");
    let callers_path = callers_path.map(|(_, path)| ("CLAUDE_TERM_PATH", path));
    let start_with = |shell: &mut Command, script: &str| {
        // $ENV is expanded as if in double quotes.
        let file = dir.join(script).to_string_lossy().replace('\\', "\\\\");
        divert(shell, "ENV", file.replace('$', "\\$").replace('`', "\\`").into());
        shell.envs(callers_path);
    };
    let dialect = Dialect::of(&program.to_string_lossy());
    // The recorder knows our shells by these arguments.
    match dialect {
        // Apple's ignores $ENV. Our script reads what a login would.
        Some(Dialect::Bash) if is_bash_3(program) => {
            shell.arg("--rcfile").arg(dir.join("login.bash"))
        }
        Some(Dialect::Bash) => shell.args(["-l", "-o", "posix"]),
        Some(Dialect::Zsh) => shell.args(["-o", "login"]),
        _ => shell.arg("-l"),
    };
    if let Some(dialect) = dialect {
        scripts::write(dialect, dir, store::nonce_of(dir))?;
    }
    match dialect {
        Some(Dialect::Bash) => start_with(&mut shell, "login.bash"),
        Some(Dialect::Zsh) => divert(&mut shell, "ZDOTDIR", dir.to_owned()),
        Some(fish @ Dialect::Fish) => {
            let [path, hooks] = ["path.fish", fish.hooks_file()]
                .map(|file| fish.quote(&dir.join(file).to_string_lossy()));
            shell
                .envs(callers_path)
                .arg("--init-command")
                .arg(format!("source {path}; source {hooks}"));
        }
        None if shell::is_plain_posix(&program.to_string_lossy()) => {
            scripts::write_posix(dir)?;
            start_with(&mut shell, "login.sh");
        }
        None => {}
    }
    Ok(shell)
}

fn is_bash_3(program: &OsStr) -> bool {
    let asked = Command::new(program).arg("--version").env_clear().output();
    asked.is_ok_and(|bash| bash.stdout.starts_with(b"GNU bash, version 3."))
}

fn attach_recorder(dir: &Path) -> Result<()> {
    let pane = PaneId::surrounding().context("not in tmux")?;
    let entry = store::load(dir.to_owned()).context("the window's folder is gone")?;
    let pipe = start::pipe(&entry, Arrival::WithShell)?;
    store::server_of(dir)?.set_up_pane(&pane, (ROOMY.columns, ROOMY.rows), &pipe)
}
