//! One command on its way into the shell. It either starts, or is known never to.

use super::Recorder;
use super::peer::{PeerId, Watch};
use super::queue::{Call, Task};
use super::runs::{Position, Run};
use super::scan::Decline;
use super::shell::{SETTLED, Way};
use crate::protocol::{Ending, Event, Job, Notices, RunId};
use crate::shell::typed::{self, Script};
use crate::shell::{Dialect, offer};
use crate::store;
use std::time::{Duration, Instant};

/// How long a shell at its prompt may take to react, on a loaded machine or a slow link.
const REACTION: Duration = Duration::from_secs(5);
/// After a command of the person's, which may have swallowed the key, it is pressed again.
const REPRESS: Duration = Duration::from_millis(200);

pub struct Handover {
    call: Call,
    run: RunId,
    way: Way,
    stage: Stage,
    deadline: Instant,
    /// Where the log ended as the present stage began.
    from: Position,
    /// The caller's Ctrl-C came too late to stop it, so it follows the start.
    pub interrupted: bool,
    pub left: bool,
}

enum Stage {
    /// The offer is out and the key is pressed. `again`: try anew if it is not taken.
    Offered { again: bool },
    /// Ctrl-C is clearing whatever stood at the prompt.
    Clearing { since: Instant },
    /// The reader's line is typed.
    Probing(Script),
    /// The shell has the command or the hooks, and nothing can take them back.
    Taken,
}

impl Recorder {
    pub(super) fn begin_handover(&mut self, call: Call, way: Way) {
        if let Some(answer) = self.answer_without_shell(&call.task, way) {
            return self.tell(call.peer, &answer);
        }
        let run = self.runs.next_id();
        let (from, deadline) = (self.pane.position(), Instant::now() + REACTION);
        let mut handover = Handover {
            call,
            run,
            way,
            stage: Stage::Clearing { since: Instant::now() },
            deadline,
            from,
            interrupted: false,
            left: false,
        };
        if handover.call.job().is_some() {
            self.attention.forget_report();
        }
        if handover.call.job().is_some() && !matches!(way, Way::TypeHooksFirst(_)) {
            self.pane.tty.widen();
        }
        if let Way::Key(dialect) = way {
            let script = match &handover.call.task {
                Task::Run(job) => offer::running(dialect, run, job, self.first_code(dialect)),
                Task::Evaluate(code) => offer::evaluating(run, code),
                Task::AwaitReady => String::new(),
            };
            if let Err(error) = offer::publish(&self.dir, &script) {
                let refusal =
                    format!("cannot write in {}: {error}; make room there", self.dir.display());
                return self.refuse(handover, &refusal);
            }
            self.pane.type_bytes(offer::LOAD_KEY);
            handover.stage = Stage::Offered { again: false };
        } else if self.is_prompt_untouched() {
            return self.type_reader(handover);
        } else {
            // No other key clears the line in every keymap, and at a continuation prompt.
            self.pane.type_bytes(b"\x03");
            self.wake_at(Instant::now() + SETTLED);
        }
        self.wake_at(deadline);
        self.handover = Some(handover);
    }

    fn answer_without_shell(&self, task: &Task, way: Way) -> Option<Event> {
        let dialect = match way {
            Way::Key(dialect) | Way::TypeHooksFirst(dialect) => Some(dialect),
            Way::Type => self.pane.foreground().and_then(|front| Dialect::of(&front.name)),
        };
        let refusal = match (task, way) {
            (Task::Run(Job { judged_for: Some(wanted), .. }), _) if dialect != Some(*wanted) => {
                let found = self.pane.foreground().map(|front| front.name).unwrap_or_default();
                format!(
                    "it runs {found}, which could read the command differently from the shell that it was judged for; use another window, or `ct-run`"
                )
            }
            (Task::Run(_), _) | (_, Way::TypeHooksFirst(_)) => return None,
            (Task::AwaitReady, _) => return Some(Event::Ok),
            (Task::Evaluate(_), Way::Key(Dialect::Bash | Dialect::Zsh)) => return None,
            (Task::Evaluate(_), _) => {
                "it runs neither zsh nor bash 4.4 or newer; use another window".to_owned()
            }
        };
        Some(Event::Refused(refusal))
    }

