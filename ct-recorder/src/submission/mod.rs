//! One command on its way into the shell. It either starts, or is known never to.
//! `machine` decides; the other files carry out its steps.

mod machine;
mod outcome;
#[cfg(test)]
mod tests;
mod typing;

pub use machine::{Departure, Input};

use crate::Recorder;
use crate::peer::PeerId;
use crate::queue::{Queued, Task};
use crate::runs::Position;
use crate::scripts::offer;
use crate::scripts::typed::Script;
use crate::shell::Way;
use machine::{Machine, Step};
use std::time::Instant;
use windows::protocol::Event;
use windows::shell::Dialect;

pub struct Submission {
    queued: Queued,
    machine: Machine,
    /// When the present stage began, and where the log ended then.
    since: Instant,
    from: Position,
    /// For a forced command, the foreground job that relays for its shell.
    relay: Option<i32>,
    script: Option<Script>,
    /// The shell had background jobs as the command started.
    has_jobs: bool,
}

impl Recorder {
    pub(crate) fn submit(&mut self, queued: Queued, way: Way) {
        if let Some(answer) = answer_without_shell(&queued.task, way) {
            return self.tell(queued.peer, &answer);
        }
        let run = self.runs.next_id();
        if queued.job().is_some() {
            self.attention.forget_report();
            if !matches!(way, Way::TypeHooksFirst(_)) {
                self.pane.tty.widen();
            }
        }
        if let Way::Key(dialect) = way {
            let script = match &queued.task {
                Task::Run(job) => offer::running(dialect, run, job, self.first_code(dialect)),
                Task::Evaluate(code) => offer::evaluating(run, code),
                Task::AwaitReady => String::new(),
            };
            let store = |job| offer::store_long_text(&self.dir, dialect, run, job);
            let stored = queued.job().map_or(Ok(()), store);
            if let Err(error) = stored.and_then(|()| offer::publish(&self.dir, &script)) {
                offer::withdraw(&self.dir);
                return self.refuse_for_lack_of_room(queued.peer, &error);
            }
            self.pane.type_bytes(offer::LOAD_KEY);
        }
        let is_relayed =
            way == Way::Type && queued.is_forced() && !self.shell.is_in_front(&self.pane);
        let relay = is_relayed.then(|| self.pane.foreground()).flatten().map(|front| front.group);
        let (since, from) = (Instant::now(), self.pane.position());
        let machine = Machine::new(run, way, since);
        self.wake_at(machine.deadline);
        self.submission =
            Some(Submission { queued, machine, since, from, relay, script: None, has_jobs: false });
        if !matches!(way, Way::Key(_)) {
            self.clear_prompt();
        }
    }

    pub(crate) fn advance_submission(&mut self) {
        self.look_for_clear_prompt();
        self.step_submission(Input::Tick);
    }

    pub(crate) fn step_submission(&mut self, input: Input) {
        let Some(submission) = &mut self.submission else { return };
        let step = submission.machine.step(input, Instant::now(), || offer::withdraw(&self.dir));
        let deadline = submission.machine.deadline;
        match step {
            Step::Wait => {}
            Step::TypeReader => self.type_reader(),
            Step::SendScript => self.send_script(),
            Step::ResumeOutput => self.pane.tty.resume_output(),
            Step::PressCtrlC => self.pane.type_bytes(b"\x03"),
            Step::Done(outcome) => return self.conclude_submission(outcome, input),
        }
        self.wake_at(deadline);
    }

    /// Tells the caller's submission that the caller no longer waits, and says whether it has one.
    pub(crate) fn depart_from_submission(&mut self, peer: PeerId, how: Departure) -> bool {
        let is_theirs = self.submission.as_ref().is_some_and(|it| it.queued.peer == peer);
        if is_theirs {
            self.step_submission(Input::Departed(how));
        }
        is_theirs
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
}

fn answer_without_shell(task: &Task, way: Way) -> Option<Event> {
    match (task, way) {
        (Task::Run(_), _) | (_, Way::TypeHooksFirst(_)) => None,
        (Task::AwaitReady, _) => Some(Event::Ok),
        (Task::Evaluate(_), Way::Key(Dialect::Bash | Dialect::Zsh)) => None,
        (Task::Evaluate(_), _) => Some(Event::Refused(
            "it runs neither zsh nor bash 4.4 or newer; use another window".to_owned(),
        )),
    }
}
