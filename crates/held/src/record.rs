//! What the keeper writes down each time that it starts Claude Code.

use anyhow::Result;
use base::process::Process;
use claude::sessions::{Session, Sessions};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

const FILE: &str = "held.json";
/// How many scripts may stand between the keeper and Claude Code.
pub(crate) const WRAPPERS: usize = 3;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Record {
    pub child: Process,
    /// Missing where the keeper is of the first release.
    pub keeper: Option<Process>,
    pub server: Process,
    pub pane: String,
    pub config: PathBuf,
    pub fingerprint: u64,
    pub model: Option<String>,
    pub unattended: bool,
}

impl Record {
    pub fn read(folder: &Path) -> Option<Record> {
        serde_json::from_slice(&std::fs::read(folder.join(FILE)).ok()?).ok()
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        base::files::write_atomically(&folder.join(FILE), &serde_json::to_vec(self)?)
    }

    /// Each is the parent of the one before.
    pub fn processes(&self) -> impl Iterator<Item = &Process> {
        [&self.child].into_iter().chain(&self.keeper).chain([&self.server])
    }

    /// The child itself, or the first session below it if the child is a wrapper script.
    pub fn session(&self) -> Option<Session> {
        let sessions = Sessions::under(&self.config);
        let is_below = |session: &Session| {
            let mut above = session.process.ancestors().take(WRAPPERS);
            above.find(|one| *one == self.child || sessions.of_pid(one.pid).is_some())
                == Some(self.child.clone())
        };
        sessions.of_pid(self.child.pid).or_else(|| sessions.live().into_iter().find(is_below))
    }
}
