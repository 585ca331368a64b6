//! Looks at a running command now and then: does it wait for a person, and is its shell still there?

use super::Recorder;
use super::history::{Interrupt, now_ms};
use super::runs::SHELL_GONE;
use super::shell::Kind;
use claude::Caller;
use std::time::{Duration, Instant};
use windows::protocol::{Ending, RunId, State};
use windows::waiting::Prompt;

/// A prompt counts once it has stood for two looks this far apart.
pub const LOOK: Duration = Duration::from_millis(200);
/// How far behind the terminal a busy tmux may be with its output.
const TMUX_LAG: Duration = Duration::from_millis(1400);
/// With nobody connected, a long-quiet command is looked at ever more rarely.
const RAREST_LOOK: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Attention {
    suspected: Option<Prompt>,
    confirmed: bool,
    last_look: Option<Instant>,
    /// The bell has rung, and no new line has come since.
    rung: bool,
    /// When the question on the present line was first seen.
    waiting_since_ms: Option<u64>,
    /// At the last look, the program read keys one by one, so it would get Ctrl-C without an echo.
    reads_keys: bool,
    interrupt_sign: Option<Interrupt>,
    report: Option<Report>,
}

/// A prompt that the agent was told of and has not answered.
struct Report {
    /// Who was told: in a script of the person's, that is the person.
    to: Caller,
    run: RunId,
    offset: u64,
    prompt: Prompt,
    /// Set once the agent has been told that this prompt is no longer open.
    known_over: bool,
    /// Keys that were held back, and are again until the agent has read the window.
    refused: Option<String>,
}

impl Attention {
    pub fn prompt(&self) -> Option<&Prompt> {
        self.suspected.as_ref().filter(|_| self.confirmed)
    }

    pub fn on_output(&mut self, bytes: &[u8]) {
        self.on_input();
        if bytes.contains(&b'\n') {
            (self.rung, self.waiting_since_ms) = (false, None);
        }
        match memchr::memmem::find(bytes, b"^C") {
            Some(0) => self.interrupt_sign = Some(Interrupt::Echoed),
            Some(_) => drop(self.interrupt_sign.get_or_insert(Interrupt::Possible)),
            None => {}
        }
    }

    pub fn suspects_prompt(&self) -> bool {
        self.suspected.is_some()
    }

    pub fn take_interrupt_sign(&mut self) -> Option<Interrupt> {
        self.interrupt_sign.take()
    }

    pub fn waiting_since_ms(&self) -> Option<u64> {
        self.waiting_since_ms
    }

    pub fn confirm(&mut self, prompt: Prompt) {
        (self.suspected, self.confirmed) = (Some(prompt), true);
        self.waiting_since_ms.get_or_insert_with(now_ms);
    }

    pub fn on_input(&mut self) {
        (self.suspected, self.confirmed) = (None, false);
    }

    pub fn on_run_over(&mut self) {
        self.on_input();
        (self.rung, self.last_look, self.waiting_since_ms) = (false, None, None);
        if std::mem::take(&mut self.reads_keys) {
            self.interrupt_sign.get_or_insert(Interrupt::Possible);
        }
    }

    pub fn report(&mut self, to: Caller, run: RunId, offset: u64, prompt: Prompt) {
        self.report = Some(Report { to, run, offset, prompt, known_over: false, refused: None });
    }

    pub fn forget_report(&mut self) {
        self.report = None;
    }

    pub fn on_read(&mut self, by: Caller) {
        if let Some(report) = self.report.as_mut().filter(|report| report.to == by) {
            report.refused = None;
        }
    }

    /// The agent waits for this run's end, so it will know.
    pub fn on_awaited(&mut self, by: Caller, run: RunId) {
        if let Some(report) =
            self.report.as_mut().filter(|report| report.to == by && report.run == run)
        {
            report.known_over = true;
        }
    }
}

impl Recorder {
    /// Since the last output, or the last keys that went through us, whose echo may be yet to come.
    pub(crate) fn untouched_for(&self) -> Duration {
        self.pane.quiet_for().min(self.keyboard.idle_for())
    }

