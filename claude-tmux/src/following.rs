//! Follows a session from a prompt to the end of all that the prompt led to.

use crate::delivery::Sent;
use crate::limits::Limits;
use crate::live::Live;
use crate::options::Sink;
use crate::reader::{Reader, Seen};
use crate::stall::Stall;
use crate::{Detail, Ending, Event, helper};
use anyhow::{Result, bail, ensure};
use base::Exit;
use claude::print::{Ledger, Partials};
use claude::sessions::Status;
use follow::Watcher;
use held::{Lease, Startup};
use rustix::event::{PollFd, PollFlags};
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
/// Reading and watching files would cost a turn that is over by then a good part of its time.
const QUICK_TURN: Duration = Duration::from_millis(300);

#[derive(Clone, Copy)]
pub struct Goal<'a> {
    /// The slash command that the prompt was sent as.
    pub command: Option<&'a str>,
    /// Claude Code is stopped at the end, which has it write the cost.
    pub ending: bool,
    pub detail: Detail,
}

pub enum End {
    Done(Box<Ledger>),
    UnknownCommand,
}

pub struct Following<'a> {
    lease: &'a mut Lease,
    limits: &'a Limits,
    goal: Goal<'a>,
    sent: String,
    reader: Reader<'a>,
    /// When the status last changed, or a row came.
    changed: Instant,
    disk_checked: Instant,
    told_waiting: bool,
    /// The turn was ended with no row that says so.
    presumed_over: bool,
}

impl<'a> Following<'a> {
    /// `since` is the time just before the prompt was sent.
    pub fn new(
        lease: &'a mut Lease,
        limits: &'a Limits,
        seen: &'a mut Seen,
        goal: Goal<'a>,
        since: String,
        sent: Sent,
    ) -> Self {
        let partials = (goal.detail == Detail::PartialMessages).then(Partials::default);
        Following {
            lease,
            limits,
            goal,
            reader: Reader::new(seen, Ledger::since(since, sent.text.clone()), sent.live, partials),
            sent: sent.text,
            changed: Instant::now(),
            disk_checked: Instant::now(),
            told_waiting: false,
            presumed_over: false,
        }
    }

    pub fn until_done(mut self, sink: Sink) -> Result<End> {
        // A run that fails has still done all that was read.
        self.follow(sink).inspect_err(|_| self.reader.release_partials(true, sink))
    }

    fn follow(&mut self, sink: Sink) -> Result<End> {
        if let Some(ledger) = self.await_quick_answer(sink)? {
            return Ok(End::Done(Box::new(ledger)));
        }
        let (mut watcher, mut startup) = (Watcher::default(), Startup::default());
        let mut stall = self.limits.no_progress.map(Stall::after);
        loop {
            let exited = self.lease.has_exited();
            let status_changed = self.reader.read_status(self.lease.held(), sink);
            if let Some(ledger) = self.one_answer() {
                return Ok(End::Done(Box::new(ledger)));
            }
            if self.reader.read_rows(self.limits, sink)? || status_changed {
                self.changed = Instant::now();
                stall.iter_mut().for_each(Stall::note_progress);
            }
            self.check_prompt()?;
            let own_turn = self.reader.ledger.own_turn();
            if exited && !own_turn.is_some_and(|turn| turn.ended) {
                return Err(self.lease.why_exited());
            }
            if own_turn.is_none() && self.is_unknown_command(&mut startup)? {
                return Ok(End::UnknownCommand);
            }
            if exited || self.is_over() {
                break;
            }
            match self.check_limits(stall.as_mut()) {
                // The run has its answer, and was only letting someone else's turn finish.
                Err(error) if Exit::of(&error) == Exit::OutOfTime && self.has_moved_on() => break,
                checked => checked?,
            }
            self.tell_of_dialog(sink);
            self.wait(&mut watcher, stall.as_ref().map(Stall::due))?;
        }
        // Closing the kernel's queue takes milliseconds.
        std::thread::spawn(move || drop(watcher));
        self.finish(sink)?;
        // After a quick reply, the prompt's row is among those written last.
        self.check_prompt()?;
        Ok(End::Done(Box::new(std::mem::take(&mut self.reader.ledger))))
    }

