//! A caller's wait on one watcher: it passes output on, tells the person and the agent, and words
//! each way in which a command can fail to finish.

use crate::link::Link;
use crate::protocol::{Cut, Event, Finished, Job, Request};
use anyhow::{Result, ensure};
use base::signals::Signals;
use base::{Exit, OrExit};
use inbox::{Audience, Place};
use rustix::event::{PollFd, PollFlags};
use std::io;
use std::net::Shutdown;
use std::time::{Duration, Instant};
use windows::Session;
use windows::protocol::Frame;

/// Claude Code kills a call 1.5 s after it asks it to stop.
const LAST_WORDS: Duration = Duration::from_millis(1200);
pub const NOTHING_RAN: &str = "nothing was run";

pub type Sink<'a> = &'a mut dyn FnMut(&str) -> io::Result<()>;

pub struct Wait<'a> {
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
    pub fn new(
        session: &'a Session,
        link: Link,
        signals: &'a Signals,
        deadline: Option<Instant>,
    ) -> Wait<'a> {
        let (withdrawn, shown, started, told_agent, told_login) = Default::default();
        Wait { session, link, signals, deadline, withdrawn, shown, started, told_agent, told_login }
    }

    /// None if the next watcher is to be asked.
    pub fn until_ended(&mut self, job: &Job, sink: Sink) -> Result<Option<Finished>> {
        // Starting a watcher takes a while, and a command that is sent may start at once.
        self.withdrawn = self.reason_to_withdraw();
        ensure!(self.withdrawn.is_none(), self.explain(Cut::Withdrawn));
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
                Some(Frame::Message(Event::Hello(_) | Event::Resized { .. })) => {}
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
        match (self.withdrawn, self.reason_to_withdraw()) {
            (Some(_), Some(Exit::OutOfTime)) if !self.link.inbox.is_ready() => {
                return Err(self.explain(Cut::Withdrawn));
            }
            (None, reason @ Some(_)) => {
                (self.withdrawn, self.deadline) = (reason, Some(Instant::now() + LAST_WORDS));
                let _ = socket.shutdown(Shutdown::Write);
            }
            _ => {}
        }
        Ok(())
    }

    fn reason_to_withdraw(&self) -> Option<Exit> {
        let is_late = self.deadline.is_some_and(|deadline| deadline <= Instant::now());
        self.signals.take().then_some(Exit::Interrupted).or(is_late.then_some(Exit::OutOfTime))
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
            && let Some(line) = inbox::login_line(text)
        {
            audience.call(&line);
            self.told_login = true;
        }
    }

    pub fn tell_of_end(&self, result: &Result<Finished>) {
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
