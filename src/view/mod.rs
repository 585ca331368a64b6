//! `claude-term view`: a pane beside Claude Code that shows whichever window matters now.
//!
//! The pane holds a second tmux client, so the person can type there as in any window. This process
//! stays beside that client and tells it which window to show.

mod choice;
mod events;

use anyhow::{Context, Result, bail};
use choice::{Chooser, Subject};
use claude::Caller;
use claude::sessions::{Found, Sessions};
use events::Event;
use std::ffi::OsString;
use std::io::Write;
use std::process::Child;
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, SystemTime};
use tmux::{PaneId, Seat};
use windows::{Project, SharedSession};

/// The view stays put for this many seconds after a key, so that the next lands in the same window.
const TYPING_PAUSE: u64 = 4;
const TRY_AGAIN: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub struct Args {
    /// A running session's id, name or pid [default: the one in this tmux window, else the project's]
    #[arg(value_name = "S")]
    session: Option<String>,
    /// Follow in this very pane, for the project at DIR
    #[arg(long, value_name = "DIR", hide = true)]
    here: Option<std::path::PathBuf>,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<()> {
    let own = PaneId::surrounding()
        .context("this is not a tmux pane; start tmux, or use `claude-term attach`")?;
    let sessions = Sessions::users()?;
    let named = match args.session.as_deref().map(|name| sessions.find(name)).transpose()? {
        Some(Found::Ended { id, .. }) => {
            bail!("session {id} has ended; `ct-mirror list` shows those that run")
        }
        Some(Found::Live(session)) => Some(session.process.pid),
        None => sessions.surrounding().map(|session| session.process.pid),
    };
    if let Some(directory) = &args.here {
        std::env::set_current_dir(directory)?;
        return View::new(SharedSession::for_caller(Caller::Person)?, own, sessions, named)?
            .follow(out);
    }
    // The new pane would have the variables of whoever started the tmux server.
    let session = SharedSession::for_caller(Caller::Person)?;
    let mut config = OsString::from("CLAUDE_CONFIG_DIR=");
    config.push(sessions.config());
    let mut command =
        vec!["env".into(), config, format!("CLAUDE_TERM_SESSION={}", session.name).into()];
    command.extend([
        std::env::current_exe()?.into(),
        "view".into(),
        "--here".into(),
        session.directory.clone().into(),
    ]);
    command.extend(named.map(|pid| pid.to_string().into()));
    session.server.split_beside(&own, &command)
}

struct View {
    session: SharedSession,
    own: PaneId,
    terminal: String,
    sessions: Sessions,
    /// The Claude Code that was asked for.
    named: Option<u32>,
    chooser: Chooser,
    client: Option<(Seat, Child)>,
    /// The pane that is shown, and whether its window is fitted to ours.
    shown: Option<(PaneId, bool)>,
}

impl View {
    fn new(
        session: SharedSession,
        own: PaneId,
        sessions: Sessions,
        named: Option<u32>,
    ) -> Result<View> {
        let terminal = session.server.pane(&own)?.tty.to_string_lossy().into_owned();
        Ok(View {
            session,
            own,
            terminal,
            sessions,
            named,
            chooser: Chooser::default(),
            client: None,
            shown: None,
        })
    }

    fn follow(mut self, out: &mut dyn Write) -> Result<()> {
        let (sender, events) = events::listen(&self.session)?;
        let server = self.session.server.clone();
        server.signal_focus_changes(&self.own, true)?;
        // Once this pane has closed, only a neighbour still names the window.
        let neighbour =
            server.panes_beside(&self.own)?.into_iter().find(|pane| pane.id != self.own);
        let mut is_settled = true;
        loop {
            match events.recv_timeout(if is_settled { Duration::MAX } else { TRY_AGAIN }) {
                Ok(Event::Quit) | Err(RecvTimeoutError::Disconnected) => break,
                Ok(Event::Windows(windows)) => self.chooser.windows = windows,
                Ok(Event::Waiting(waiting)) => self.chooser.waiting = waiting,
                Ok(Event::Activity) => self.chooser.on_activity(),
                Ok(Event::Look) | Err(RecvTimeoutError::Timeout) => {}
            }
            is_settled = self.update(out)?;
            if let Some(activity) = self.chooser.activity_to_watch() {
                events::await_output(&self.session, activity, sender.clone());
            }
        }
        server.signal_focus_changes(neighbour.as_ref().map_or(&self.own, |pane| &pane.id), false)
    }

    /// Says whether the right window is shown now.
    fn update(&mut self, out: &mut dyn Write) -> Result<bool> {
        let beside = self.session.server.panes_beside(&self.own)?;
        let subject = self.subject(&beside);
        // A seat has only the session's windows, and our own would be a hall of mirrors.
        let mut showable = self.session.server.panes()?;
        showable.retain(|pane| {
            pane.session == self.session.name && beside.iter().all(|own| own.id != pane.id)
        });
        self.chooser
            .windows
            .retain(|window| showable.iter().any(|pane| pane.id.as_str() == window.status.pane));
        let wanted = self
            .chooser
            .choose(&subject)
            .and_then(|window| Some((PaneId::parse(&window.status.pane)?, window.service)));
        if let Some((_, child)) = &mut self.client
            && child.try_wait()?.is_some()
        {
            (self.client, self.shown) = (None, None);
            return Ok(false);
        }
        let Some((pane, is_service)) = wanted else {
            if let Some((seat, mut child)) = self.client.take() {
                // If that fails, the client has gone with the session's last window.
                let _ = seat.close();
                child.wait()?;
            }
            self.shown = None;
            write!(
                out,
                "\x1b[H\x1b[2JWaiting for the agent's first command in\n{}\n\nCtrl-C closes this pane.\n",
                subject.project.root.display()
            )?;
            out.flush()?;
            return Ok(true);
        };
        let Some((seat, _)) = &self.client else {
            let seat = self.session.server.seat(&self.session.name);
            let client = seat.attach_plainly(&pane).spawn().context("cannot start tmux")?;
            self.client = Some((seat, client));
            return Ok(false);
        };
        // A look must not change the width that the agent's commands get. Going there to type may.
        let has_focus = beside.iter().any(|found| found.id == self.own && found.active);
        let next = (pane, is_service || has_focus);
        if self.shown.as_ref() == Some(&next) {
            return Ok(true);
        }
        let Some(last_key) = seat.last_key() else { return Ok(false) };
        let is_move = self.shown.as_ref().is_some_and(|(shown, _)| *shown != next.0);
        if is_move
            && has_focus
            && SystemTime::UNIX_EPOCH.elapsed()?.as_secs() < last_key + TYPING_PAUSE
        {
            return Ok(false);
        }
        // A window that has just closed is followed by an event.
        self.shown = seat.show(&self.terminal, &next.0, next.1).ok().map(|()| next);
        Ok(true)
    }

    /// Looked up each time, since Claude Code may start later, and `/clear` changes its id.
    fn subject(&self, beside: &[tmux::Pane]) -> Subject {
        let is_beside = |session: &claude::sessions::Session| {
            let mut line =
                std::iter::once(session.process.clone()).chain(session.process.ancestors());
            line.any(|process| beside.iter().any(|pane| pane.pid as u32 == process.pid))
        };
        let named = self.named.and_then(|pid| self.sessions.of_pid(pid));
        match named.or_else(|| self.sessions.live().into_iter().find(is_beside)) {
            Some(found) => Subject { project: Project::of(&found.cwd), session_id: Some(found.id) },
            None => Subject { project: self.session.project.clone(), session_id: None },
        }
    }
}
