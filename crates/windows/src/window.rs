//! One window that a caller has found, and the way to its recorder.

use crate::client::Link;
use crate::protocol::{Event, Request, State, Status};
use crate::start::{self, Arrival};
use crate::store::{Entry, Owner, Record};
use crate::{Session, Target};
use anyhow::{Context, Result, bail, ensure};
use std::path::Path;
use tmux::{Pane, PaneId, Script};

pub struct Window<'a> {
    session: &'a Session,
    entry: Entry,
    /// A connection that has carried no request yet.
    link: Option<Link>,
    pane: Option<Pane>,
    /// A connection on which the recorder has been asked for its status.
    pub(crate) asked_status: Option<Link>,
}

impl<'a> Window<'a> {
    pub(crate) fn linked(session: &'a Session, entry: Entry, link: Link) -> Window<'a> {
        Window { session, entry, link: Some(link), pane: None, asked_status: None }
    }

    pub(crate) fn unlinked(session: &'a Session, entry: Entry, pane: Pane) -> Window<'a> {
        Window { session, entry, link: None, pane: Some(pane), asked_status: None }
    }

    pub(crate) fn record(&self) -> &Record {
        &self.entry.record
    }

    /// Differs from that of any earlier window of the same name.
    pub fn id(&self) -> &str {
        self.entry.id()
    }

    /// The window's private folder, which goes with it.
    pub fn folder(&self) -> &Path {
        &self.entry.dir
    }

    pub fn name(&self) -> &str {
        &self.record().name
    }

    /// A name that means this window from any directory.
    pub fn full_name(&self) -> String {
        self.project()
            .map_or(self.name().to_owned(), |(_, label)| format!("{}@{label}", self.name()))
    }

    /// The root and label of the project that made it; none if the person did.
    pub fn project(&self) -> Option<(&Path, &str)> {
        match &self.record().owner {
            Owner::Project { root, label } => Some((root, label)),
            Owner::Person => None,
        }
    }

    pub fn is_shared(&self) -> bool {
        self.record().shared
    }

    /// The person made it, and has not opened it to the agent.
    pub fn is_private(&self) -> bool {
        self.project().is_none() && !self.is_shared()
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
                || self.project().is_some_and(|(root, _)| self.session.project.belongs_to(root)),
            "window {target} belongs to another project; use a window of your own, or ask the person to run `claude-term share {target}`"
        );
        Ok(())
    }

    /// The person may use any window by its name; the agent only its project's and shared ones.
    pub fn require_open_to_caller(&self, target: &Target) -> Result<()> {
        if claude::environment::called_by_agent() {
            self.require_open_to_project(target)
        } else {
            Ok(())
        }
    }

    pub fn is_closed(&mut self) -> bool {
        self.pane = None;
        !self.entry.dir.exists() || self.pane().is_err()
    }

    /// Sends a request, first starting a recorder if the window has none.
    pub fn ask(&mut self, request: &Request) -> Result<Link> {
        // A recorder that did not say `Heard` did nothing, so asking again is safe.
        if let Some(link) = self.ask_if_recorded(request) {
            return Ok(link);
        }
        let _lock = self.session.store.lock()?;
        if let Some(link) = self.ask_if_recorded(request) {
            return Ok(link);
        }
        self.pane = self.pane.take().filter(|pane| pane.tag != self.entry.id());
        let pane = self.pane()?;
        ensure!(
            !pane.piped || pane.tag == self.id(),
            "window {} already has a `pipe-pane` of the person's, and a pane has only one; use another window",
            self.name()
        );
        self.entry.save()?;
        let attach = start::attach(Script::default(), &self.entry.dir, &pane.id, Arrival::Late)?;
        start::await_start(&self.entry.dir, || self.session.server.run(&attach).map(drop))?;
        self.ask_if_recorded(request).context("the window's recorder does not answer; try again")
    }

    fn ask_if_recorded(&mut self, request: &Request) -> Option<Link> {
        let mut link = self.link.take().or_else(|| Link::connect(&self.entry.dir).ok())?;
        link.send(request).ok()?;
        link.if_heard()
    }

    /// The pane as tmux describes it.
    pub fn pane(&mut self) -> Result<Pane> {
        if let Some(pane) = &self.pane {
            return Ok(pane.clone());
        }
        let mut ours = self.session.server.panes()?;
        ours.retain(|pane| pane.tag == self.id() && !pane.dead);
        ours.sort_by_key(|pane| pane.session == self.session.name);
        ours.pop().with_context(|| format!("window {} has just closed; try again", self.name()))
    }

    /// The pane and what it is doing. It starts no recorder.
    pub fn status(&mut self, mark_read: bool) -> Result<(PaneId, State)> {
        let asked = self.asked_status.take().filter(|_| !mark_read).and_then(Link::if_heard);
        let link = asked.or_else(|| self.ask_if_recorded(&Request::Status { mark_read }));
        let answer = link.map(|mut link| link.receive());
        if let Some(Ok(Event::Status(Status { pane, state }))) = answer {
            return Ok((PaneId::parse(&pane).context("the recorder named no pane")?, state));
        }
        let pane = self.pane()?;
        let state = crate::at_prompt::state_from_outside(&self.session.server, &pane)?;
        Ok((pane.id, state))
    }

    /// What it shows now.
    pub(crate) fn screen(&mut self) -> Result<String> {
        let (pane, _) = self.status(false)?;
        Ok(self.session.server.capture(&pane, Some(0))?.text + "\n")
    }

    /// Waits until the shell could take a command.
    pub fn await_ready(&mut self) -> Result<()> {
        self.ask(&Request::AwaitReady)?.expect_ok()
    }

    pub fn share(&mut self) -> Result<()> {
        let pane = self.pane()?;
        let _lock = self.session.store.lock()?;
        self.entry.record.shared = true;
        self.entry.save()?;
        let id = pane.id.as_str();
        let script = Script::new(["set-option", "-p", "-t", id, Pane::TAG, self.id()]);
        self.session.server.run(&script.then([
            "set-option",
            "-w",
            "-t",
            id,
            "automatic-rename",
            "off",
        ]))?;
        Ok(())
    }

    /// Closes the window's own pane, and leaves any that the person split off.
    pub fn kill(mut self) -> Result<()> {
        let pane = self.pane()?;
        let _lock = self.session.store.lock()?;
        match self.session.server.run_if_up(&Script::new(["kill-pane", "-t", pane.id.as_str()])) {
            Ok(_) => drop(std::fs::remove_dir_all(&self.entry.dir)),
            Err(error) => bail!("cannot close window {}: {error}", self.name()),
        }
        Ok(())
    }
}
