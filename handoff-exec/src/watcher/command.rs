//! One command's turn in front of the person, from its start line to its end line.

use super::caller::Asked;
use super::console::{CTRL_C, Console};
use super::running::Running;
use gate::{Cause, Need};
use handoff::admission;
use handoff::protocol::{Current, Cut, Event, Finished, Job, project_name};
use plain::Masker;
use rustix::event::PollFd;
use rustix::process::Signal;
use std::time::{Duration, Instant};

/// How long a command has to clean up: after Ctrl-C, and when its caller or watcher leaves.
const AFTER_CTRL_C: Duration = Duration::from_secs(3);
const AFTER_LEAVING: Duration = Duration::from_secs(1);

pub type Ending = Result<Finished, Cut>;

pub struct CommandTurn {
    pub asked: Asked<Job>,
    id: u32,
    call: String,
    elevates: bool,
    /// None while it waits for the person's key.
    running: Option<Running>,
    cut: Option<Cut>,
}

/// The last checks, made when a job's turn has come.
pub fn admit(job: &Job, console: &Console) -> Result<Vec<Cause>, Cut> {
    let admitted = admission::admit(&job.command);
    let causes = admitted.map_err(|error| Cut::Refused(format!("{error:#}")))?;
    let typed = |cause: &&Cause| matches!(cause.need, Need::Secret | Need::Sudo | Need::Su);
    if let Some(cause) = causes.iter().find(typed).filter(|_| !console.takes_keys()) {
        return Err(Cut::WantsKeys(Masker::default().mask(&cause.to_string())));
    }
    Ok(causes)
}

impl CommandTurn {
    pub fn begin(
        id: u32,
        asked: Asked<Job>,
        causes: &[Cause],
        console: &mut Console,
    ) -> CommandTurn {
        let call = Masker::default().mask(&causes[0].call);
        let elevates = causes.iter().any(|cause| cause.elevation.is_some());
        let mut turn = CommandTurn { asked, id, call, elevates, running: None, cut: None };
        let project = project_name(&turn.asked.job.project);
        console.discard_keys();
        console.ring();
        console.say(&format!("── #{id} {project}: {}", turn.asked.job.command.trim()));
        let what = format!("{project}: {}", turn.call);
        if elevates {
            console.say("It runs as another user. Press Enter to run it, or n to decline.");
        } else {
            turn.start(console);
        }
        turn.asked.caller.send(&Event::Shown(what));
        turn
    }

    fn start(&mut self, console: &Console) {
        self.asked.caller.send(&Event::Starting);
        match Running::start(&self.asked.job, console) {
            Err(error) => self.cut = Some(Cut::Refused(format!("{error:#}"))),
            Ok(running) => self.running = Some(running),
        }
    }

    pub fn is_running(&self) -> bool {
        self.running.is_some()
    }

