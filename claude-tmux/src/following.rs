//! Follows a session from a prompt to the end of all that the prompt led to.

use crate::limits::Limits;
use crate::options::Sink;
use crate::stall::Stall;
use crate::{Ending, Event, helper};
use anyhow::{Result, ensure};
use base::Exit;
use claude::print::Ledger;
use claude::sessions::{Session, Status, subagent_folder};
use follow::Watcher;
use held::{Lease, Startup};
use rustix::event::{PollFd, PollFlags};
use sessions::stream::{Read, Transcripts};
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

/// The end of background work starts another turn within this.
const NEXT_TURN: Duration = Duration::from_millis(600);
/// An idle session has written its rows by then.
const ROWS_LAND: Duration = Duration::from_secs(5);
/// As long as `claude -p` waits for a command in the background.
const BACKGROUND_COMMAND: Duration = Duration::from_secs(600);
/// How often to look at what no file shows.
const LOOK_AGAIN: Duration = Duration::from_millis(200);

/// What a failure's report needs.
#[derive(Default)]
pub struct Seen {
    pub session_id: Option<String>,
    pub screen: Option<String>,
}

pub enum End {
    Done(Box<Ledger>),
    UnknownCommand,
}

pub struct Following<'a> {
    lease: &'a mut Lease,
    limits: &'a Limits,
    ledger: Ledger,
    seen: &'a mut Seen,
    session: Option<Session>,
    files: Option<Transcripts>,
    /// When the status last changed, or a row came.
    changed: Instant,
    /// The session has been seen at work on the prompt.
    worked: bool,
    told_waiting: bool,
    /// The turn was ended with no row that says so.
    presumed_over: bool,
}

impl<'a> Following<'a> {
    pub fn new(
        lease: &'a mut Lease,
        limits: &'a Limits,
        ledger: Ledger,
        seen: &'a mut Seen,
    ) -> Self {
        let changed = Instant::now();
        Following {
            lease,
            limits,
            ledger,
            seen,
            session: None,
            files: None,
            changed,
            worked: false,
            told_waiting: false,
            presumed_over: false,
        }
    }

    /// With `ending`, Claude Code is stopped at the end, which has it write the cost.
    pub fn until_done(
        mut self,
        sent: &str,
        command: Option<&str>,
        ending: bool,
        sink: Sink,
    ) -> Result<End> {
        let (mut watcher, mut startup) = (Watcher::default(), Startup::default());
        let mut stall = self.limits.no_progress.map(Stall::after);
        loop {
            self.limits.check()?;
            let exited = self.lease.has_exited();
            if self.catch_up(sink)? {
                self.changed = Instant::now();
                stall.iter_mut().for_each(Stall::note_progress);
            }
            self.check_prompt(sent, command)?;
            if exited && !self.ledger.turns.last().is_some_and(|turn| turn.ended) {
                return Err(self.lease.why_exited());
            }
            if exited || self.is_over(ending, command.is_some()) {
                break;
            }
            let held = self.lease.held();
            if self.ledger.turns.is_empty() {
                if command.is_some_and(|name| {
                    held.screen().is_ok_and(|screen| screen.rejects_command(name))
                }) {
                    return Ok(End::UnknownCommand);
                }
                if let Some(name) = command.filter(|_| self.is_stuck_in_dialog()) {
                    return Err(Exit::Refused.because(format!(
                        "/{name} opens a dialog in an interactive session; use `claude -p` for it"
                    )));
                }
                startup.check(held, self.session.as_ref())?;
            }
            ensure!(
                !self.waits_for_nobody()
                    || !held.screen().is_ok_and(|screen| screen.asks_for_lack_of_a_check())
                    || held.is_attached(),
                "auto mode's safety check does not reach this session, so a call was not run; \
                 choose another --permission-mode, or add --ask"
            );
            if let Some(limit) =
                stall.as_mut().and_then(|stall| stall.passed(held, self.status(), &self.ledger))
            {
                let (ms, status) = (limit.as_millis(), self.status().as_str());
                let advice = "raise --no-progress-timeout, or go on with --resume";
                return Err(Exit::OutOfTime.because(format!(
                    "no progress for {ms} ms, with the session {status}; {advice}"
                )));
            }
            self.tell_of_dialog(sink);
            self.wait(&mut watcher, stall.as_ref().map(Stall::due))?;
        }
        // Closing the kernel's queue takes milliseconds.
        std::thread::spawn(move || drop(watcher));
        self.finish(ending, sink)?;
        // After a quick reply, the prompt's row is among those written last.
        self.check_prompt(sent, command)?;
        Ok(End::Done(Box::new(self.ledger)))
    }

    fn check_prompt(&mut self, sent: &str, command: Option<&str>) -> Result<()> {
        // An agent's `initialPrompt` comes first, as under `claude -p`.
        let is_intact = |shown: String| {
            shown
                .strip_suffix(sent)
                .is_some_and(|before| before.is_empty() || before.ends_with("\n\n"))
        };
        ensure!(
            command.is_some() || self.ledger.prompt.take().is_none_or(is_intact),
            "Claude Code changed the prompt, so the run was stopped; remove unusual characters \
             from it, or put the text in a file and name that"
        );
        Ok(())
    }

