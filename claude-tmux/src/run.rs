//! One run: finds or starts its session, sends each prompt, and gives the results.

use crate::delivery::{Delivery, bridge_of};
use crate::following::{End, Following, Goal};
use crate::helper;
use crate::limits::Limits;
use crate::options::Sink;
use crate::plan::Plan;
use crate::prompt::Prompt;
use crate::reader::Seen;
use crate::runner::Host;
use crate::target::Target;
use crate::{Canceller, Detail, Ending, Error, Event, Outcome, Request};
use anyhow::{Context, Result, ensure};
use base::{Exit, OrExit};
use claude::interactive::{flags, prompt, trust};
use claude::print::Ledger;
use claude::sessions::Sessions;
use held::Lease;
use std::sync::Arc;
use std::time::Instant;

/// A conversation of one or more prompts. Dropping it ends the session, unless the request keeps it.
pub struct Run {
    host: Arc<Host>,
    request: Request,
    plan: Plan,
    limits: Limits,
    lease: Option<Lease>,
    target: Option<Target>,
    seen: Seen,
    results: usize,
}

impl Run {
    pub(crate) fn new(host: Arc<Host>, request: Request, canceller: Canceller) -> Result<Run> {
        let plan = Plan::new(&host, &request)?;
        let deadline = request.timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let limits = Limits { canceller, deadline, no_progress: request.no_progress_timeout };
        Ok(Run {
            host,
            request,
            plan,
            limits,
            lease: None,
            target: None,
            seen: Seen::default(),
            results: 0,
        })
    }

    /// What cancels this run.
    pub fn canceller(&self) -> Canceller {
        self.limits.canceller.clone()
    }

    pub(crate) fn limits(&self) -> &Limits {
        &self.limits
    }

    /// Runs a prompt, and leaves the session up for the next. Only the mod knows its cost.
    pub fn turn(
        &mut self,
        prompt: &str,
        mut on_event: impl FnMut(Event),
    ) -> Result<Outcome, Error> {
        self.attempt(prompt, false, &mut on_event)
    }

    /// Runs a prompt, and ends the session unless the request keeps it.
    pub fn last_turn(
        &mut self,
        prompt: &str,
        mut on_event: impl FnMut(Event),
    ) -> Result<Outcome, Error> {
        self.attempt(prompt, self.request.keep.is_none(), &mut on_event)
    }

    /// What the session showed at the end of the last turn that failed.
    pub fn last_screen(&self) -> Option<&str> {
        self.seen.screen.as_deref()
    }

    fn attempt(&mut self, prompt: &str, ending: bool, sink: Sink) -> Result<Outcome, Error> {
        self.seen.screen = None;
        let done = self.converse(prompt, ending, sink);
        if !done.as_ref().is_ok_and(|outcome| !outcome.is_error()) && self.seen.screen.is_none() {
            self.seen.screen =
                self.lease.as_ref().and_then(|lease| Some(lease.last_screen().ok()?.0));
        }
        let error = match done {
            Ok(outcome) => {
                self.lease.take_if(|_| ending);
                return Ok(outcome);
            }
            Err(error) => self.limits.check().err().unwrap_or(error),
        };
        match self.lease.take() {
            // A refusal does nothing, so a session that was there before stays.
            Some(lease) if Exit::of(&error) == Exit::Refused && self.was_kept(&lease) => {
                lease.keep(None)
            }
            Some(lease) if Exit::of(&error) == Exit::Refused && self.results > 0 => {
                self.lease = Some(lease)
            }
            _ => {}
        }
        Err(Error {
            session_id: self.seen.session_id.clone(),
            screen: self.seen.screen.clone(),
            ..error.into()
        })
    }

    fn was_kept(&self, lease: &Lease) -> bool {
        let kept = self.target.as_ref().and_then(|target| target.kept.as_ref());
        kept.is_some_and(|(held, _)| held.folder() == lease.held().folder())
    }

