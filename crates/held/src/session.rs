//! A held session as anyone sees it, with or without the lease.

use crate::{HELPER_FLAG, KEEPER, folder};
use anyhow::{Context, Result};
use base::process::Process;
use claude::interactive::screen::Screen;
use claude::sessions::{Session, Sessions};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::process::Command;
use tmux::{PaneId, Script, Server};

/// How many scripts may stand between the keeper and Claude Code.
const WRAPPERS: usize = 3;

/// What the keeper writes down each time that it starts Claude Code.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Record {
    pub child: Process,
    pub server: Process,
    pub pane: String,
    pub config: PathBuf,
    pub fingerprint: u64,
    pub model: Option<String>,
    pub unattended: bool,
}

impl Record {
    pub const FILE: &str = "held.json";

    pub fn read(folder: &Path) -> Option<Record> {
        serde_json::from_slice(&std::fs::read(folder.join(Record::FILE)).ok()?).ok()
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

#[derive(Clone, Debug)]
pub struct Held {
    pub(crate) folder: PathBuf,
    pub(crate) record: Record,
    pub(crate) server: Server,
}

impl Held {
    /// `None` for a session that a terminal has. The keeper above it names its folder.
    pub fn of(session: &Session) -> Option<Held> {
        let root = Some(folder::root(&session.config)).filter(|root| root.exists())?;
        let kept_by = |above: Process| {
            let [_, flag, helper, folder] = &above.arguments()[..] else { return None };
            let name = Path::new(folder)
                .file_name()
                .filter(|_| flag == HELPER_FLAG && helper == KEEPER)?;
            Held::at(&root.join(name)).ok()
        };
        let held = session.process.ancestors().take(WRAPPERS + 1).find_map(kept_by)?;
        held.session().is_some_and(|found| found.process == session.process).then_some(held)
    }

    pub(crate) fn at(folder: &Path) -> Result<Held> {
        let record = Record::read(folder).context("the session is gone")?;
        Ok(Held { folder: folder.to_owned(), record, server: folder::server(folder)? })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// `None` until Claude Code has written its status file, and once it is ending.
    pub fn session(&self) -> Option<Session> {
        self.record.session()
    }

    /// Where the status file is likely to appear.
    pub fn status_file(&self) -> PathBuf {
        Sessions::under(&self.record.config).status_file(self.record.child.pid)
    }

    /// Whether a run with this fingerprint and `--model` would behave here as in a new session.
    pub fn suits(&self, fingerprint: u64, model: Option<&str>) -> bool {
        self.record.fingerprint == fingerprint
            && (model.is_none() || model == self.record.model.as_deref())
    }

    /// Whether its permission requests are denied at once.
    pub fn is_unattended(&self) -> bool {
        self.record.unattended
    }

    pub fn screen(&self) -> Result<Screen> {
        let pane = PaneId::parse(&self.record.pane).context("the session has no pane")?;
        Ok(Screen(self.server.capture(&pane, Some(0))?.text))
    }

    /// Whether a person has it open.
    pub fn is_attached(&self) -> bool {
        self.server.run(&Script::new(["list-clients"])).is_ok_and(|clients| !clients.is_empty())
    }

    /// A tmux client that shows it, also from inside another tmux.
    pub fn attach(&self) -> Command {
        let mut client = self.server.client(&Script::new(["attach-session"]));
        client.env_remove("TMUX");
        client
    }
}
