//! Hands one command to the watcher and waits for the person. It asks a second watcher only if the
//! first never started the command.

use crate::link::Link;
use crate::protocol::{Finished, Job, Shell};
use crate::wait::{NOTHING_RAN, Sink, Wait};
use crate::{admission, script, sudo};
use anyhow::{Context, Result};
use base::signals::{SIGHUP, SIGINT, SIGTERM, Signals};
use gate::Cause;
use inbox::Audience;
use std::ffi::OsString;
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};
use windows::{Project, Session};

pub struct Call<'a> {
    pub command: &'a str,
    pub shell: Shell,
    pub directory: &'a Path,
    pub environment: Vec<(OsString, OsString)>,
    /// The caller's session has a person. If not, it waits only for an attended watcher.
    pub attended: bool,
    pub timeout: Option<Duration>,
}

pub enum Outcome {
    Finished(Finished),
    /// Its only need is a sudo that asks no password: run it as usual. Nothing has run yet.
    NeedsNobody,
}

/// `sink` gets the output as plain, masked text. An error carries its exit code.
pub fn hand_off(session: &Session, call: Call, sink: Sink) -> Result<Outcome> {
    let causes = admission::admit(call.command).context(NOTHING_RAN)?;
    if causes.iter().all(|cause| sudo::asks_no_password(cause, call.directory)) {
        return Ok(Outcome::NeedsNobody);
    }
    let signals = Signals::catch(&[SIGINT, SIGTERM, SIGHUP])?;
    let deadline = call.timeout.map(|timeout| Instant::now() + timeout);
    let job = job_for(call);
    script::require_fit(&job).context(NOTHING_RAN)?;
    loop {
        let link = if job.attended {
            Link::connect_or_start(session, true).context(NOTHING_RAN)?
        } else {
            attended_watcher(session, &causes[0])?
        };
        let mut wait = Wait::new(session, link, &signals, deadline);
        if let Some(result) = wait.until_ended(&job, sink).transpose() {
            wait.tell_of_end(&result);
            return result.map(Outcome::Finished);
        }
    }
}

fn job_for(Call { command, shell, directory, mut environment, attended, .. }: Call) -> Job {
    // Login tools that see these take the caller for an agent, and will not prompt.
    environment.retain(|(name, value)| !claude::environment::is_claudes_own(name, value));
    let umask = rustix::process::umask(rustix::fs::Mode::RWXG | rustix::fs::Mode::RWXO);
    rustix::process::umask(umask);
    Job {
        command: command.to_owned(),
        shell,
        directory: directory.into(),
        environment,
        umask: umask.bits() as _,
        project: Project::of(directory).root.to_string_lossy().into_owned(),
        attended,
        agent: claude::environment::claude_process().map(|claude| claude.pid as i32),
        asked: SystemTime::now(),
    }
}

/// For an unattended run's command in an ordinary window: refuses unless somebody would see it.
pub fn require_person(session: &Session, cause: &Cause) -> Result<()> {
    if session.server.clients()?.is_empty() {
        attended_watcher(session, cause).map(drop)
    } else {
        Ok(())
    }
}

fn attended_watcher(session: &Session, cause: &Cause) -> Result<Link> {
    let is_attended = |link: &Link| Audience::of(session, link.status.seat.place()).is_attached();
    Link::connect(session)?.filter(is_attended).with_context(|| {
        format!(
            "{NOTHING_RAN}: {cause}, but this run is unattended and there is no attended watcher; \
             do that step beforehand, or have a person run `handoff-exec start --foreground`"
        )
    })
}
