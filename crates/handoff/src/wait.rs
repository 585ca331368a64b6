//! A client's wait on one watcher: it passes output on, tells the person and the agent, and words
//! each way in which a command can fail to finish.

use crate::first_version;
use crate::link::{Link, too_old};
use crate::protocol::{AbortReason, Event, Finished, Job, Request};
use anyhow::{Result, ensure};
use base::signals::Signals;
use base::{Exit, OrExit};
use claude::Caller;
use ipc::Frame;
use rustix::event::{PollFd, PollFlags};
use std::io;
use std::time::{Duration, Instant};
use tmux::Server;
use waiting::{Audience, Item, Location, Notifier};

/// Claude Code kills a call 1.5 s after it asks it to stop.
const LAST_WORDS: Duration = Duration::from_millis(1200);
pub const NOTHING_RAN: &str = "nothing was run";

pub type Sink<'a> = &'a mut dyn FnMut(&str) -> io::Result<()>;

pub struct Wait<'a> {
    server: &'a Server,
    link: Link,
    job: &'a Job,
    signals: &'a Signals,
    deadline: Option<Instant>,
    /// Why we have taken the command back.
    withdrawn: Option<Exit>,
    /// Set once the person can see the command.
    raised: Option<(Item, Notifier)>,
    /// Set once the command may have started.
    record: Option<journal::Entry>,
    stopped_by: Option<Caller>,
    /// What the journal may keep of the output.
    recordable: String,
    told_agent: bool,
    told_login: bool,
}