    pub(crate) fn look_at_runs(&mut self) {
        let watched = self
            .peers
            .iter()
            .any(|peer| peer.watch.as_ref().is_some_and(|watch| watch.run.is_some()));
        let is_persons = self.is_used_by_person();
        let Some(run) = self.runs.innermost().filter(|_| watched || !is_persons) else {
            return;
        };
        let (id, start, relay) = (run.id, run.start.offset, run.relay);
        let now = Instant::now();
        let interval =
            if watched { LOOK } else { (self.untouched_for() / 4).clamp(LOOK, RAREST_LOOK) };
        let due = *self.attention.last_look.get_or_insert(now) + interval;
        if now < due {
            return self.wake_at(due);
        }
        self.attention.last_look = Some(now);
        self.wake_at(now + interval);
        self.look_for_writes();

        if self.notice_new_shell() {
            return;
        }
        if relay.is_some()
            && relay != self.pane.foreground().map(|front| front.group)
            && self.shell.is_in_front(&self.pane)
        {
            self.runs.end(id, self.pane.log.end(), Ending::Lost(SHELL_GONE.to_owned()));
            return self.on_run_over();
        }
        if self.pane.quiet_for() >= LOOK {
            match self.pane.prompt_since(start) {
                Some(prompt) if self.attention.suspected.as_ref() == Some(&prompt) => {
                    if !self.may_lag_behind_terminal(&prompt) {
                        self.attention.confirm(prompt)
                    }
                }
                prompt => (self.attention.suspected, self.attention.confirmed) = (prompt, false),
            }
        }
        self.attention.reads_keys = self.pane.tty.modes().raw;
        if self.attention.confirmed && !std::mem::replace(&mut self.attention.rung, true) {
            self.ring();
        }
        // A client may have attached since the command started.
        if watched
            && self.attention.suspected.is_none()
            && !self.pane.alternate
            && self.runs.get(id).is_some_and(|run| run.label.is_some())
        {
            self.pane.tty.widen();
        }
    }

    /// Whether the prompt's text, or the command's end, may still be on its way to us.
    fn may_lag_behind_terminal(&self, prompt: &Prompt) -> bool {
        // The shell's next prompt looks like this. It is the only sign of a busy tmux on macOS.
        let may_be_line_editor = || {
            prompt.text.is_empty()
                && self.pane.tty.modes().raw
                && self.shell.is_in_front(&self.pane)
        };
        let tmux = || base::process::inspect(std::os::unix::process::parent_id() as i32);
        let is_tmux_busy = || tmux().is_some_and(|tmux| !tmux.is_asleep);
        // In the order that output travels, so that none slips past both checks.
        self.pane.quiet_for() < TMUX_LAG && (may_be_line_editor() || is_tmux_busy())
            || rustix::io::ioctl_fionread(std::io::stdin()).is_ok_and(|unread| unread > 0)
    }

    pub(crate) fn state(&mut self) -> State {
        if self.submission.is_none() && self.way_in(false).is_ok() {
            return State::Idle;
        }
        if self.submission.is_some() {
            return State::Running;
        }
        let start = self.runs.innermost().map_or(0, |run| run.start.offset);
        // Without hooks, a command that is typed leaves no mark to end this.
        let is_shells_turn =
            matches!(self.shell.kind, Kind::Hooked(_)) || self.shell.is_in_front(&self.pane);
        let between_commands = self.shell.prompt_due && is_shells_turn;
        match (self.pane.quiet_for() >= LOOK).then(|| self.pane.prompt_since(start)).flatten() {
            Some(prompt) => State::Waiting(prompt),
            None if between_commands && self.runs.outermost().is_none() => State::Idle,
            None => State::Running,
        }
    }

    /// The prompt that `keys` seem to answer, if the person has answered it first.
    pub(crate) fn answered_prompt(&mut self, by: Caller, keys: &str) -> Option<Prompt> {
        let report = self.attention.report.as_mut().filter(|report| report.to == by)?;
        let run = self.runs.get(report.run).filter(|run| run.ending.is_none());
        let still_asked = run.is_some_and(|run| {
            self.pane.prompt_since(run.start.offset).as_ref() == Some(&report.prompt)
                && (self.pane.alternate || !self.pane.text_since(report.offset).contains('\n'))
        });
        // Once the agent knows, only what makes no sense as a command is still held back.
        let word = keys.trim().to_lowercase();
        let bare_answer =
            matches!(word.as_str(), "y" | "n" | "yes" | "no") || word.parse::<u32>().is_ok();
        let late = !still_asked
            && (!report.known_over
                || report.refused.as_deref() == Some(keys)
                || (run.is_none() && bare_answer));
        if !late {
            self.attention.report = None;
            return None;
        }
        (report.known_over, report.refused) = (true, Some(keys.to_owned()));
        Some(report.prompt.clone())
    }
}
