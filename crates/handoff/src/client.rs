//! Hands one command to the watcher and waits for the person. It asks a second watcher only if the
//! first never started the command.

use crate::link::{Link, Patience};
use crate::protocol::{Finished, Job};
use crate::wait::{NOTHING_RAN, Sink, Wait};
use crate::{Handoff, admission, sudo};
use anyhow::{Context, Result};
use base::Exit;
use base::signals::{SIGHUP, SIGINT, SIGTERM, Signals};
use gate::Cause;
use std::os::fd::AsFd;
use std::time::Instant;
use waiting::Audience;
use windows::SharedSession;

pub enum Outcome {
    Finished(Finished),
    /// Its only need is a sudo that asks no password: run it as usual. Nothing has run yet.
    NeedsNobody,
}

/// `sink` gets the output as plain, masked text. An error carries its exit code. A command that
/// starts is recorded in the journal.
pub fn hand_off(session: &SharedSession, handoff: Handoff, sink: Sink) -> Result<Outcome> {
    let causes = admission::admit(handoff.command).context(NOTHING_RAN)?;
    if causes.iter().all(|cause| sudo::asks_no_password(cause, handoff.directory)) {
        return Ok(Outcome::NeedsNobody);
    }
    let signals = Signals::catch(&[SIGINT, SIGTERM, SIGHUP])?;
    let deadline = handoff.timeout.map(|timeout| Instant::now() + timeout);
    let job = Job::new(handoff).context(NOTHING_RAN)?;
    loop {
        let limit = Patience::usual().deadline;
        let limit = deadline.map_or(limit, |deadline| deadline.min(limit));
        let patience = Patience { deadline: limit, cancel: Some(signals.as_fd()) };
        let link = match job.attended {
            true => Link::connect_or_start(session, true, patience),
            false => attended_watcher(session, &causes[0], patience),
        };
        let link = link.map_err(|error| match deadline {
            _ if signals.take() => {
                Exit::Interrupted.because(format!("{NOTHING_RAN}: the call was interrupted"))
            }
            Some(deadline) if deadline <= Instant::now() => {
                Exit::OutOfTime.because(format!("{NOTHING_RAN}: out of time, as {error:#}"))
            }
            _ => error.context(NOTHING_RAN),
        })?;
        let wait = Wait::new(&session.server, link, &job, &signals, deadline);
        if let Some(finished) = wait.until_ended(sink)? {
            return Ok(Outcome::Finished(finished));
        }
    }
}

/// For an unattended run's command in an ordinary window: refuses unless somebody would see it.
pub fn require_person(session: &SharedSession, cause: &Cause) -> Result<()> {
    if session.server.clients()?.is_empty() {
        attended_watcher(session, cause, Patience::usual()).context(NOTHING_RAN)?;
    }
    Ok(())
}

fn attended_watcher(session: &SharedSession, cause: &Cause, patience: Patience) -> Result<Link> {
    let is_attended =
        |link: &Link| Audience::of(&session.server, &link.status.seat.location()).is_attached();
    Link::connect(&session.server, patience)?.filter(is_attended).with_context(|| {
        format!(
            "{cause}, but this run is unattended and there is no attended watcher; do that step \
             beforehand, or have a person run `handoff-exec start --foreground`"
        )
    })
}