    /// Whether a dialog has stayed open that nobody is there for.
    fn is_stuck_in_dialog(&self) -> bool {
        let (held, session) = (self.lease.held(), self.session.as_ref());
        session.is_some_and(|session| session.waiting_for.as_deref() == Some("dialog open"))
            && self.changed.elapsed() > NEXT_TURN
            && held.screen().is_ok_and(|screen| screen.startup_dialog().is_none())
            && !held.is_attached()
    }

    fn waits_for_nobody(&self) -> bool {
        *self.status() == Status::Waiting && self.lease.held().is_unattended()
    }

    fn status(&self) -> &Status {
        self.session.as_ref().map_or(&Status::Starting, |session| &session.status)
    }

    /// Reads the status, then the rows. True if either had news.
    fn catch_up(&mut self, sink: Sink) -> Result<bool> {
        let before = self.status().clone();
        // Until it has a status, its id may be one that `--resume` is about to replace.
        let now = self.lease.held().session().filter(|session| session.status != Status::Starting);
        self.session = now.or(self.session.take());
        let Some(session) = &self.session else { return Ok(false) };
        self.worked |= session.status == Status::Busy && session.prompted_at.is_some();
        if self.seen.session_id.as_ref() != Some(&session.id) {
            sink(Event::Started { session_id: self.seen.session_id.insert(session.id.clone()) });
        }
        self.files.take_if(|files| files.id != session.id);
        let files = self.files.get_or_insert_with(|| Transcripts::new(session.id.clone()));
        session.transcript().map_or(Ok(()), |path| files.locate(&path, None))?;
        let mut news = before != session.status;
        loop {
            let read = files.read(|file, line| {
                self.ledger.add(file, line.bytes, &mut |message| sink(Event::Message(&message)));
                Ok(())
            })?;
            news |= read != Read::Nothing;
            if read != Read::Part {
                return Ok(news);
            }
            self.limits.check()?;
        }
    }

    fn is_over(&mut self, ending: bool, is_command: bool) -> bool {
        let (held, still) = (self.lease.held(), self.changed.elapsed());
        let is_idle = *self.status() == Status::Idle;
        let Some(turn) = self.ledger.turns.last().filter(|turn| turn.ended) else {
            // The rows lag behind the status, and stopping Claude Code has it write them at once.
            let transcript = self.files.as_ref().and_then(Transcripts::path);
            let is_simple = !is_command
                && !self.ledger.may_go_on
                && transcript.is_some_and(|file| !subagent_folder(file).exists());
            if ending && is_idle && self.worked && is_simple && !held.is_attached() {
                return true;
            }
            // An interrupt before any output writes no row, and puts the prompt back in the box.
            let is_back = || {
                held.screen()
                    .is_ok_and(|screen| screen.input().is_some_and(|input| input.trim() != "❯"))
            };
            let began = self.worked || is_command || !self.ledger.turns.is_empty();
            if self.status().is_idle()
                && began
                && (still > ROWS_LAND || still > NEXT_TURN && !is_command && is_back())
            {
                self.presumed_over |= self.ledger.close();
            }
            return false;
        };
        match (turn.ending(), self.status()) {
            // The person who interrupted is taking over, and their next turn's result counts.
            (Ending::Interrupted, _) => !held.is_attached(),
            _ if helper::has_stopped(held.folder()) => true,
            (Ending::Completed, _) if turn.pending_agents > 0 => is_idle && still > ROWS_LAND,
            (Ending::Completed, Status::Shell) => !ending || still > BACKGROUND_COMMAND,
            (_, Status::Busy) => false,
            _ => !self.ledger.may_go_on || still > NEXT_TURN,
        }
    }

    fn tell_of_dialog(&mut self, sink: Sink) {
        let waits = *self.status() == Status::Waiting && !self.lease.held().is_unattended();
        let is_news = !std::mem::replace(&mut self.told_waiting, waits) && waits;
        if let Some(session) = self.session.as_ref().filter(|_| is_news) {
            sink(Event::Waiting { session_id: &session.id });
        }
    }

    fn wait(&self, watcher: &mut Watcher, due: Option<Instant>) -> Result<()> {
        let status_file = self.session.as_ref().map(|session| session.status_file.clone());
        watcher.watch(&status_file.unwrap_or_else(|| self.lease.held().status_file()));
        self.files.iter().for_each(|files| files.watch(watcher));
        let at_work = matches!(self.status(), Status::Busy | Status::Waiting)
            && !self.ledger.turns.is_empty()
            && !self.waits_for_nobody();
        let soon = (!at_work).then(|| Instant::now() + LOOK_AGAIN);
        let fds = [self.lease.as_fd(), self.limits.canceller.descriptor()];
        let mut fds = fds.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN));
        Ok(watcher.wait(&mut fds, [soon, due, self.limits.deadline].into_iter().flatten().min())?)
    }

    fn finish(&mut self, ending: bool, sink: Sink) -> Result<()> {
        if ending {
            // Claude Code clears its screen as it exits.
            self.seen.screen = self.lease.held().screen().ok().map(|screen| screen.0);
            self.lease.stop();
            self.catch_up(sink)?;
            self.presumed_over |= self.ledger.close();
        }
        if let Some(session) = self.session.as_ref().filter(|_| self.presumed_over) {
            crate::disk::require_room(session)?;
        }
        self.ledger.announce(&mut |message| sink(Event::Message(&message)));
        Ok(())
    }
}
