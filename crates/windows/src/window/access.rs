//! Who may use a window, and how the person changes that.

use super::Window;
use crate::Target;
use crate::protocol::{Request, RunId};
use crate::store::{self, Owner, Root};
use anyhow::{Result, ensure};

impl Window<'_> {
    /// The person made it, and has not opened it to the agent.
    pub fn is_private(&self) -> bool {
        self.record().is_private()
    }

    /// Refuses the person's own window.
    pub fn require_not_private(&self, target: &Target) -> Result<()> {
        ensure!(
            !self.is_private(),
            "window {target} is the person's own; use another name, or ask them to run `claude-term share {target}`"
        );
        Ok(())
    }

    /// Refuses also another project's window, whose credentials are not this one's to use.
    pub fn require_open_to_project(&self, target: &Target) -> Result<()> {
        self.require_not_private(target)?;
        ensure!(
            self.is_shared()
                || self.record().root().is_some_and(|root| self.session.project.belongs_to(root)),
            "window {target} belongs to another project; use a window of your own, or ask the person to run `claude-term share {target}`"
        );
        Ok(())
    }

    /// The person may use any window by its name; the agent only its project's and shared ones.
    pub fn require_open_to_caller(&self, target: &Target) -> Result<()> {
        if self.session.caller().is_agent() { self.require_open_to_project(target) } else { Ok(()) }
    }

    /// Opens it to the agent in every project.
    pub fn share(&mut self) -> Result<()> {
        self.entry.record.shared = true;
        let pane = self.save_access()?;
        self.session.server.keep_window_name(&pane.id)?;
        // There, it also comes before a window of the same name that the agent has opened.
        if self.record().owner == Owner::Person && self.record().lent_to.is_none() {
            self.lend()?;
        }
        Ok(())
    }

    /// Opens a pane of the person's to the agent in the caller's project.
    pub fn lend(&mut self) -> Result<()> {
        self.entry.record.lent_to = Some(Root(self.session.project.root.clone()));
        self.save_access().map(drop)
    }

    /// Undoes [`Window::share`] and [`Window::lend`]. A pane of the person's also loses its recorder,
    /// and with it every call that is reading or waiting there.
    pub fn take_back(&mut self) -> Result<()> {
        (self.entry.record.shared, self.entry.record.lent_to) = (false, None);
        let pane = self.save_access()?;
        if self.is_private() && self.folder().join(store::SOCKET).exists() {
            self.session.server.unpipe_pane(&pane.id)?;
        }
        Ok(())
    }

    fn save_access(&mut self) -> Result<tmux::Pane> {
        let pane = self.pane()?;
        ensure!(
            !pane.piped || pane.tag == self.id(),
            "the pane already has a `pipe-pane`, and can have only one; end it with `tmux pipe-pane`"
        );
        let _lock = self.session.lock()?;
        self.entry.save()?;
        self.session.server.tag_pane(&pane.id, self.id(), &self.entry.note())?;
        store::announce_change(self.folder())?;
        Ok(pane)
    }

    /// Lets the agent type into the program that `run` has in front, until that program ends.
    pub fn allow_keys(&mut self, run: RunId) -> Result<()> {
        self.ask(&Request::AllowKeys(Some(run)))?.expect_ok()
    }

    pub fn revoke_keys(&mut self) -> Result<()> {
        self.ask(&Request::AllowKeys(None))?.expect_ok()
    }

    /// The run for which [`Window::allow_keys`] holds. That may end at any moment, so keys that are
    /// sent on the strength of it must name the run.
    pub fn allowed_run(&mut self) -> Option<RunId> {
        let status = self.describe(false).ok().filter(|status| status.keys_allowed)?;
        Some(status.last?.run)
    }
}