impl<'a> Wait<'a> {
    pub fn new(
        server: &'a Server,
        link: Link,
        job: &'a Job,
        signals: &'a Signals,
        deadline: Option<Instant>,
    ) -> Wait<'a> {
        let (withdrawn, raised, record, stopped_by, recordable, told_agent, told_login) =
            Default::default();
        Wait {
            server,
            link,
            job,
            signals,
            deadline,
            withdrawn,
            raised,
            record,
            stopped_by,
            recordable,
            told_agent,
            told_login,
        }
    }

    /// None if the next watcher is to be asked.
    pub fn until_ended(mut self, sink: Sink) -> Result<Option<Finished>> {
        let Some(result) = self.follow(sink).transpose() else { return Ok(None) };
        let code = result.as_ref().map_or_else(|error| Exit::of(error) as u8, |done| done.code);
        if let Some(record) = self.record {
            let by_agent = self.withdrawn.filter(|_| result.is_err()).map(|_| Caller::Agent);
            let (stopped_by, output) = (self.stopped_by.or(by_agent), self.recordable.as_bytes());
            record.finish(journal::End { exit_code: Some(code), stopped_by, output });
        }
        if let Some((_, notifier)) = self.raised {
            notifier.finish_and_wait(format!("exit {code}"));
        }
        result.map(Some)
    }

    fn start_record(&self) -> journal::Entry {
        base::may_have_started(Exit::Lost);
        journal::start(journal::Start {
            command: &self.job.command,
            cwd: self.job.directory.as_ref(),
            project: self.job.project.as_ref(),
            session_id: self.job.session_id.as_deref(),
            via: journal::Via::Handoff,
            window: None,
        })
    }

    fn follow(&mut self, sink: Sink) -> Result<Option<Finished>> {
        // Starting a watcher takes a while, and a command that is sent may start at once.
        self.withdrawn = self.reason_to_withdraw();
        ensure!(self.withdrawn.is_none(), self.explain(AbortReason::Withdrawn));
        self.link.connection.queue(&Request::Run(Box::new(self.job.clone())));
        loop {
            let event = match self.link.connection.take() {
                Some(Frame::Message(event)) => event,
                Some(Frame::NotUnderstood) => return Err(too_old().context(NOTHING_RAN)),
                Some(Frame::Bytes(bytes)) => {
                    let text = String::from_utf8_lossy(bytes).into_owned();
                    sink(&text).or_exit(Exit::Failed)?;
                    self.pass_on_login(&text);
                    continue;
                }
                None => {
                    self.read_more()?;
                    continue;
                }
            };
            match event {
                Event::Queued(ahead) => self.tell_agent(ahead),
                Event::Raised(item) => self.raise(item),
                Event::Shown(what) => self.raise(first_version::item(&what)),
                Event::Starting => self.record = Some(self.start_record()),
                Event::Recordable(text) => self.recordable = text,
                Event::AskAgain => {
                    ensure!(self.withdrawn.is_none(), self.explain(AbortReason::Withdrawn));
                    return Ok(None);
                }
                Event::Ended(ending) => {
                    if let Ok(Finished { signal: Some(signal), .. }) = ending {
                        base::note(format_args!(
                            "the command was killed by signal {signal}; check its effects before \
                             running it again"
                        ));
                    }
                    if let Err(AbortReason::Refused(_)) = ending {
                        base::did_not_start();
                        self.record.take().into_iter().for_each(journal::Entry::discard);
                    }
                    let is_persons = matches!(ending, Err(AbortReason::Interrupted));
                    self.stopped_by = is_persons.then_some(Caller::Person);
                    return ending.map(Some).map_err(|reason| self.explain(reason));
                }
                Event::Hello(_) | Event::Resized { .. } | Event::Listed(_) | Event::Acted(_) => {}
            }
        }
    }

    fn read_more(&mut self) -> Result<()> {
        let connection = &mut self.link.connection;
        if connection.is_closed() {
            return Err(self.explain(AbortReason::WatcherStopped));
        }
        connection.flush();
        let mut fds = [connection.poll_fd(), PollFd::new(self.signals, PollFlags::IN)];
        base::time::poll_until(&mut fds, self.deadline).or_exit(Exit::Lost)?;
        connection.fill();
        match (self.withdrawn, self.reason_to_withdraw()) {
            (Some(_), Some(Exit::OutOfTime)) if !self.link.connection.has_frame() => {
                return Err(self.explain(AbortReason::Withdrawn));
            }
            (None, reason @ Some(_)) => {
                (self.withdrawn, self.deadline) = (reason, Some(Instant::now() + LAST_WORDS));
                // It fails only if the watcher has gone, which the next read tells.
                let _ = rustix::net::shutdown(&self.link.connection, rustix::net::Shutdown::Write);
            }
            _ => {}
        }
        Ok(())
    }

    fn reason_to_withdraw(&self) -> Option<Exit> {
        let is_late = self.deadline.is_some_and(|deadline| deadline <= Instant::now());
        self.signals.take().then_some(Exit::Interrupted).or(is_late.then_some(Exit::OutOfTime))
    }

    fn raise(&mut self, item: Item) {
        let location = self.link.status.seat.location();
        self.raised = Some((item.clone(), Notifier::start(self.server.clone(), item, location)));
        self.tell_agent(0);
    }

    /// Once, and only if the wait may be long.
    fn tell_agent(&mut self, ahead: usize) {
        if self.told_agent {
            return;
        }
        let (seat, location) = (&self.link.status.seat, self.link.status.seat.location());
        let is_window = matches!(location, Location::Window { .. });
        let advice = is_window.then(|| Audience::of(self.server, &location).advice()).flatten();
        let behind = if ahead > 0 { format!(", behind {ahead} more") } else { String::new() };
        self.told_agent = ahead > 0 || advice.is_some();
        if self.told_agent {
            let advice = advice.unwrap_or_default();
            base::note(format_args!("waiting for the person {seat}{behind}{advice}"));
        }
    }

    /// With no terminal to look at, a notification is how the person gets the URL and the code. So
    /// that goes out at once, in place of the one that waits out its grace period.
    fn pass_on_login(&mut self, text: &str) {
        if let (Some((item, notifier)), Location::Nowhere, false) =
            (&mut self.raised, self.link.status.seat.location(), self.told_login)
            && let Some(line) = waiting::login_line(text)
        {
            item.summarize(&line);
            notifier.tell_now(item.clone());
            self.told_login = true;
        }
    }

    fn explain(&self, reason: AbortReason) -> anyhow::Error {
        let either = |ran, never_ran| if self.record.is_some() { ran } else { never_ran };
        let attend = "have the person run `handoff-exec start --foreground`, then try again";
        let (exit, cause, next) = match reason {
            AbortReason::Refused(why) => {
                return Exit::Refused.because(format!("{NOTHING_RAN}: {why}"));
            }
            AbortReason::Declined => {
                (Exit::Refused, "the person declined it".into(), "ask them what to do")
            }
            AbortReason::Interrupted => {
                (Exit::Interrupted, "the person pressed Ctrl-C".into(), "ask them what to do")
            }
            AbortReason::Withdrawn if self.withdrawn == Some(Exit::OutOfTime) => {
                (Exit::OutOfTime, "out of time".into(), "try again when the person is there")
            }
            AbortReason::Withdrawn => {
                (Exit::Interrupted, "the call was interrupted".into(), "it will not run later")
            }
            AbortReason::Unanswered => (
                Exit::OutOfTime,
                "nobody answered for ten minutes".into(),
                "do that step before the run",
            ),
            AbortReason::WantsKeys(what) => (
                either(Exit::Failed, Exit::Refused),
                format!("{what}, and the watcher is not attended, so it takes no keys"),
                attend,
            ),
            AbortReason::WatcherStopped if self.record.is_some() => {
                return Exit::Lost.because(
                    "the watcher ended while the command ran; check its effects before running it again",
                );
            }
            AbortReason::WatcherStopped => (Exit::Refused, "the watcher ended".into(), "try again"),
        };
        let (cause, effect): (String, _) =
            (cause, if self.record.is_some() { "the command was stopped" } else { NOTHING_RAN });
        exit.because(format!("{effect}: {cause}; {next}"))
    }
}
