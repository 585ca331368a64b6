//! How Claude Code is to be started. It reaches the keeper through a socket, never a command line.

use anyhow::{Context, Result};
use claude::environment::UNATTENDED;
use claude::interactive::INHERITED;
use claude::interactive::flags::Flag;
use claude::interactive::setup::Place;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Launch {
    pub program: PathBuf,
    pub flags: Vec<Flag>,
    pub cwd: PathBuf,
    pub config: PathBuf,
    pub environment: Vec<(OsString, OsString)>,
    /// A file that holds the first prompt. The keeper opens and removes it.
    pub prompt: Option<PathBuf>,
    /// Stands for everything that a later run must share to use this session as it is.
    pub fingerprint: u64,
}

/// The variables that Claude Code starts with.
#[derive(Clone, Debug)]
pub struct Environment(pub BTreeMap<OsString, OsString>);

impl Environment {
    /// This process's, less what a Claude Code above it put there for itself.
    pub fn inherited() -> Environment {
        let mut all = Environment(std::env::vars_os().collect());
        let marks = ["CLAUDECODE", UNATTENDED, crate::FOLDER_VARIABLE];
        INHERITED.iter().chain(&marks).for_each(|name| drop(all.0.remove(OsStr::new(name))));
        all
    }

    /// A variable's value, unless that is empty.
    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.0.get(OsStr::new(name)).map(OsString::as_os_str).filter(|value| !value.is_empty())
    }

    pub fn place(&self, cwd: &Path) -> Result<Place> {
        let real = cwd.canonicalize().ok().filter(|dir| dir.is_dir());
        let real = real
            .with_context(|| format!("{} is not a folder; name one that exists", cwd.display()))?;
        let home = self.get("HOME").map(PathBuf::from).or_else(std::env::home_dir);
        Place::new(real, home, self.get("CLAUDE_CONFIG_DIR").map(PathBuf::from))
    }

    /// The program that a shell would run for `name`.
    pub fn which(&self, name: &Path) -> Option<PathBuf> {
        std::path::absolute(base::program::find_on(self.get("PATH"), name)?).ok()
    }
}

/// The `claude-tmux` binary: beside this program, above it as cargo lays out examples and tests,
/// or on PATH.
pub fn find_helper() -> Result<PathBuf> {
    let this = std::env::current_exe().unwrap_or_default();
    let near = this
        .ancestors()
        .skip(1)
        .take(2)
        .find_map(|dir| base::program::find(dir.join("claude-tmux")));
    let found = near.or_else(|| Environment::inherited().which(Path::new("claude-tmux")));
    found.context("the claude-tmux program, which keeps the session, is not on PATH; install it")
}
