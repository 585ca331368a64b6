//! Starts a window's shell. The caller's environment travels in a private file, because a tmux
//! command would show it in the process list and leave it in the server.

use crate::recorder;
use crate::shell::{self, Dialect};
use crate::store::{self, Entry};
use crate::tty::ROOMY;
use anyhow::{Context, Result, bail, ensure};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};
use tmux::{PaneId, Script, Server};

const LAUNCH: &str = "launch";

/// These describe the caller's terminal, not the window.
const OF_THE_TERMINAL: [&str; 5] =
    ["TMUX", "TMUX_PANE", "TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION"];
const OF_THE_CALLERS_SHELL: [&str; 6] = ["COLUMNS", "LINES", "SHLVL", "OLDPWD", "_", "GPG_TTY"];

pub struct Launch {
    program: PathBuf,
    /// With none, the program is a shell and is started as a login shell.
    arguments: Vec<OsString>,
    directory: PathBuf,
    /// Leave out all of the caller's variables but the harmless ones.
    impersonal: bool,
}

impl Launch {
    /// The caller's shell, in `directory`.
    pub fn shell(directory: &Path) -> Result<Launch> {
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
        })
    }

    /// A program that serves every project, so it gets none of this caller's credentials.
    pub fn service(program: PathBuf, arguments: Vec<OsString>) -> Launch {
        Launch { program, arguments, directory: "/".into(), impersonal: true }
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
            entry.link_helper(store::RECORDER)?;
            let launcher = entry.link_helper(store::LAUNCHER)?;
            recorder::await_start(&entry.dir, || {
                new_window(server, &entry.record.session, title, &launcher, session_exists)
            })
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
            if name == "PATH" && !self.impersonal && claude::environment::called_by_agent() {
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

fn new_window(
    server: &Server,
    session: &str,
    title: &str,
    launcher: &Path,
    exists: bool,
) -> Result<()> {
    let (target, title) = (format!("={session}:"), tmux::literal(title));
    // With two words, tmux runs the program itself and not through the user's shell.
    let command = [launcher.as_os_str(), "shell".as_ref()];
    if !exists {
        let (columns, rows) = (ROOMY.columns.to_string(), ROOMY.rows.to_string());
        let script =
            Script::new(["new-session", "-d", "-s", &tmux::literal(session), "-n", &title]);
        let script = script.args(["-x", &columns, "-y", &rows]).args(command);
        let script = script.then(["set-option", "-t", &target, "destroy-unattached", "off"]);
        match server.run_if_up(&script) {
            Ok(Some(_)) => return Ok(()),
            // We reached a server on its way out, as just after its last window closed.
            Ok(None) => return server.run(&script).map(drop),
            // The user's configuration made the session as the server started.
            Err(error) if error.to_string().contains("duplicate session") => {}
            Err(error) => return Err(error),
        }
    }
    server
        .run(&Script::new(["new-window", "-d", "-t", &target, "-n", &title]).args(command))
        .map(drop)
}

/// Runs in the new pane: connects the recorder, then execs the shell.
pub fn become_shell(dir: &Path) -> Result<()> {
    let bytes =
        fs::read(dir.join(LAUNCH)).context("this window cannot start again; open a new one")?;
    fs::remove_file(dir.join(LAUNCH))?;
    let error = match prepare(dir, &bytes).and_then(|shell| attach_recorder(dir).map(|()| shell)) {
        Ok(mut shell) => anyhow::Error::new(shell.exec()).context("cannot start the shell"),
        Err(error) => error,
    };
    recorder::announce(dir, &format!("{error:#}"));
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
    // Takes a variable over for the start; the shell's first script gives it back.
    let divert = |shell: &mut Command, name: &str, value: PathBuf| {
        if let Some((_, own)) = variables.iter().find(|(found, _)| found == name) {
            shell.env(format!("CLAUDE_TERM_{name}"), own);
        }
        shell.env(name, value);
    };
    let start_with = |shell: &mut Command, script: &str| {
        // $ENV is expanded as if in double quotes.
        let file = dir.join(script).to_string_lossy().replace('\\', "\\\\");
        divert(shell, "ENV", file.replace('$', "\\$").replace('`', "\\`").into());
        shell.envs(
            variables
                .iter()
                .filter(|(name, _)| name == "PATH")
                .map(|(_, path)| ("CLAUDE_TERM_PATH", path)),
        );
    };
    // macOS's own bash is too old for the hooks, and ignores $ENV.
    let too_old = cfg!(target_os = "macos") && program == "/bin/bash";
    let dialect = Dialect::of(&program.to_string_lossy()).filter(|_| !too_old);
    shell.arg("-l");
    if let Some(dialect) = dialect {
        dialect.write_scripts(dir, store::nonce_of(dir))?;
    }
    match dialect {
        Some(Dialect::Bash) => {
            start_with(&mut shell, "login.bash");
            shell.args(["-o", "posix"]);
        }
        Some(Dialect::Zsh) => divert(&mut shell, "ZDOTDIR", dir.to_owned()),
        Some(fish @ Dialect::Fish) => {
            let hooks = fish.quote(&dir.join(fish.hooks_file()).to_string_lossy());
            shell.arg("--init-command").arg(format!("source {hooks}"));
        }
        None if shell::is_plain_posix(&program.to_string_lossy()) => {
            Dialect::write_posix_scripts(dir)?;
            start_with(&mut shell, "login.sh");
        }
        None => {}
    }
    Ok(shell)
}

fn attach_recorder(dir: &Path) -> Result<()> {
    let pane =
        env::var("TMUX_PANE").ok().and_then(|id| PaneId::parse(&id)).context("not in tmux")?;
    let target = pane.as_str();
    // Until a client views it, the window is roomy; then it follows the user's `window-size`.
    let resize = format!(
        "resize-window -t {target} -x {} -y {} ; set-option -wu -t {target} window-size",
        ROOMY.columns, ROOMY.rows
    );
    let is_small = format!(
        "#{{&&:#{{==:#{{session_attached}},0}},#{{e|<:#{{window_width}},{}}}}}",
        ROOMY.columns
    );
    let script = Script::new(["set-option", "-p", "-t", target, "remain-on-exit", "off"])
        .then(["set-option", "-p", "-t", target, "allow-rename", "off"])
        .then(["if-shell", "-F", "-t", target, &is_small, &resize]);
    store::server_of(dir)?
        .run(&recorder::attach(script, dir, &pane, recorder::Arrival::WithShell))
        .map(drop)
}
