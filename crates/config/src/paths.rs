//! Every place where claude-term keeps state. It only spells paths: what lies within each folder
//! is the business of the crate that it is for.

use anyhow::Result;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

const USER_FOLDER: &str = "claude-term";
const SERVER_SUFFIX: &str = ".claude-term";

/// What goes with one tmux server. It lies beside the server's socket, so that every caller of that
/// server finds it, whatever its `TMPDIR`. The system may clear it away at any time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ServerState(PathBuf);

impl ServerState {
    pub fn beside(tmux_socket: &Path) -> ServerState {
        let mut path = tmux_socket.as_os_str().to_owned();
        path.push(SERVER_SUFFIX);
        ServerState(path.into())
    }

    /// The state that `path`, such as a window's folder, is a part of.
    pub fn around(path: &Path) -> Option<ServerState> {
        let is_root = |dir: &&Path| dir.as_os_str().as_bytes().ends_with(SERVER_SUFFIX.as_bytes());
        path.ancestors().find(is_root).map(|root| ServerState(root.to_owned()))
    }

    pub fn root(&self) -> &Path {
        &self.0
    }

    pub fn tmux_socket(&self) -> &Path {
        let root = self.0.as_os_str().as_bytes();
        Path::new(OsStr::from_bytes(&root[..root.len() - SERVER_SUFFIX.len()]))
    }

    /// A folder for each window.
    pub fn windows(&self) -> PathBuf {
        self.0.join("windows")
    }

    /// What routing remembers of each Claude Code session.
    pub fn sessions(&self) -> PathBuf {
        self.0.join("sessions")
    }

    /// The socket of each project's `activity` window.
    pub fn activity(&self) -> PathBuf {
        self.0.join("activity")
    }

    /// The handoff watcher's socket and locks.
    pub fn handoff(&self) -> PathBuf {
        self.0.join("handoff")
    }

    /// What waits for the person.
    pub fn notices(&self) -> PathBuf {
        self.0.join("notices")
    }

    /// An empty file for each window that has held a remote login.
    pub fn logins(&self) -> PathBuf {
        self.0.join("logins")
    }

    /// The file for [`base::log`].
    pub fn log(&self) -> PathBuf {
        self.0.join("log")
    }
}

/// What outlasts a reboot: `claude-term` in Claude Code's config folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UserState(PathBuf);

impl UserState {
    pub fn from_env() -> Result<UserState> {
        Ok(UserState::under(&claude::environment::config_dir()?))
    }

    pub fn under(config_dir: &Path) -> UserState {
        UserState(config_dir.join(USER_FOLDER))
    }

    /// The state that `path` is a part of.
    pub fn around(path: &Path) -> Option<UserState> {
        path.ancestors()
            .find(|dir| dir.ends_with(USER_FOLDER))
            .map(|root| UserState(root.to_owned()))
    }

    pub fn root(&self) -> &Path {
        &self.0
    }

    pub fn config_file(&self) -> PathBuf {
        self.0.join("config.toml")
    }

    /// What the installer wrote.
    pub fn receipt(&self) -> PathBuf {
        self.0.join("installed.json")
    }

    /// The user's versions of files that the installer replaced.
    pub fn kept(&self) -> PathBuf {
        self.0.join("kept")
    }

    /// What `uninstall` removes: all that the tools keep, but for held sessions and the console,
    /// which clear up themselves.
    pub fn removed_at_uninstall(&self) -> Vec<PathBuf> {
        vec![
            self.switch(),
            self.journal(),
            self.bridges(),
            self.mirror(),
            self.watchers(),
            self.inbox(),
        ]
    }

    /// The list of folders in which claude-term is off.
    pub fn switch(&self) -> PathBuf {
        self.0.join("off")
    }

    /// The record of commands.
    pub fn journal(&self) -> PathBuf {
        self.0.join("journal")
    }

    /// A folder for each session of `claude-tmux`.
    pub fn held(&self) -> PathBuf {
        self.0.join("held")
    }

    /// The socket of each session's bridge, and what the session has used.
    pub fn bridges(&self) -> PathBuf {
        self.0.join("bridges")
    }

    /// Which process is the handoff watcher of each tmux server.
    pub fn watchers(&self) -> PathBuf {
        self.0.join("watchers")
    }

    /// Turns that have finished, and which items the person has been told of.
    pub fn inbox(&self) -> PathBuf {
        self.0.join("inbox")
    }

    /// The console's paired devices, its socket, and its address while it runs.
    pub fn console(&self) -> PathBuf {
        self.0.join("console")
    }

    /// Permission requests and their sockets.
    pub fn mirror(&self) -> PathBuf {
        self.0.join("mirror")
    }
}
