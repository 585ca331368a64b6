//! The variables that a held Claude Code starts with, and what follows from them.

use crate::helper::FOLDER_VARIABLE;
use anyhow::{Context, Result};
use claude::environment::UNATTENDED;
use claude::interactive::INHERITED;
use claude::interactive::setup::Folders;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

#[derive(Clone, Debug)]
pub struct Environment(pub BTreeMap<OsString, OsString>);

impl Environment {
    /// This process's, less what a Claude Code above it put there for itself.
    pub fn inherited() -> Environment {
        let mut all = Environment(std::env::vars_os().collect());
        let marks = ["CLAUDECODE", UNATTENDED, FOLDER_VARIABLE];
        INHERITED.iter().chain(&marks).for_each(|name| drop(all.0.remove(OsStr::new(name))));
        all
    }

    /// A variable's value, unless that is empty.
    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.0.get(OsStr::new(name)).map(OsString::as_os_str).filter(|value| !value.is_empty())
    }

    pub fn place(&self, cwd: &Path) -> Result<Folders> {
        let real = cwd.canonicalize().ok().filter(|dir| dir.is_dir());
        let real = real
            .with_context(|| format!("{} is not a folder; name one that exists", cwd.display()))?;
        let home = self.get("HOME").map(PathBuf::from).or_else(std::env::home_dir);
        Folders::new(real, home, self.get("CLAUDE_CONFIG_DIR").map(PathBuf::from))
    }

    /// The program that a shell would run for `name`.
    pub fn which(&self, name: &Path) -> Option<PathBuf> {
        std::path::absolute(base::program::find_on(self.get("PATH"), name)?).ok()
    }
}
