//! Calls that wait for the shell: who goes next, who waits on, and who is refused.

use super::Recorder;
use super::peer::PeerId;
use super::shell::{Obstacle, SETTLED, Way};
use std::collections::VecDeque;
use std::time::{Duration, Instant};
use windows::protocol::{Event, Job};
use windows::{store, waiting};

/// A program that was just sent Ctrl-C, or a quick command of the person's, gets this long to end.
const GRACE: Duration = Duration::from_millis(300);
const LONGEST_PREPARATION: Duration = Duration::from_secs(30);
/// A terminal's modes change without an event, so a blocked call looks again, at first this often.
const RECHECK: Duration = Duration::from_millis(1);

pub struct Call {
    pub peer: PeerId,
    pub task: Task,
    /// The shell has been sent to the job's directory.
    pub moved: bool,
}

pub enum Task {
    AwaitReady,
    Evaluate(String),
    Run(Job),
}

impl Call {
    pub fn new(peer: PeerId, task: Task) -> Call {
        Call { peer, task, moved: false }
    }

    pub fn on_moved(&mut self) {
        self.moved = true;
        if let Task::Run(job) = &mut self.task {
            // From the new directory, a relative path would name another.
            job.directory.take_if(|directory| !directory.starts_with('/'));
        }
    }

    pub fn job(&self) -> Option<&Job> {
        match &self.task {
            Task::Run(job) => Some(job),
            _ => None,
        }
    }
}

#[derive(Default)]
pub struct Queue {
    pub calls: VecDeque<Call>,
    blocked: Option<(Obstacle, Instant)>,
}

impl Recorder {
    pub(crate) fn advance_queue(&mut self) {
        while self.handover.is_none() && !self.has_waiting_caller() {
            let Some(call) = self.queue.calls.front() else { break };
            let (force, patient) =
                call.job().map_or((false, false), |job| (job.force, job.patient));
            let outcome = match self.way_in(force) {
                Ok(way) => Ok(way),
                Err(obstacle) => match self.refusal(obstacle, force, patient) {
                    Some(refusal) => Err(refusal),
                    None => return,
                },
            };
            let Some(call) = self.queue.calls.pop_front() else { break };
            match outcome {
                Ok(way) => self.begin_handover(call, way),
                Err(refusal) => self.tell(call.peer, &Event::Refused(refusal)),
            }
        }
        self.queue.blocked = None;
    }

    /// Whether the `ct-run` that started the present command still waits for it.
    fn has_waiting_caller(&self) -> bool {
        let mut watches = self.peers.iter().filter_map(|peer| peer.watch.as_ref());
        watches.any(|watch| {
            watch.is_caller
                && watch.leave_at.is_none()
                && watch.run.is_some_and(|run| self.runs.is_open(run))
        })
    }

    pub(crate) fn way_in(&mut self, force: bool) -> Result<Way, Obstacle> {
        let mut way = self.shell.way_in(&self.pane);
        if way.is_err() && self.notice_new_shell() {
            way = self.shell.way_in(&self.pane);
        }
        if self.keyboard.is_in_flight(&self.pane) {
            return Err(Obstacle::Preparing);
        }
        if self.runs.outermost().is_some() && way != Err(Obstacle::Preparing) {
            way = Err(Obstacle::Program(
                self.pane.foreground().map(|front| front.name).unwrap_or_default(),
            ));
        }
        way.or_else(
            |obstacle| {
                if force && self.shows_shell_prompt() { Ok(Way::Type) } else { Err(obstacle) }
            },
        )
    }

    /// All that can be known of a shell behind ssh. What fails this gets no key at all.
    fn shows_shell_prompt(&self) -> bool {
        if self.pane.alternate
            || self.pane.quiet_for() < SETTLED
            || self.shell.is_in_front(&self.pane)
        {
            return false;
        }
        let line = self.pane.cursor_line();
        line.split_whitespace().any(waiting::is_shell_prompt) && !waiting::is_question(&line)
    }

    /// Why the first call cannot run, or none while that may yet change.
    fn refusal(&mut self, obstacle: Obstacle, force: bool, patient: bool) -> Option<String> {
        let now = Instant::now();
        let same = |(known, _): &(Obstacle, _)| {
            std::mem::discriminant(known) == std::mem::discriminant(&obstacle)
        };
        let since = self.queue.blocked.take().filter(same).map_or(now, |(_, since)| since);
        self.queue.blocked = Some((obstacle.clone(), since));
        let waited = now - since;
        let moved = self.queue.calls.front().is_some_and(|call| call.moved);
        let overdue = match obstacle {
            // A remote shell may still be logging in, and one that has moved runs its prompt hooks.
            Obstacle::Program(_) => waited > if force || moved { GRACE * 10 } else { GRACE },
            Obstacle::Preparing if patient => false,
            Obstacle::Preparing => waited > LONGEST_PREPARATION || self.is_asking(),
        };
        self.wake_at(now + (waited / 8).clamp(RECHECK, GRACE / 3));
        overdue.then(|| self.describe(&obstacle, force))
    }

    /// Whether the dotfiles have stopped at a question.
    fn is_asking(&self) -> bool {
        self.pane.quiet_for() > GRACE * 2
            && self
                .pane
                .prompt_since(0)
                .is_some_and(|prompt| !waiting::is_shell_prompt(&prompt.text))
    }

    fn describe(&self, obstacle: &Obstacle, force: bool) -> String {
        let Obstacle::Program(program) = obstacle else {
            let screen = self.pane.text_since(0);
            let mut last: Vec<_> = screen.trim_end().rsplit('\n').take(10).collect();
            last.reverse();
            let screen = plain::Masker::default().mask(&last.join("\n"));
            return format!(
                "its shell is not ready; attach and see to it, or try again. The screen shows:\n{screen}"
            );
        };
        let run = self.runs.innermost().map(|run| match &run.label {
            Some(label) => format!(" (run {}: {label})", run.id),
            None => format!(" (run {})", run.id),
        });
        let busy = format!("it is busy with {program}{}", run.unwrap_or_default());
        if force {
            return format!(
                "{busy} and shows no shell's prompt; read it, and force a command only at a prompt"
            );
        }
        let name =
            store::load(self.dir.clone()).map(|entry| base::quote::posix(&entry.record.name));
        let name = name.unwrap_or("NAME".to_owned());
        format!(
            "{busy}; wait with `ct-read {name} --wait`, type with `ct-send {name} KEYS`, or use another \
             window; at a remote shell's prompt, use `ct-run {name} -f -- CMD`"
        )
    }

    /// Drops a caller's call if it has not started, and says whether it had one.
    pub(crate) fn cancel(&mut self, peer: PeerId, why: &str) -> bool {
        if let Some(index) = self.queue.calls.iter().position(|call| call.peer == peer) {
            self.queue.calls.remove(index);
            let reason = match &self.queue.blocked {
                Some((obstacle, _)) => self.describe(obstacle, false),
                None => "it is busy with another call; try again, or use another window".to_owned(),
            };
            self.tell(peer, &Event::Refused(format!("{why}, and {reason}")));
            return true;
        }
        self.cancel_handover(peer, why)
    }

    pub(crate) fn refuse_all(&mut self, cause: &str) {
        let screen = self.pane.text_since(0);
        let last = plain::Masker::default()
            .mask(screen.trim_end().rsplit('\n').next().unwrap_or_default());
        for call in std::mem::take(&mut self.queue.calls) {
            self.tell(
                call.peer,
                &Event::Refused(format!(
                    "{cause}; call again to open it anew. Its last line: {last}"
                )),
            );
        }
    }
}
