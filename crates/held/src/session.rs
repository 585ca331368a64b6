//! A held session as anyone sees it, with or without the lease.

use crate::folder;
use crate::helper::{HELPER_FLAG, KEEPER};
use crate::record::{Record, WRAPPERS};
use anyhow::{Context, Result};
use base::process::Process;
use claude::Caller;
use claude::interactive::screen::Screen;
use claude::sessions::{Session, Sessions};
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use tmux::{PaneId, Server};

/// A file that the driver with the lease has locked.
pub(crate) const LEASE_FILE: &str = "lease";
/// A file that is there while only agents have sent the session's prompts.
const AGENTS_FILE: &str = "agents";

#[derive(Clone, Debug)]
pub struct Held {
    pub(crate) folder: PathBuf,
    pub(crate) record: Record,
    server: Server,
    deadline: Option<Instant>,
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
        let server = folder::server(folder)?;
        Ok(Held { folder: folder.to_owned(), record, server, deadline: None })
    }

    /// Nothing that is done through the result waits past `deadline`, even for a stopped process.
    pub fn until(self, deadline: Option<Instant>) -> Held {
        Held { deadline, ..self }
    }

    pub(crate) fn deadline(&self) -> Option<Instant> {
        self.deadline
    }

    /// When a wait of at most `patience` that begins now must end.
    pub(crate) fn limit(&self, patience: Duration) -> Instant {
        let own = Instant::now() + patience;
        self.deadline.map_or(own, |deadline| deadline.min(own))
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn server(&self) -> Server {
        self.deadline.into_iter().fold(self.server.clone(), Server::until)
    }

    /// Where Claude Code runs, on [`Held::server`].
    pub fn pane(&self) -> Result<PaneId> {
        PaneId::parse(&self.record.pane).context("the session has no pane")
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

    /// Whether a run is using it, and so waits for the answer to a prompt of its own.
    pub fn is_leased(&self) -> bool {
        let file = File::open(self.folder.join(LEASE_FILE));
        file.is_ok_and(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock)))
    }

    /// Whether an agent started it, and no run of the person's has used it since.
    pub fn is_agents(&self) -> bool {
        self.folder.join(AGENTS_FILE).exists()
    }

    /// Call it while the lease is held.
    pub fn set_owner(&self, owner: Caller) -> std::io::Result<()> {
        let file = self.folder.join(AGENTS_FILE);
        match (owner, self.is_agents()) {
            (Caller::Agent, false) => File::create(file).map(drop),
            (Caller::Person, true) => std::fs::remove_file(file),
            _ => Ok(()),
        }
    }

    pub fn screen(&self) -> Result<Screen> {
        Ok(Screen(self.server().capture(&self.pane()?, Some(0))?.text))
    }

    /// Whether a person has it open.
    pub fn is_attached(&self) -> bool {
        self.server().clients().is_ok_and(|clients| !clients.is_empty())
    }

    /// A tmux client that shows it, also from inside another tmux.
    pub fn attach(&self) -> Command {
        self.server.attach_nested()
    }
}