    fn await_quick_answer(&mut self, sink: Sink) -> Result<Option<Ledger>> {
        let deadline = Instant::now() + QUICK_TURN;
        while let Some(live) = self.live_if_enough().filter(|_| Instant::now() < deadline) {
            // The status follows the turn's end within milliseconds.
            let soon = Instant::now() + Duration::from_millis(1);
            self.sleep(
                &mut Watcher::default(),
                Some(if live.has_ended() { soon } else { deadline }),
            )?;
            self.limits.check()?;
            self.reader.read_status(self.lease.held(), sink);
            if let Some(ledger) = self.one_answer() {
                return Ok(Some(ledger));
            }
        }
        Ok(None)
    }

    /// The mod's account, while that may be all that is needed.
    fn live_if_enough(&self) -> Option<&Live> {
        let wants_rows = self.goal.ending || self.goal.detail != Detail::Results;
        self.reader.live.as_ref().filter(|live| !wants_rows && live.may_be_one_answer())
    }

    /// It waits for the status too, so that the next caller does not find the session busy.
    fn one_answer(&self) -> Option<Ledger> {
        self.live_if_enough().filter(|_| self.reader.status().is_idle())?.one_answer()
    }

    fn check_prompt(&mut self) -> Result<()> {
        // An agent's `initialPrompt` comes first, as under `claude -p`.
        let is_intact = |shown: String| {
            shown
                .strip_suffix(&self.sent)
                .is_some_and(|before| before.is_empty() || before.ends_with("\n\n"))
        };
        ensure!(
            self.goal.command.is_some() || self.reader.ledger.prompt.take().is_none_or(is_intact),
            "Claude Code changed the prompt, so the run was stopped; remove unusual characters \
             from it, or put the text in a file and name that"
        );
        Ok(())
    }

    /// Looks for why no turn has begun, and fails if none will.
    fn is_unknown_command(&mut self, startup: &mut Startup) -> Result<bool> {
        let held = self.lease.held();
        let refusal = self.reader.live.as_ref().and_then(|live| live.refusal.as_ref());
        if let Some(name) = self.goal.command {
            if refusal.is_some() || held.screen().is_ok_and(|screen| screen.rejects_command(name)) {
                return Ok(true);
            }
            if self.is_stuck_in_dialog() {
                return Err(Exit::Refused.because(format!(
                    "/{name} opens a dialog in an interactive session; use `claude -p` for it"
                )));
            }
        }
        // A hook that blocks the prompt leaves a row, which gives the result.
        if self.changed.elapsed() > ROWS_LAND {
            if let Some(reason) = refusal {
                bail!("the session did not take the prompt: {reason}");
            }
            // The check writes in folders that are watched, so it must not follow every change.
            if self.disk_checked.elapsed() > ROWS_LAND {
                crate::disk::require_room(held, self.reader.session.as_ref())?;
                self.disk_checked = Instant::now();
            }
        }
        startup.check(held, self.reader.session.as_ref()).map(|()| false)
    }

    fn check_limits(&self, stall: Option<&mut Stall>) -> Result<()> {
        let (held, status) = (self.lease.held(), self.reader.status());
        self.limits.check()?;
        ensure!(
            !self.waits_for_nobody()
                || !held.screen().is_ok_and(|screen| screen.asks_for_lack_of_a_check())
                || held.is_attached(),
            "auto mode's safety check does not reach this session, so a call was not run; \
             choose another --permission-mode, or add --ask"
        );
        let Some(limit) = stall.and_then(|stall| stall.passed(held, status, &self.reader.ledger))
        else {
            return Ok(());
        };
        Err(Exit::OutOfTime.because(format!(
            "no progress for {} ms, with the session {}; raise --no-progress-timeout, or go on \
             with --resume",
            limit.as_millis(),
            status.as_str()
        )))
    }

    /// Whether a dialog has stayed open that nobody is there for.
    fn is_stuck_in_dialog(&self) -> bool {
        let (held, session) = (self.lease.held(), self.reader.session.as_ref());
        session.is_some_and(|session| session.waiting_for.as_deref() == Some("dialog open"))
            && self.changed.elapsed() > NEXT_TURN
            && held.screen().is_ok_and(|screen| screen.startup_dialog().is_none())
            && !held.is_attached()
    }

    fn waits_for_nobody(&self) -> bool {
        *self.reader.status() == Status::Waiting && self.lease.held().is_unattended()
    }

    /// Whether the run's turns are over, and someone else's has begun.
    fn has_moved_on(&self) -> bool {
        let ledger = &self.reader.ledger;
        ledger.own_turn().is_some_and(|own| own.ended && own.pending_agents == 0)
            && ledger.last_turn().is_some_and(|last| last.is_foreign)
    }