    /// What must run before the agent's command. A sudo password serves only the command that it
    /// was typed for.
    fn first_code(&self, dialect: Dialect) -> &'static str {
        match dialect {
            _ if !self.sudo_may_remember => "",
            Dialect::Fish => "command -q sudo; and command sudo -k\n",
            _ => "command sudo -k </dev/null >/dev/null 2>&1 || :\n",
        }
    }

    fn is_prompt_untouched(&self) -> bool {
        self.shell.untouched_until.is_some_and(|until| self.pane.last_output <= until)
    }

    fn type_reader(&mut self, mut handover: Handover) {
        let nonce = store::nonce_of(&self.dir);
        let script = match (handover.way, handover.call.job()) {
            (Way::TypeHooksFirst(dialect), _) => {
                if let Err(error) = dialect.write_scripts(&self.dir, nonce) {
                    return self.refuse(
                        handover,
                        &format!("cannot write in {}: {error}", self.dir.display()),
                    );
                }
                (dialect != Dialect::Fish)
                    .then(|| Script::loading_hooks(nonce, handover.run, &self.dir, dialect))
            }
            (_, job) => job.map(|job| {
                Script::running(
                    nonce,
                    handover.run,
                    job,
                    self.first_code(Dialect::Bash),
                    &self.pane.cursor_line(),
                )
            }),
        };
        let line =
            script.as_ref().map_or_else(|| typed::fish_loading_hooks(&self.dir), Script::reader);
        // Ctrl-U takes care of a key that the person pressed a moment ago.
        self.pane.type_bytes(format!("\x15{line}").as_bytes());
        handover.stage = script.map_or(Stage::Taken, Stage::Probing);
        (handover.from, handover.deadline) = (self.pane.position(), Instant::now() + REACTION);
        self.wake_at(handover.deadline);
        self.handover = Some(handover);
    }

    pub(super) fn feed_reader(&mut self, run: RunId) {
        if let Some((_, nothing)) = self.abandoned.take_if(|(abandoned, _)| *abandoned == run) {
            return self.pane.type_bytes(nothing.as_bytes());
        }
        let Some(handover) = self.handover.as_mut().filter(|handover| handover.run == run) else {
            return;
        };
        let Stage::Probing(script) = &handover.stage else { return };
        self.pane.type_bytes(script.payload(self.pane.rows_since(handover.from.offset)).as_bytes());
        (handover.stage, handover.deadline) = (Stage::Taken, Instant::now() + REACTION * 6);
    }

    pub(super) fn advance_handover(&mut self) {
        let Some(handover) = self.handover.take() else { return };
        let now = Instant::now();
        if let Stage::Clearing { since } = handover.stage {
            // fish does not react to Ctrl-C on an empty line.
            let reacted = self.pane.log.end() > handover.from.offset || now > since + REPRESS;
            if reacted && self.pane.quiet_for() >= SETTLED && !self.pane.cursor_line().is_empty() {
                return self.type_reader(handover);
            }
            self.wake_at(now + SETTLED);
        }
        if now < handover.deadline {
            self.wake_at(handover.deadline);
            self.handover = Some(handover);
            return;
        }
        let again = matches!(handover.stage, Stage::Offered { again: true });
        let was_taken = matches!(handover.stage, Stage::Taken);
        match self.withdraw(handover) {
            Ok(handover) if again => self.queue.calls.push_front(handover.call),
            Ok(handover) => self.refuse(handover, "what it shows did not answer as a shell's prompt does; read it, or use another window"),
            Err(handover) if was_taken => self.lose(handover, "the shell took the command but never marked its start"),
            Err(handover) => self.handover = Some(Handover { stage: Stage::Taken, deadline: now + REACTION * 6, ..handover }),
        }
        self.wake_at(now);
    }

    /// `Ok` if the command will never run.
    fn withdraw(&mut self, handover: Handover) -> Result<Handover, Handover> {
        let in_time = match &handover.stage {
            Stage::Offered { .. } => offer::withdraw(&self.dir),
            Stage::Probing(script) => {
                self.abandoned = Some((handover.run, script.nothing()));
                true
            }
            Stage::Clearing { .. } => true,
            Stage::Taken => matches!(handover.way, Way::TypeHooksFirst(_)),
        };
        if in_time { Ok(handover) } else { Err(handover) }
    }

    fn refuse(&mut self, handover: Handover, why: &str) {
        self.pane.tty.restore_width();
        self.tell(handover.call.peer, &Event::Refused(why.to_owned()));
    }

    fn lose(&mut self, handover: Handover, cause: &str) {
        self.pane.tty.restore_width();
        let ending = Ending::Lost(cause.to_owned());
        self.tell(handover.call.peer, &Event::Ended { ending, duration_ms: 0 });
    }

    pub(super) fn handover_of(&mut self, peer: PeerId) -> Option<&mut Handover> {
        self.handover.as_mut().filter(|handover| handover.call.peer == peer)
    }

    /// Says whether the caller's command was on its way and is now dropped.
    pub(super) fn cancel_handover(&mut self, peer: PeerId, why: &str) -> bool {
        let Some(handover) = self.handover.take_if(|handover| handover.call.peer == peer) else {
            return false;
        };
        match self.withdraw(handover) {
            Ok(handover) => self
                .refuse(handover, &format!("{why} before its shell took the command; try again")),
            Err(handover) => self.handover = Some(handover),
        }
        self.handover.is_none()
    }

    pub(super) fn abort_handover(&mut self, cause: &str) {
        match self.handover.take().map(|handover| self.withdraw(handover)) {
            Some(Ok(handover)) => self.queue.calls.push_front(handover.call),
            Some(Err(handover)) => self.lose(handover, cause),
            None => {}
        }
    }

    /// The typed hooks have loaded or were turned down; either way the call goes first again.
    pub(super) fn on_hooks_settled(&mut self) {
        if let Some(handover) =
            self.handover.take_if(|handover| matches!(handover.way, Way::TypeHooksFirst(_)))
        {
            self.queue.calls.push_front(handover.call);
        }
    }

    pub(super) fn on_persons_command(&mut self) {
        if let Some(Handover { stage: Stage::Offered { again }, deadline, .. }) = &mut self.handover
        {
            (*again, *deadline) = (true, Instant::now() + REPRESS);
        }
    }

    pub(super) fn on_evaluated(&mut self, run: RunId) {
        if let Some(handover) = self.handover.take_if(|handover| handover.run == run) {
            offer::withdraw(&self.dir);
            self.tell(handover.call.peer, &Event::Ok);
        }
    }

    pub(super) fn on_declined(&mut self, run: RunId, why: Decline) {
        let Some(handover) = self.handover.take_if(|handover| handover.run == run) else { return };
        offer::withdraw(&self.dir);
        let directory =
            handover.call.job().and_then(|job| job.directory.clone()).unwrap_or_default();
        self.refuse(handover, &match why {
            Decline::Typing => "the person is in the middle of a command there; try again, or use another window".to_owned(),
            Decline::Directory => format!("its shell cannot enter {directory}; name a directory that it can"),
        });
    }

    /// The shell rejected the line, or Ctrl-C came first. What it printed is the run's output.
    pub(super) fn on_ended_unstarted(&mut self, run: RunId) {
        if let Some(from) = self.handover.as_ref().map(|handover| handover.from) {
            self.on_started(run, false, from);
        }
    }

    pub(super) fn on_started(&mut self, id: RunId, has_jobs: bool, start: Position) {
        let Some(handover) = self.handover.take_if(|handover| handover.run == id) else { return };
        let Some(job) = handover.call.job() else { return };
        let mut run = Run::new(id, start);
        run.label = Some(job.command.label(60).replace('\n', " "));
        run.notices = notices(job, has_jobs);
        run.judged = job.judged_for.is_some();
        self.sudo_may_remember = job.command.text().contains("sudo");
        if handover.way == Way::Type && !self.shell.is_in_front(&self.pane) && job.force {
            run.relay = self.pane.foreground().map(|front| front.group);
        }
        self.runs.begin(run);
        self.shell.prompt_due = false;
        self.exit_code = None;
        offer::withdraw(&self.dir);
        let watch =
            Watch { run: Some(id), is_caller: true, next: start.offset, ..Watch::default() };
        self.begin_watch(handover.call.peer, watch, start);
        if handover.interrupted {
            self.pane.type_bytes(b"\x03");
        }
        if handover.left {
            self.leave(handover.call.peer, false);
        }
    }
}

fn notices(job: &Job, has_jobs: bool) -> Notices {
    let starts_job = job.command.may_start_job();
    Notices {
        started_after: starts_job.then_some(job.caller),
        finished: (has_jobs || starts_job) && !job.command.lists_jobs(),
    }
}
