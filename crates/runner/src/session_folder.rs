//! What the gate's hook and the shell prefix share about one running Claude Code session.

use crate::Changes;
use base::files::private_dir;
use base::process::Process;
use claude::environment;
use config::paths::ServerState;
use serde::{Deserialize, Serialize};
use std::ffi::OsStr;
use std::fmt::Display;
use std::fs;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// A session that has opened no window for this long is forgotten.
const KEPT: Duration = Duration::from_secs(14 * 86_400);
/// Notes about subagents' calls overwrite each other in this many files.
const NOTE_FILES: u64 = 256;

/// It may hold credentials, so it goes with the session's process.
#[derive(Clone, Serialize, Deserialize)]
pub struct SessionFolder(PathBuf);

impl SessionFolder {
    /// That of the Claude Code which started this process. It may not exist yet.
    pub fn current() -> Option<SessionFolder> {
        let id = environment::session_id()?;
        let claude = environment::claude_process()
            .map(|claude| format!("{}.{}", claude.pid, claude.started.unwrap_or_default()));
        let sessions = ServerState::beside(tmux::Server::users().socket()).sessions();
        Some(SessionFolder(sessions.join(format!("{id}.{}", claude.unwrap_or_default()))))
    }

    /// The folder that outlasts the process, as a session can be resumed.
    pub fn for_resuming(&self) -> SessionFolder {
        SessionFolder(self.0.with_file_name(self.0.file_prefix().unwrap_or_default()))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn create(&self) -> anyhow::Result<()> {
        self.require_private()?;
        if let (false, Some(sessions)) = (self.0.exists(), self.0.parent()) {
            sweep(sessions);
        }
        private_dir(&self.0)
    }

    fn require_private(&self) -> anyhow::Result<()> {
        private_dir(self.0.ancestors().nth(2).unwrap_or(&self.0))
    }

    fn existing(&self, name: &str) -> Option<PathBuf> {
        Some(self.0.join(name)).filter(|file| file.exists() && self.require_private().is_ok())
    }

    /// The script that sets what the session has exported for its later calls, if anything.
    pub fn exports(&self) -> Option<PathBuf> {
        self.existing("exports")
    }

    /// The part of that for one project's windows. They outlast the session, so another project's
    /// get none of it.
    pub fn exports_of(&self, project: &Path) -> Option<PathBuf> {
        self.existing(&format!("exports-{:x}", hash(project)))
    }

    pub fn add_exports(&self, project: &Path, changes: &Changes) -> anyhow::Result<()> {
        if changes.is_empty() {
            return Ok(());
        }
        self.create()?;
        for name in ["exports".to_owned(), format!("exports-{:x}", hash(project))] {
            let mut options = fs::OpenOptions::new();
            let mut file = options.append(true).create(true).mode(0o600).open(self.0.join(name))?;
            file.write_all(changes.script().as_bytes())?;
        }
        Ok(())
    }

    /// Where a plain call that is still running keeps the end of its output, for viewers.
    pub fn live_output(&self, record: impl Display) -> PathBuf {
        self.0.join(format!("output-{record}"))
    }

    /// Those of a session that another process runs.
    pub fn all_of(session_id: &str) -> impl Iterator<Item = SessionFolder> {
        let sessions = ServerState::beside(tmux::Server::users().socket()).sessions();
        let folders = fs::read_dir(sessions).into_iter().flatten().flatten().map(|it| it.path());
        folders.filter(move |it| it.file_prefix() == Some(session_id.as_ref())).map(SessionFolder)
    }

    /// Only a hook is told whose call a command is. `subagent` is none for the session's own.
    pub fn note_subagent(&self, command: &str, subagent: Option<&str>) -> anyhow::Result<()> {
        let (file, key) = self.note_for(command);
        match subagent {
            Some(name) => self.create().and_then(|()| Ok(fs::write(file, key + name)?)),
            None if self.subagent_of(command).is_some() => Ok(fs::remove_file(file)?),
            None => Ok(()),
        }
    }

    pub fn subagent_of(&self, command: &str) -> Option<String> {
        let (file, key) = self.note_for(command);
        fs::read_to_string(file).ok()?.strip_prefix(&key).map(str::to_owned)
    }

    fn note_for(&self, command: &str) -> (PathBuf, String) {
        let hash = hash(command);
        (self.0.join(format!("subagent-{}", hash % NOTE_FILES)), format!("{hash:x} "))
    }
}

fn hash(text: impl AsRef<OsStr>) -> u64 {
    base::hash::stable(text.as_ref().as_encoded_bytes())
}

fn sweep(sessions: &Path) {
    for entry in fs::read_dir(sessions).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let owner = match name.split('.').collect::<Vec<_>>()[..] {
            [_, pid, started] => pid.parse().ok().map(|pid| Process {
                pid,
                started: (!started.is_empty()).then(|| started.to_owned()),
            }),
            _ => None,
        };
        let modified = entry.metadata().and_then(|folder| folder.modified());
        let is_old = modified.is_ok_and(|at| at.elapsed().is_ok_and(|age| age > KEPT));
        if owner.map_or(is_old, |owner| !owner.is_alive()) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