    fn is_over(&mut self) -> bool {
        let (held, still, ending) = (self.lease.held(), self.changed.elapsed(), self.goal.ending);
        let (ledger, status) = (&self.reader.ledger, self.reader.status());
        if self.has_moved_on() {
            // Ending the session now would lose their prompt.
            return !ending || status.is_idle() && still > NEXT_TURN;
        }
        let Some(turn) = ledger.own_turn().filter(|turn| turn.ended) else {
            return self.is_over_without_a_row();
        };
        match (turn.ending(), status) {
            // The person who interrupted is taking over, and their next turn's result counts.
            (Ending::Interrupted, _) => !held.is_attached(),
            _ if helper::has_stopped(held.folder()) => true,
            (Ending::Completed, _) if turn.pending_agents > 0 => {
                *status == Status::Idle && still > ROWS_LAND
            }
            (Ending::Completed, Status::Shell) => !ending || still > BACKGROUND_COMMAND,
            (_, Status::Busy) => false,
            _ => !ledger.may_go_on() || still > NEXT_TURN,
        }
    }

    fn is_over_without_a_row(&mut self) -> bool {
        let (held, still, reader) = (self.lease.held(), self.changed.elapsed(), &mut self.reader);
        let is_command = self.goal.command.is_some();
        // The rows lag behind the status, and stopping Claude Code has it write them at once.
        let is_simple = !is_command && !reader.ledger.may_go_on() && reader.has_one_transcript();
        let is_done = reader.has_worked
            && *reader.status() == Status::Idle
            && !reader.live.as_ref().is_some_and(Live::is_streaming);
        if self.goal.ending && is_done && is_simple && !held.is_attached() {
            return true;
        }
        // An interrupt before any output writes no row, and puts the prompt back in the box.
        let is_back = || {
            held.screen()
                .is_ok_and(|screen| screen.input().is_some_and(|input| input.trim() != "❯"))
        };
        let has_begun = reader.has_worked || is_command || reader.ledger.own_turn().is_some();
        if reader.status().is_idle()
            && has_begun
            && (still > ROWS_LAND || still > NEXT_TURN && !is_command && is_back())
        {
            self.presumed_over |= reader.ledger.close();
        }
        false
    }

    fn tell_of_dialog(&mut self, sink: Sink) {
        let waits = *self.reader.status() == Status::Waiting && !self.lease.held().is_unattended();
        let is_news = !std::mem::replace(&mut self.told_waiting, waits) && waits;
        if let Some(session) = self.reader.session.as_ref().filter(|_| is_news) {
            sink(Event::Waiting { session_id: &session.id });
        }
    }

    fn wait(&self, watcher: &mut Watcher, due: Option<Instant>) -> Result<()> {
        self.reader.watch(self.lease.held(), watcher);
        let at_work = matches!(self.reader.status(), Status::Busy | Status::Waiting)
            && self.reader.ledger.own_turn().is_some()
            && !self.waits_for_nobody();
        let soon = (!at_work).then(|| Instant::now() + LOOK_AGAIN);
        let held_back = self.reader.partials.as_ref().and_then(Partials::deadline);
        self.sleep(watcher, [soon, due, held_back].into_iter().flatten().min())
    }

    fn sleep(&self, watcher: &mut Watcher, until: Option<Instant>) -> Result<()> {
        let live = self.reader.live.as_ref().and_then(Live::descriptor);
        let fds = [self.lease.as_fd(), self.limits.canceller.descriptor()].into_iter().chain(live);
        let mut fds = Vec::from_iter(fds.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)));
        Ok(watcher.wait(&mut fds, until.into_iter().chain(self.limits.deadline).min())?)
    }

    fn finish(&mut self, sink: Sink) -> Result<()> {
        if self.goal.ending {
            // Claude Code clears its screen as it exits.
            self.reader.seen.screen = self.lease.last_screen().ok().map(|screen| screen.0);
            self.lease.stop();
            self.reader.read_rows(self.limits, sink)?;
            self.presumed_over |= self.reader.ledger.close();
        }
        if self.presumed_over {
            crate::disk::require_room(self.lease.held(), self.reader.session.as_ref())?;
        }
        self.reader.finish(sink);
        // The mod drops a stand-in whose text is late, which the transcript shows as a hook's block.
        let is_blocked =
            self.reader.ledger.outcomes().iter().all(|one| one.num_turns == 0 && !one.is_error());
        ensure!(
            !is_blocked || !self.reader.live.as_ref().is_some_and(Live::missed_prompt),
            "the mod did not get the prompt in time, so the model got none; run it again"
        );
        Ok(())
    }
}
