//! One window that a caller has found, and the way to its recorder.

mod access;

use crate::client::{Link, Silence};
use crate::protocol::{Event, Request, State, Status};
use crate::start::{self, Arrival};
use crate::store::{Entry, Owner, Record};
use crate::{SharedSession, Stroke};
use anyhow::{Context, Result, anyhow, ensure};
use base::{Exit, OrExit};
use std::path::Path;
use std::time::{Duration, Instant};
use tmux::{Pane, PaneId};

/// A recorder acknowledges a request at once, unless it is stopped or the machine is overloaded.
const HEARD_WITHIN: Duration = Duration::from_secs(10);
/// For a status there is a second source, tmux.
pub(crate) const STATUS_WITHIN: Duration = Duration::from_secs(1);

pub struct Window<'a> {
    session: &'a SharedSession,
    entry: Entry,
    /// A connection that has carried no request yet.
    link: Option<Link>,
    pane: Option<Pane>,
    /// A connection on which the recorder has been asked for its status, and when to give up on it.
    pub(crate) asked_status: Option<(Link, Instant)>,
}

impl<'a> Window<'a> {
    pub(crate) fn linked(session: &'a SharedSession, entry: Entry, link: Link) -> Window<'a> {
        Window { session, entry, link: Some(link), pane: None, asked_status: None }
    }

    pub(crate) fn unlinked(session: &'a SharedSession, entry: Entry, pane: Pane) -> Window<'a> {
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
        self.record().full_name()
    }

    /// The root and label of the project that made it; none if the person did.
    pub fn project(&self) -> Option<(&Path, &str)> {
        match &self.record().owner {
            Owner::Project { root, label } => Some((root, label)),
            Owner::Person => None,
        }
    }

    /// It shows a program of ours, and no shell.
    pub fn is_service(&self) -> bool {
        self.record().service
    }

    pub fn is_shared(&self) -> bool {
        self.record().shared
    }

    pub fn is_closed(&mut self) -> bool {
        self.pane = None;
        !self.entry.dir.exists() || self.pane().is_err()
    }

    /// Sends a request, first starting a recorder if the window has none. A recorder that lives is
    /// never replaced, since the window's log and runs would go with it.
    pub fn ask(&mut self, request: &Request) -> Result<Link> {
        let mut asked = self.ask_if_recorded(request, HEARD_WITHIN);
        if matches!(asked, Err(Silence::NoRecorder)) {
            let _lock = self.session.lock()?;
            asked = self.ask_if_recorded(request, HEARD_WITHIN);
            if matches!(asked, Err(Silence::NoRecorder)) {
                self.start_recorder()?;
                asked = self.ask_if_recorded(request, HEARD_WITHIN);
            }
        }
        let name = self.name();
        let mut link = asked.map_err(|silence| match silence {
            Silence::NoRecorder => anyhow!("window {name} has just closed; try again"),
            Silence::NoAnswer => anyhow!(
                "nothing was done: the recorder of window {name} does not answer; if its `ct-recorder` \
                 is stopped, resume it with `kill -CONT`, or use another window"
            ),
            Silence::HeardTooLate => base::Exit::Lost.because(format!(
                "the recorder of window {name} answered too late; read the window before trying again"
            )),
            Silence::NotUnderstood => anyhow!(
                "nothing was done: window {name} was opened by an earlier claude-term, which cannot do \
                 this; use a new window for it"
            ),
        })?;
        link.deadline = self.session.deadline.map(|at| at.max(Instant::now() + STATUS_WITHIN));
        Ok(link)
    }

    fn ask_if_recorded(&mut self, request: &Request, patience: Duration) -> Result<Link, Silence> {
        let limit = self.session.server.limit(patience);
        let link = self.link.take().map_or_else(|| Link::connect(&self.entry.dir, limit), Ok)?;
        link.post(&self.session.party, request).heard(request, limit)
    }

    /// Call it under the store's lock.
    fn start_recorder(&mut self) -> Result<()> {
        self.pane = self.pane.take().filter(|pane| pane.tag != self.entry.id());
        let pane = self.pane()?;
        ensure!(
            !pane.piped || pane.tag == self.id(),
            "window {} already has a `pipe-pane` of the person's, and a pane has only one; use another window",
            self.name()
        );
        self.entry.save()?;
        let (server, pipe) = (&self.session.server, start::pipe(&self.entry, Arrival::Late)?);
        start::await_start(server, &self.entry.dir, || server.pipe_pane(&pane.id, &pipe))
    }

    /// Types keys, as the session's caller.
    pub fn send(&mut self, strokes: Vec<Stroke>) -> Result<()> {
        self.ask(&Request::Send(strokes))?.expect_ok()
    }

    /// Types as the person would at the window itself.
    pub fn press(&mut self, keys: &str) -> Result<()> {
        self.ask(&Request::Press(keys.to_owned()))?.expect_ok()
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

    /// The pane and what it is doing. `mark_read` moves the caller's place to the end of the output.
    pub fn status(&mut self, mark_read: bool) -> Result<(PaneId, State)> {
        let Status { pane, state, .. } = self.describe(mark_read)?;
        Ok((PaneId::parse(&pane).context("the recorder named no pane")?, state))
    }

    /// As [`Window::status`], in full. It starts no recorder, and asks tmux if none answers.
    pub fn describe(&mut self, mark_read: bool) -> Result<Status> {
        let request = Request::Status { mark_read };
        let link = match self.asked_status.take().filter(|_| !mark_read) {
            Some((link, limit)) => link.heard(&request, limit),
            None => self.ask_if_recorded(&request, STATUS_WITHIN),
        };
        let limit = Some(Instant::now() + STATUS_WITHIN);
        if let Ok(Ok(Event::Status(status))) = link.map(|mut link| link.receive(limit)) {
            return Ok(status);
        }
        let pane = self.pane()?;
        Ok(Status::new(
            &pane.id,
            crate::at_prompt::state_from_outside(&self.session.server, &pane)?,
        ))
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

    pub fn kill(self) -> Result<()> {
        Window::kill_all(vec![self])
    }

    /// Closes each window's own pane, and leaves any that the person split off.
    pub fn kill_all(mut windows: Vec<Window>) -> Result<()> {
        let Some(session) = windows.first().map(|window| window.session) else { return Ok(()) };
        windows.sort_by(|a, b| a.id().cmp(b.id()));
        windows.dedup_by(|a, b| a.id() == b.id());
        let panes = windows.iter_mut().map(|window| Ok(window.pane()?.id));
        let mut panes = panes.collect::<Result<Vec<_>>>()?;
        // The pane that this runs in goes last, since it takes this process along.
        let own = PaneId::surrounding();
        panes.sort_by_key(|pane| Some(pane) == own.as_ref());
        let _lock = session.lock()?;
        let killed = session.server.kill_panes(&panes).or_exit(Exit::Failed);
        killed.context("cannot close a window; `claude-term list` shows which are left")?;
        for window in windows {
            // Its recorder removes it too, but a moment later.
            let _ = std::fs::remove_dir_all(&window.entry.dir);
        }
        Ok(())
    }
}
