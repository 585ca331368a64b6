//! The shared tmux session, as one caller sees it.

mod find;
mod list;
mod open;
mod restore;

pub use find::Reach;
pub use list::Listed;

use crate::protocol::Party;
use crate::store::{self, Store};
use crate::{Project, Target};
use anyhow::{Context, Result, ensure};
use base::process::Process;
use claude::{Caller, environment};
use std::fs::File;
use std::path::PathBuf;
use std::time::{Duration, Instant};
use tmux::{Pane, Server};

/// Many calls may be opening windows, one after another.
const LOCK_WITHIN: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct SharedSession {
    pub server: Server,
    pub name: String,
    /// The caller's.
    pub directory: PathBuf,
    pub project: Project,
    /// The caller's Claude Code, if it runs unattended.
    job: Option<Process>,
    /// The caller uses and makes windows of that job's only.
    keeps_to_job: bool,
    pub(crate) store: Store,
    pub(crate) party: Party,
    pub(crate) deadline: Option<Instant>,
}

impl SharedSession {
    /// For a tool, whose own process tells who is calling.
    pub fn from_env() -> Result<SharedSession> {
        SharedSession::for_caller(Caller::detect())
    }

    pub fn for_caller(caller: Caller) -> Result<SharedSession> {
        let name = std::env::var_os("CLAUDE_TERM_SESSION").filter(|name| !name.is_empty());
        let name = name.map_or("claude".to_owned(), |name| name.to_string_lossy().into_owned());
        ensure!(
            !name.contains(|c: char| c.is_control() || ".:$\\".contains(c)),
            "tmux would change the session name {name:?}; set CLAUDE_TERM_SESSION to one without \
             `.`, `:`, `$` or `\\`"
        );
        let directory = std::env::current_dir()
            .context("the current directory is gone; cd to one that exists")?;
        let server = Server::users();
        let store = Store::of(&server)?;
        let job = (!environment::is_attended()).then(environment::claude_process).flatten();
        let project = Project::of(&directory);
        let session_id = environment::session_id().filter(|_| caller.is_agent());
        Ok(SharedSession {
            party: Party {
                caller,
                session_id,
                project: project.root.to_string_lossy().into_owned(),
            },
            deadline: None,
            project,
            directory,
            job,
            keeps_to_job: false,
            store,
            server,
            name,
        })
    }

    /// Every wait for tmux, a recorder or another call ends at `deadline`, or a moment later.
    pub fn until(self, deadline: Instant) -> SharedSession {
        SharedSession { deadline: Some(deadline), server: self.server.until(deadline), ..self }
    }

    pub fn caller(&self) -> Caller {
        self.party.caller
    }

    pub(crate) fn lock(&self) -> Result<File> {
        self.store.lock(self.server.limit(LOCK_WITHIN))
    }

    /// For an unattended caller, passes over the person's everyday windows: it gets its own.
    pub fn keeping_to_job(self) -> SharedSession {
        SharedSession { keeps_to_job: self.job.is_some(), ..self }
    }

    /// The private folder for everything that belongs to this tmux server. It may not exist yet.
    pub fn state_dir(&self) -> PathBuf {
        store::state_dir(&self.server)
    }

    /// The command that takes a person to a window, or to the session if that has closed.
    pub fn attach_command_for(&self, window: &Target) -> String {
        let pane = self.require(window, Reach::Anywhere).and_then(|mut window| window.pane());
        self.attach_command(pane.ok().as_ref())
    }

    /// The command that attaches a person's terminal, to a pane's window if given.
    pub fn attach_command(&self, pane: Option<&Pane>) -> String {
        self.server.attach_line(&self.name, pane)
    }
}
