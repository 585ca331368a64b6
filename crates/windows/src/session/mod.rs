//! The shared tmux session, as one caller sees it.

mod find;
mod list;
mod open;

pub use find::Reach;
pub use list::Listed;

use crate::store::{self, Store};
use crate::{Project, Target};
use anyhow::{Context, Result, ensure};
use base::process::Process;
use claude::environment;
use std::path::PathBuf;
use tmux::{Pane, Server};

pub struct Session {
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
}

impl Session {
    pub fn from_env() -> Result<Session> {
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
        Ok(Session {
            project: Project::of(&directory),
            directory,
            job,
            keeps_to_job: false,
            store,
            server,
            name,
        })
    }

    /// For an unattended caller, passes over the person's everyday windows: it gets its own.
    pub fn keeping_to_job(self) -> Session {
        Session { keeps_to_job: self.job.is_some(), ..self }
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
        let target = pane
            .map_or(self.name.clone(), |pane| format!("{}:{}", pane.session, pane.window_index));
        format!("{} attach -t {}", self.server.command_line(), base::quote::posix(&target))
    }
}
