//! One command on its way into the shell. It either starts, or is known never to.

mod outcome;
mod typing;

use super::Recorder;
use super::queue::{Call, Task};
use super::runs::Position;
use super::shell::{SETTLED, Way};
use crate::scripts::offer;
use crate::scripts::typed::Script;
use std::time::{Duration, Instant};
use windows::protocol::{Event, RunId};
use windows::shell::Dialect;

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
        let refusal = match (task, way) {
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
        match self.withdraw(&handover) {
            true if again => self.queue.calls.push_front(handover.call),
            true => self.refuse(handover, "what it shows did not answer as a shell's prompt does, and the person may be in a search or a menu there, or have pressed Ctrl-S; read it, or use another window"),
            false if was_taken => self.lose(handover, "the shell took the command but never marked its start"),
            false => self.handover = Some(Handover { stage: Stage::Taken, deadline: now + REACTION * 6, ..handover }),
        }
        self.wake_at(now);
    }
}
