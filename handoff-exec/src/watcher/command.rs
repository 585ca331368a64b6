//! A handed-off command's turn: the person's approval if it needs one, its keys, and its end.

use super::asked::Asked;
use super::console::{CTRL_C, Console};
use super::running::Running;
use super::turn::Ending;
use gate::{Cause, Need};
use handoff::admission;
use handoff::protocol::{AbortReason, Event, Finished, Job};
use plain::Masker;
use rustix::event::PollFd;
use rustix::process::Signal;
use std::time::{Duration, Instant};

/// How long a command has to clean up: after Ctrl-C, and when its client or watcher leaves.
const AFTER_CTRL_C: Duration = Duration::from_secs(3);
const AFTER_LEAVING: Duration = Duration::from_secs(1);

pub struct CommandTurn {
    job: Job,
    /// It runs as another user.
    elevates: bool,
    /// None while it waits for the person's approval.
    running: Option<Running>,
    aborted: Option<AbortReason>,
}

pub fn admit(job: &Job, console: &Console) -> Result<Vec<Cause>, AbortReason> {
    let admitted = admission::admit(&job.command);
    let causes = admitted.map_err(|error| AbortReason::Refused(format!("{error:#}")))?;
    let typed = |cause: &&Cause| matches!(cause.need, Need::Secret | Need::Sudo | Need::Su);
    if let Some(cause) = causes.iter().find(typed).filter(|_| !console.takes_keys()) {
        return Err(AbortReason::WantsKeys(Masker::default().mask(&cause.to_string())));
    }
    Ok(causes)
}

impl CommandTurn {
    pub fn new(job: &Job, causes: &[Cause]) -> CommandTurn {
        let elevates = causes.iter().any(|cause| cause.elevation.is_some());
        CommandTurn { job: job.clone(), elevates, running: None, aborted: None }
    }

    pub fn begin(&mut self, asked: &mut Asked, console: &mut Console) {
        if self.elevates {
            console.say("It runs as another user. Press Enter to run it, or n to decline.");
        } else {
            self.start(asked, console);
        }
    }

    fn start(&mut self, asked: &mut Asked, console: &Console) {
        // A client that has not been told of the start has reported that nothing was run.
        if !asked.peer.send(&Event::Starting) {
            return self.abort(AbortReason::Withdrawn);
        }
        match Running::start(&self.job, console) {
            Err(error) => self.abort(AbortReason::Refused(format!("{error:#}"))),
            Ok(running) => self.running = Some(running),
        }
    }

    pub fn is_running(&self) -> bool {
        self.running.is_some()
    }

    pub fn poll_fds(&self, wants_output: bool) -> impl Iterator<Item = PollFd<'_>> {
        self.running.iter().flat_map(move |running| running.terminal.poll_fds(wants_output))
    }

    pub fn on_keys(&mut self, keys: &[u8], asked: &mut Asked, console: &mut Console) {
        let interrupt = keys.iter().position(|&key| key == CTRL_C);
        let Some(running) = &mut self.running else {
            // Other keys, and pasted text, are no answer.
            return match keys {
                _ if interrupt.is_some() => self.abort(AbortReason::Interrupted),
                b"\r" | b"\n" | b"\r\n" | b" " | [b'y' | b'Y'] | [b'y' | b'Y', b'\r' | b'\n'] => {
                    self.aborted = self.aborted.take().or_else(|| asked.lapse(console.last_key));
                    if self.aborted.is_none() {
                        console.discard_keys();
                        self.start(asked, console);
                    }
                }
                b"\x1b" | [b'n' | b'N'] | [b'n' | b'N', b'\r' | b'\n'] => {
                    self.abort(AbortReason::Declined)
                }
                _ => {}
            };
        };
        if self.aborted.is_some() {
            running.kill_at = interrupt.map(|_| Instant::now()).or(running.kill_at);
            return;
        }
        // A program that reads Ctrl-C as a key would otherwise leave its shell to go on.
        if interrupt.is_some() && !running.terminal.has_interrupt_key() {
            running.terminal.signal(Signal::INT);
        }
        running.type_keys(&keys[..interrupt.map_or(keys.len(), |at| at + 1)]);
        if interrupt.is_some() {
            self.aborted = Some(AbortReason::Interrupted);
            running.kill_at = Some(Instant::now() + AFTER_CTRL_C);
        }
    }

    pub fn abort(&mut self, reason: AbortReason) {
        if let (None, Some(running)) = (&self.aborted, &mut self.running) {
            running.terminal.signal(Signal::INT);
            running.kill_at = Some(Instant::now() + AFTER_LEAVING);
        }
        self.aborted.get_or_insert(reason);
    }

    /// Passes output on. Once the turn is over, it gives the ending and the words for it.
    pub fn advance(
        &mut self,
        asked: &mut Asked,
        console: &mut Console,
    ) -> Option<(Ending, String)> {
        match asked.lapse(console.last_key) {
            // Work that the person has set going may take as long as it needs.
            Some(AbortReason::Unanswered) if !self.needs_person() => {}
            Some(reason) => self.abort(reason),
            None => {}
        }
        let ending = match self.running.is_some() {
            true => self.advance_command(asked, console)?,
            false => Err(self.aborted.take()?),
        };
        let in_words = match &ending {
            Ok(Finished { code, .. }) => format!("exit {code}"),
            Err(AbortReason::Interrupted) => "exit 130 (Ctrl-C)".to_owned(),
            Err(AbortReason::Withdrawn) => "exit 130 (its caller has gone)".to_owned(),
            Err(AbortReason::Unanswered) => "exit 124 (nobody answered)".to_owned(),
            Err(AbortReason::WatcherStopped) => "exit 125 (the watcher stops)".to_owned(),
            Err(AbortReason::WantsKeys(_)) => "exit 1 (it wants keys)".to_owned(),
            Err(AbortReason::Declined) => "exit 2 (declined)".to_owned(),
            Err(AbortReason::Refused(why)) => format!("exit 2 ({why})"),
        };
        Some((ending, in_words))
    }

    fn advance_command(&mut self, asked: &mut Asked, console: &mut Console) -> Option<Ending> {
        let running = self.running.as_mut()?;
        let status = running.terminal.keep_up(console.size());
        let is_overdue = running.kill_at.is_some_and(|moment| moment <= Instant::now());
        if status.is_none() && !is_overdue {
            if let Some(prompt) = running.pass_on(console, &mut asked.peer) {
                self.abort(AbortReason::WantsKeys(format!("it is {prompt}")));
            }
            return None;
        }
        let mut running = self.running.take()?;
        if status.is_none() {
            running.terminal.signal(Signal::KILL);
        }
        running.pass_on_the_rest(console, &mut asked.peer);
        // A script may have called sudo where the gate could not see it.
        if self.elevates || running.answered {
            running.terminal.forget_password(&self.job);
        }
        let finished = status
            .filter(|_| self.aborted.is_none())
            .map(|it| running.terminal.result(it, &self.job.command));
        running.terminal.hang_up();
        Some(finished.ok_or(self.aborted.take().unwrap_or(AbortReason::Interrupted)))
    }

    pub fn needs_person(&self) -> bool {
        self.running.as_ref().is_none_or(|running| {
            !(running.answered || self.elevates) || running.prompt().is_some()
        })
    }
}
