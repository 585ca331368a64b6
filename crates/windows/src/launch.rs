//! Starts a window's shell. The caller's environment travels in a private file, because a tmux
//! command would show it in the process list and leave it in the server.

use crate::start;
use crate::store::Entry;
use crate::tty::ROOMY;
use anyhow::{Context, Result};
use claude::Caller;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, fs};
use tmux::{NewWindow, Server};

pub const LAUNCH: &str = "launch";
/// In a window's folder: the fingerprint of the variables that its shell was started with.
pub const INHERITED: &str = "inherited";
/// The same of the shell's exports after its dotfiles, before any prompt hook or command.
pub const INITIAL: &str = "initial";

/// These describe the caller's terminal, not the window.
pub const OF_THE_TERMINAL: [&str; 5] =
    ["TMUX", "TMUX_PANE", "TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION"];
const OF_THE_CALLERS_SHELL: [&str; 6] = ["COLUMNS", "LINES", "SHLVL", "OLDPWD", "_", "GPG_TTY"];

pub struct Launch {
    program: PathBuf,
    /// With none, the program is a shell and is started as a login shell.
    arguments: Vec<OsString>,
    directory: PathBuf,
    /// Leave out all of the caller's variables but the harmless ones.
    impersonal: bool,
    for_agent: bool,
}

impl Launch {
    /// The caller's shell, in `directory`.
    pub fn shell(directory: &Path, caller: Caller) -> Result<Launch> {
        let wanted = env::var_os("SHELL").filter(|shell| !shell.is_empty());
        let shell = match &wanted {
            Some(shell) => base::program::find(shell),
            None => base::program::find("bash").or_else(|| base::program::find("/bin/sh")),
        };
        let shell = shell.with_context(|| {
            format!(
                "SHELL names {:?}, which is no program; set it to your shell",
                wanted.unwrap_or_default()
            )
        })?;
        Ok(Launch {
            program: shell,
            arguments: Vec::new(),
            directory: directory.to_owned(),
            impersonal: false,
            for_agent: caller.is_agent(),
        })
    }

    /// A program that serves every project, so it gets none of this caller's credentials.
    pub fn service(program: PathBuf, arguments: Vec<OsString>) -> Launch {
        Launch { program, arguments, directory: "/".into(), impersonal: true, for_agent: false }
    }

    pub fn is_service(&self) -> bool {
        self.impersonal
    }

    /// Opens the window and waits for its recorder. Call it under the store's lock.
    pub fn open(
        &self,
        server: &Server,
        entry: &Entry,
        title: &str,
        session_exists: bool,
    ) -> Result<()> {
        let opened = entry.save().and_then(|()| {
            self.write(&entry.dir)?;
            let recorder = start::program()?;
            let launcher = [recorder.as_os_str(), "launch".as_ref(), entry.dir.as_os_str()];
            let (session, size) = (&entry.record.session, (ROOMY.columns, ROOMY.rows));
            let window = NewWindow { session, title, size, command: &launcher };
            start::await_start(server, &entry.dir, || server.open_window(&window, session_exists))
        });
        if opened.is_err() {
            let _ = fs::remove_dir_all(&entry.dir);
        }
        opened.context("cannot open a window")
    }

    fn write(&self, dir: &Path) -> Result<()> {
        let mut bytes = Vec::new();
        let mut add = |field: &OsStr| bytes.extend(field.as_bytes().iter().chain(&[0]));
        add(self.program.as_os_str());
        add(self.directory.as_os_str());
        add(self.arguments.len().to_string().as_ref());
        self.arguments.iter().for_each(|argument| add(argument));
        for (name, mut value) in env::vars_os() {
            if name == "PATH" && self.for_agent {
                add_agents_programs(&mut value, dir)?;
            }
            let callers =
                OF_THE_TERMINAL.iter().chain(&OF_THE_CALLERS_SHELL).any(|own| name == *own);
            let wanted = !self.impersonal
                || tmux::is_harmless(&name)
                || name == "CLAUDE_CONFIG_DIR"
                || name == "CLAUDE_TERM_SESSION";
            if wanted && !callers && !claude::environment::is_claudes_own(&name, &value) {
                add(&name);
                add(&value);
            }
        }
        base::files::write_atomically(&dir.join(LAUNCH), &bytes)
    }
}

/// The agent's hidden shell has our tools and `rg` even where PATH does not, so its windows do too.
fn add_agents_programs(path: &mut OsString, dir: &Path) -> Result<()> {
    let is_missing = |program| base::program::find(program).is_none();
    let mut append = |folder: &Path| path.extend([":".as_ref(), folder.as_os_str()]);
    if let Some(ours) = env::current_exe()?.parent().filter(|_| is_missing("ct-read")) {
        append(ours);
    }
    if let Some(ripgrep) = claude::environment::built_in_ripgrep().filter(|_| is_missing("rg")) {
        let folder = dir.join("bin");
        fs::create_dir(&folder)?;
        std::os::unix::fs::symlink(ripgrep, folder.join("rg"))?;
        append(&folder);
    }
    Ok(())
}
