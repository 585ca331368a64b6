//! Finds a tmux server and runs commands on it.

use crate::process::output_of;
use anyhow::{Context, Result, bail, ensure};
use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

const OLDEST: (u32, u32) = (3, 2);

/// A server may be loading the user's plugins.
const PATIENCE: Duration = Duration::from_secs(20);
/// What a call gets even at or after the deadline, since a short wait still has to report.
const GRACE: Duration = Duration::from_secs(1);

/// A server, named by its socket. It need not be running.
#[derive(Clone, Debug)]
pub struct Server {
    socket: PathBuf,
    deadline: Option<Instant>,
}

impl PartialEq for Server {
    fn eq(&self, other: &Server) -> bool {
        self.socket == other.socket
    }
}

impl Eq for Server {}

impl Server {
    /// The server that a plain `tmux` would reach from here.
    pub fn users() -> Server {
        Server::surrounding().unwrap_or_else(|| {
            let chosen = env::var_os("TMUX_TMPDIR").and_then(|dir| std::fs::canonicalize(dir).ok());
            Server::default_in(chosen.as_deref().unwrap_or(Path::new("/tmp")))
        })
    }

    /// The server of the pane that this process runs in.
    pub fn surrounding() -> Option<Server> {
        let value = env::var_os("TMUX")?;
        let socket = value.as_bytes().split(|&byte| byte == b',').next()?;
        (!socket.is_empty()).then(|| Server::at(OsStr::from_bytes(socket)))
    }

    pub fn at(socket: impl Into<PathBuf>) -> Server {
        Server { socket: socket.into(), deadline: None }
    }

    /// Calls give up at `deadline`, though never within their first second.
    pub fn until(self, deadline: Instant) -> Server {
        Server { deadline: Some(deadline), ..self }
    }

    /// When a wait that begins now, and may take `patience`, must end.
    pub fn limit(&self, patience: Duration) -> Instant {
        let now = Instant::now();
        self.deadline.map_or(now + patience, |at| at.max(now + GRACE).min(now + patience))
    }

    fn default_in(dir: &Path) -> Server {
        Server::at(dir.join(format!("tmux-{}/default", rustix::process::getuid().as_raw())))
    }

    pub fn socket(&self) -> &Path {
        &self.socket
    }

    /// How a person calls this server from any terminal.
    pub fn command_line(&self) -> String {
        if *self == Server::default_in(Path::new("/tmp")) {
            return "tmux".to_owned();
        }
        format!("tmux -S {}", base::quote::posix(&self.socket.to_string_lossy()))
    }

    /// Runs a script and gives what it printed.
    pub(crate) fn run(&self, script: &Script) -> Result<String> {
        self.run_if_up(script)?.context("the tmux server is gone; try again")
    }

    /// As [`Server::run`], but `None` when no server is running.
    pub(crate) fn run_if_up(&self, script: &Script) -> Result<Option<String>> {
        let mut client = self.client(script);
        // A server keeps its starter's environment and directory for good.
        client.env_clear().envs(env::vars_os().filter(|(name, _)| is_harmless(name)));
        client.current_dir(env::home_dir().filter(|home| home.is_dir()).unwrap_or("/".into()));
        let output = output_of(&mut client, self.limit(PATIENCE))?;
        if output.status.success() {
            return Ok(Some(String::from_utf8_lossy(&output.stdout).into_owned()));
        }
        let said = String::from_utf8_lossy(&output.stderr);
        let down =
            ["no server running", "No such file or directory)", "server exited", "lost server"];
        if down.iter().any(|words| said.contains(words)) {
            return Ok(None);
        }
        Server::check_version()?;
        bail!("tmux said: {}", said.trim())
    }

    /// A client with the caller's whole environment, for attaching.
    pub(crate) fn client(&self, script: &Script) -> Command {
        let mut command = Command::new("tmux");
        // Without -u, a caller with no UTF-8 locale gets `_` for every other character.
        command.arg("-u").arg("-S").arg(&self.socket).args(&script.0);
        command
    }

    /// Gives the installed tmux's version, or refuses one that is too old.
    pub fn check_version() -> Result<String> {
        let output = output_of(Command::new("tmux").arg("-V"), Instant::now() + PATIENCE)?;
        let printed = String::from_utf8_lossy(&output.stdout);
        let version = printed.trim().trim_start_matches("tmux ");
        require_recent(version)?;
        Ok(version.to_owned())
    }
}

/// Versions read `3.3a` or `next-3.6`. One without that shape (`master`, OpenBSD's) is recent.
pub(crate) fn require_recent(version: &str) -> Result<()> {
    let mut numbers = version.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse::<u32>);
    let found = numbers.next().zip(numbers.next());
    ensure!(
        found.is_none_or(|found| found >= OLDEST),
        "tmux {version} is too old; install tmux 3.2 or newer"
    );
    Ok(())
}

/// What tmux, its configuration and a person's own windows need, and no credential.
pub fn is_harmless(name: &OsStr) -> bool {
    const NAMES: &str = "HOME USER LOGNAME PATH SHELL LANG LANGUAGE TZ TERM COLORTERM TERMINFO \
        TERMINFO_DIRS TMPDIR TMUX_TMPDIR EDITOR VISUAL DISPLAY WAYLAND_DISPLAY XAUTHORITY \
        DBUS_SESSION_BUS_ADDRESS SSH_AUTH_SOCK LD_LIBRARY_PATH LOCALE_ARCHIVE ZDOTDIR LC_ALL \
        LC_CTYPE LC_COLLATE LC_MESSAGES LC_NUMERIC LC_TIME XDG_CONFIG_HOME XDG_CONFIG_DIRS \
        XDG_DATA_HOME XDG_DATA_DIRS XDG_CACHE_HOME XDG_STATE_HOME XDG_RUNTIME_DIR";
    NAMES.split(' ').any(|harmless| name == harmless)
}

/// Text for an argument that tmux expands as a format, such as a window's name.
pub(crate) fn literal(text: &str) -> String {
    text.replace('#', "##")
}

/// tmux commands that run in order, in one call, and stop at the first failure.
#[derive(Clone, Debug, Default)]
pub(crate) struct Script(Vec<OsString>);

impl Script {
    pub fn new<A: AsRef<OsStr>>(command: impl IntoIterator<Item = A>) -> Script {
        Script::default().then(command)
    }

    pub fn then<A: AsRef<OsStr>>(mut self, command: impl IntoIterator<Item = A>) -> Script {
        if !self.0.is_empty() {
            self.0.push(";".into());
        }
        self.args(command)
    }

    /// Adds arguments to the last command.
    pub fn args<A: AsRef<OsStr>>(mut self, args: impl IntoIterator<Item = A>) -> Script {
        self.0.extend(args.into_iter().map(|arg| match arg.as_ref().as_bytes() {
            // tmux ends a command at any argument with a trailing `;`.
            [head @ .., b';'] => OsString::from_vec([head, b"\\;"].concat()),
            _ => arg.as_ref().to_owned(),
        }));
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_versions_before_3_2_are_refused() {
        for version in ["3.2", "3.2a", "3.10", "next-3.6", "4.0", "master"] {
            assert!(require_recent(version).is_ok(), "{version}");
        }
        for version in ["3.1c", "2.9", "next-3.1"] {
            assert!(require_recent(version).is_err(), "{version}");
        }
    }

    #[test]
    fn a_trailing_semicolon_stays_text() {
        assert_eq!(Script::new(["a", "b;"]).then(["c"]).0, ["a", "b\\;", ";", "c"]);
    }
}