    fn converse(&mut self, given: &str, ending: bool, sink: Sink) -> Result<Outcome> {
        let (began, prompt) = (Instant::now(), Prompt::new(given)?);
        if !self.plan.may_have_mod {
            // Before a kept session is touched.
            self.plan.require_no_use_of_mod()?;
            prompt.plain()?;
        }
        self.limits.check()?;
        self.plan.warnings.drain(..).for_each(|warning| sink(Event::Warning(&warning)));
        if self.target.is_none() {
            self.take_up(sink)?;
        }
        let commands_run = !flags::has(&self.request.flags, "--disable-slash-commands");
        let mut command =
            prompt::command(given.trim_start_matches('\u{feff}')).filter(|_| commands_run);
        let mut ledger = loop {
            // Rows are stamped in whole milliseconds, and an earlier turn's are long written.
            let since = sessions::stream::now();
            let delivery = Delivery {
                host: &self.host,
                plan: &self.plan,
                limits: &self.limits,
                choice: self.target.as_ref().map_or(&[], |target| &target.choice),
                lease: &mut self.lease,
            };
            let sent = delivery.send(&prompt, command, sink)?;
            let lease = self.lease.as_mut().context("the session is gone")?;
            // A budget counts from a cost that only the transcript has.
            let has_budget = self.request.max_budget_usd.is_some();
            let detail = match self.request.detail {
                Detail::Results if has_budget => Detail::Messages,
                detail => detail,
            };
            let goal = Goal { command, ending, detail };
            let following = Following::new(lease, &self.limits, &mut self.seen, goal, since, sent);
            match following.until_done(sink).or_exit(Exit::Failed)? {
                End::Done(ledger) => break ledger,
                // `claude -p` sends it as text.
                End::UnknownCommand => {
                    self.forget_attempt();
                    command = None;
                }
            }
        };
        self.host.log(format_args!("the turn is over"));
        if !ledger.has_cost() {
            let bridge = self.lease.as_ref().and_then(|lease| bridge_of(lease.held()));
            let usd = bridge.and_then(|mut bridge| bridge.usage().ok()?.cost_usd);
            usd.into_iter().for_each(|usd| ledger.note_cost(usd));
        }
        self.conclude(&ledger, began, sink).or_exit(Exit::Failed)
    }

    /// Finds the conversation, and takes over its kept session if there is one.
    fn take_up(&mut self, sink: Sink) -> Result<()> {
        let mut target = Target::find(&self.host.folders, &self.request.flags)?;
        if self.request.trust {
            trust::record(&self.host.folders)?;
        }
        if let Some((held, session)) = target.kept.clone() {
            let held = held.until(self.limits.deadline);
            ensure!(
                session.status.is_idle()
                    || session.waiting_for.as_deref() == Some("dialog open") && !held.is_attached(),
                "session {} is {}; wait for it, or use `ct-mirror interrupt`",
                session.id,
                session.status.as_str()
            );
            ensure!(
                !self.host.caller.is_agent() || !held.is_attached(),
                "a person has session {} open, and an agent's prompt would read as theirs; use \
                 `ct-mirror prompt`",
                session.id
            );
            ensure!(
                !self.host.caller.is_agent() || held.is_agents(),
                "a person keeps session {}, and an agent's prompt would read as theirs; use \
                 `ct-mirror prompt`, or add --fork-session",
                session.id
            );
            // A budget counts from the start of a process.
            let suits = held
                .suits(self.plan.fingerprint, flags::value(&self.request.flags, "--model"))
                && self.request.max_budget_usd.is_none();
            ensure!(
                suits || !held.is_attached(),
                "a person has session {} open, and this run would restart it with other options; \
                 use `ct-mirror prompt`",
                session.id
            );
            self.lease = Some(Lease::take(&held)?).filter(|_| suits);
            if !suits {
                sink(Event::Warning(
                    "the kept session has other flags or variables, so it starts again",
                ));
            }
            target.settle_on(&session.id);
        }
        self.target = Some(target);
        Ok(())
    }

    /// Ends a session that only refused a command, and removes the transcript if it is its own.
    fn forget_attempt(&mut self) {
        self.lease = None;
        if self.target.as_ref().is_some_and(|target| target.is_new) {
            let sessions = Sessions::under(&self.host.folders.config);
            let transcript = self.seen.session_id.take().and_then(|id| sessions.transcript(&id));
            transcript.into_iter().for_each(|file| drop(std::fs::remove_file(file)));
        }
    }

    fn conclude(&mut self, ledger: &Ledger, began: Instant, sink: Sink) -> Result<Outcome> {
        let mut outcomes = ledger.outcomes();
        let mut last = outcomes.pop().context("the session showed no turn")?;
        let folder = self.lease.as_ref().context("the session is gone")?.held().folder();
        helper::apply_limits(folder, ledger, &mut last)?;
        last.earlier = outcomes
            .iter()
            .filter(|one| one.ending != Ending::Interrupted)
            .map(|one| one.text.clone())
            .collect();
        for outcome in outcomes.iter_mut().chain([&mut last]) {
            (outcome.index, outcome.duration) = (self.results, began.elapsed());
            outcome.session_id = self.seen.session_id.clone().unwrap_or_default();
            self.results += 1;
            sink(Event::Result(outcome));
        }
        self.target.iter_mut().for_each(|target| target.settle_on(&last.session_id));
        Ok(last)
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        let limit = self.request.keep.filter(|_| self.limits.check().is_ok());
        if let Some(lease) = self.lease.take().filter(|_| limit.is_some()) {
            if let Err(error) = lease.held().set_owner(self.host.caller) {
                self.host.log(format_args!("cannot note whose session it is: {error}"));
            }
            lease.keep(limit);
        }
    }
}