    pub fn poll_fds(&self) -> impl Iterator<Item = PollFd<'_>> {
        let wants_output = !self.asked.caller.is_behind();
        let terminal = self.running.iter().flat_map(move |it| it.terminal.poll_fds(wants_output));
        terminal.chain(self.asked.caller.poll_fd())
    }

    pub fn on_keys(&mut self, keys: &[u8], console: &mut Console) {
        let interrupt = keys.iter().position(|&key| key == CTRL_C);
        let Some(running) = &mut self.running else {
            // Other keys, and pasted text, are no answer.
            return match keys {
                _ if interrupt.is_some() => self.cut_short(Cut::Interrupted),
                b"\r" | b"\n" | b"\r\n" | b" " | [b'y' | b'Y'] | [b'y' | b'Y', b'\r' | b'\n'] => {
                    self.cut = self.asked.lapse(console.last_key);
                    if self.cut.is_none() {
                        console.discard_keys();
                        self.start(console);
                    }
                }
                b"\x1b" | [b'n' | b'N'] | [b'n' | b'N', b'\r' | b'\n'] => {
                    self.cut_short(Cut::Declined)
                }
                _ => {}
            };
        };
        if self.cut.is_some() {
            running.kill_at = interrupt.map(|_| Instant::now()).or(running.kill_at);
            return;
        }
        let keys = &keys[..interrupt.map_or(keys.len(), |at| at + 1)];
        let modes = running.terminal.modes();
        if modes.echo || modes.raw {
            running.copy.on_keys(keys);
        }
        running.answered = true;
        // A program that reads Ctrl-C as a key would otherwise leave its shell to go on.
        if interrupt.is_some() && !running.terminal.has_interrupt_key() {
            running.terminal.signal(Signal::INT);
        }
        running.terminal.type_keys(keys);
        if interrupt.is_some() {
            (self.cut, running.kill_at) =
                (Some(Cut::Interrupted), Some(Instant::now() + AFTER_CTRL_C));
        }
    }

    /// The first reason given stands.
    pub fn cut_short(&mut self, cut: Cut) {
        if let (None, Some(running)) = (&self.cut, &mut self.running) {
            running.terminal.signal(Signal::INT);
            running.kill_at = Some(Instant::now() + AFTER_LEAVING);
        }
        self.cut.get_or_insert(cut);
    }

    /// Passes output on, and gives the ending once there is one.
    pub fn advance(&mut self, console: &mut Console) -> Option<Ending> {
        match self.asked.lapse(console.last_key) {
            // Work that the person has set going may take as long as it needs.
            Some(Cut::Unanswered) if !self.needs_person() => {}
            Some(cut) => self.cut_short(cut),
            None => {}
        }
        let ending = match self.running.is_some() {
            true => self.advance_command(console)?,
            false => Err(self.cut.take()?),
        };
        let outcome = match &ending {
            Ok(Finished { code, .. }) => format!("exit {code}"),
            Err(Cut::Interrupted) => "exit 130 (Ctrl-C)".to_owned(),
            Err(Cut::Withdrawn) => "exit 130 (its caller has gone)".to_owned(),
            Err(Cut::Unanswered) => "exit 124 (nobody answered)".to_owned(),
            Err(Cut::WatcherStopped) => "exit 125 (the watcher stops)".to_owned(),
            Err(Cut::WantsKeys(_)) => "exit 1 (it wants keys)".to_owned(),
            Err(Cut::Declined) => "exit 2 (declined)".to_owned(),
            Err(Cut::Refused(why)) => format!("exit 2 ({why})"),
        };
        console.say(&format!("── #{} {outcome}", self.id));
        Some(ending)
    }

    fn advance_command(&mut self, console: &mut Console) -> Option<Ending> {
        let running = self.running.as_mut()?;
        let status = running.terminal.keep_up(console.size());
        let is_overdue = running.kill_at.is_some_and(|moment| moment <= Instant::now());
        if status.is_none() && !is_overdue {
            if let Some(prompt) = running.pass_on(console, &mut self.asked.caller) {
                self.cut_short(Cut::WantsKeys(format!("it is {prompt}")));
            }
            return None;
        }
        let mut running = self.running.take()?;
        if status.is_none() {
            running.terminal.signal(Signal::KILL);
        }
        running.pass_on_the_rest(console, &mut self.asked.caller);
        // A script may have called sudo where the gate could not see it.
        if self.elevates || running.answered {
            running.terminal.forget_password(&self.asked.job);
        }
        let finished = status.filter(|_| self.cut.is_none()).map(|it| running.terminal.result(it));
        running.terminal.hang_up();
        Some(finished.ok_or(self.cut.take().unwrap_or(Cut::Interrupted)))
    }

    fn needs_person(&self) -> bool {
        self.running.as_ref().is_none_or(|running| {
            !(running.answered || self.elevates) || running.prompt().is_some()
        })
    }

    pub fn describe(&self) -> Current {
        Current {
            id: self.id,
            project: self.asked.job.project.clone(),
            call: self.call.clone(),
            running: self.is_running(),
            needs_person: self.needs_person(),
        }
    }
}
