//! Hands one command to the watcher and waits for the person. It asks a second watcher only if the
//! first never started the command.

use crate::link::Link;
use crate::protocol::{Cut, Event, Finished, Job, Request, Shell};
use crate::{admission, sudo};
use anyhow::{Context, Result, ensure};
use base::signals::{SIGHUP, SIGINT, SIGTERM, Signals};
use base::{Exit, OrExit};
use gate::Cause;
use notify::{Audience, Place};
use rustix::event::{PollFd, PollFlags};
use std::ffi::OsString;
use std::io;
use std::net::Shutdown;
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};
use term::protocol::Frame;
use term::{Project, Session};

/// Claude Code kills a call 1.5 s after it asks it to stop.
const LAST_WORDS: Duration = Duration::from_millis(1200);
const NOTHING_RAN: &str = "nothing was run";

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

type Sink<'a> = &'a mut dyn FnMut(&str) -> io::Result<()>;

/// `sink` gets the output as plain, masked text. An error carries its exit code.
pub fn hand_off(session: &Session, call: Call, sink: Sink) -> Result<Outcome> {
    let causes = admission::admit(call.command).context(NOTHING_RAN)?;
    if causes.iter().all(|cause| sudo::asks_no_password(cause, call.directory)) {
        return Ok(Outcome::NeedsNobody);
    }
    let signals = Signals::catch(&[SIGINT, SIGTERM, SIGHUP])?;
    let deadline = call.timeout.map(|timeout| Instant::now() + timeout);
    let job = job_for(call);
    loop {
        let link = if job.attended {
            Link::connect_or_start(session, true).context(NOTHING_RAN)?
        } else {
            attended_watcher(session, &causes[0])?
        };
        let mut wait = Wait {
            session,
            link,
            signals: &signals,
            deadline,
            withdrawn: None,
            shown: None,
            started: false,
            told_agent: false,
            told_login: false,
        };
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

struct Wait<'a> {
    session: &'a Session,
    link: Link,
    signals: &'a Signals,
    deadline: Option<Instant>,
    /// Why we have taken the command back.
    withdrawn: Option<Exit>,
    /// What the person was told waits for them, and who was there.
    shown: Option<(String, Audience<'a>)>,
    started: bool,
    told_agent: bool,
    told_login: bool,
}

impl<'a> Wait<'a> {
    /// None if the next watcher is to be asked.
    fn until_ended(&mut self, job: &Job, sink: Sink) -> Result<Option<Finished>> {
        // If the watcher is gone, the next read says so.
        let _ = self.link.send(&Request::Run(Box::new(job.clone())));
        loop {
            match self.link.inbox.take().or_exit(Exit::Lost)? {
                Some(Frame::Output(bytes)) => {
                    let text = String::from_utf8_lossy(bytes).into_owned();
                    sink(&text).or_exit(Exit::Failed)?;
                    self.pass_on_login(&text);
                }
                Some(Frame::Message(Event::Queued(ahead))) => self.tell_agent(ahead, None),
                Some(Frame::Message(Event::Shown(what))) => {
                    let audience = Audience::of(self.session, self.link.status.seat.place());
                    audience.call(&what);
                    self.tell_agent(0, Some(&audience));
                    self.shown = Some((what, audience));
                }
                Some(Frame::Message(Event::Starting)) => self.started = true,
                Some(Frame::Message(Event::AskAgain)) => {
                    ensure!(self.withdrawn.is_none(), self.explain(Cut::Withdrawn));
                    return Ok(None);
                }
                Some(Frame::Message(Event::Ended(ending))) => {
                    if let Ok(Finished { signal: Some(signal), .. }) = ending {
                        base::note(format_args!(
                            "the command was killed by signal {signal}; check its effects before \
                             running it again"
                        ));
                    }
                    return ending.map(Some).map_err(|cut| self.explain(cut));
                }
                Some(Frame::Message(Event::Hello(_))) => {}
                None => self.read_more()?,
            }
        }
    }

    fn read_more(&mut self) -> Result<()> {
        let socket = &self.link.socket;
        let mut fds =
            [PollFd::new(socket, PollFlags::IN), PollFd::new(self.signals, PollFlags::IN)];
        base::time::poll_until(&mut fds, self.deadline).or_exit(Exit::Lost)?;
        if !fds[0].revents().is_empty() && !self.link.inbox.fill(socket).unwrap_or(false) {
            return Err(self.explain(Cut::WatcherStopped));
        }
        let is_late = self.deadline.is_some_and(|deadline| deadline <= Instant::now());
        let signalled = self.signals.take();
        match self.withdrawn {
            Some(_) if is_late && !self.link.inbox.is_ready() => {
                return Err(self.explain(Cut::Withdrawn));
            }
            None if is_late || signalled => {
                self.withdrawn = Some(if signalled { Exit::Interrupted } else { Exit::OutOfTime });
                self.deadline = Some(Instant::now() + LAST_WORDS);
                let _ = socket.shutdown(Shutdown::Write);
            }
            _ => {}
        }
        Ok(())
    }

    /// Once, and only if the wait may be long.
    fn tell_agent(&mut self, ahead: usize, known: Option<&Audience>) {
        if self.told_agent {
            return;
        }
        let seat = &self.link.status.seat;
        let looked = known.is_none().then(|| Audience::of(self.session, seat.place()));
        let advice = known.or(looked.as_ref()).and_then(Audience::advice);
        let behind = if ahead > 0 { format!(", behind {ahead} more") } else { String::new() };
        self.told_agent = ahead > 0 || advice.is_some();
        if self.told_agent {
            let advice = advice.unwrap_or_default();
            base::note(format_args!("waiting for the person {seat}{behind}{advice}"));
        }
    }

    /// With no terminal to look at, a notification is how the person gets the URL and the code.
    fn pass_on_login(&mut self, text: &str) {
        if let (Some((_, audience)), Place::Nowhere, false) =
            (&self.shown, self.link.status.seat.place(), self.told_login)
            && let Some(line) = notify::login_line(text)
        {
            audience.call(&line);
            self.told_login = true;
        }
    }

    fn tell_of_end(&self, result: &Result<Finished>) {
        if let Some((what, audience)) = &self.shown {
            let code = result.as_ref().map_or_else(|error| Exit::of(error) as u8, |done| done.code);
            audience.release(&format!("exit {code}, {what}"));
        }
    }

    fn explain(&self, cut: Cut) -> anyhow::Error {
        let either = |ran, never_ran| if self.started { ran } else { never_ran };
        let attend = "have the person run `handoff-exec start --foreground`, then try again";
        let (exit, cause, next) = match cut {
            Cut::Refused(why) => return Exit::Refused.because(format!("{NOTHING_RAN}: {why}")),
            Cut::Declined => {
                (Exit::Refused, "the person declined it".into(), "ask them what to do")
            }
            Cut::Interrupted => {
                (Exit::Interrupted, "the person pressed Ctrl-C".into(), "ask them what to do")
            }
            Cut::Withdrawn if self.withdrawn == Some(Exit::OutOfTime) => {
                (Exit::OutOfTime, "out of time".into(), "try again when the person is there")
            }
            Cut::Withdrawn => {
                (Exit::Interrupted, "the call was interrupted".into(), "it will not run later")
            }
            Cut::Unanswered => (
                Exit::OutOfTime,
                "nobody answered for ten minutes".into(),
                "do that step before the run",
            ),
            Cut::WantsKeys(what) => (
                either(Exit::Failed, Exit::Refused),
                format!("{what}, and the watcher is not attended, so it takes no keys"),
                attend,
            ),
            Cut::WatcherStopped if self.started => {
                return Exit::Lost.because(
                    "the watcher ended while the command ran; check its effects before running it again",
                );
            }
            Cut::WatcherStopped => (Exit::Refused, "the watcher ended".into(), "try again"),
        };
        let (cause, effect): (String, _) =
            (cause, if self.started { "the command was stopped" } else { NOTHING_RAN });
        exit.because(format!("{effect}: {cause}; {next}"))
    }
}
