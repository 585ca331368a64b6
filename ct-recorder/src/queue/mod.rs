//! Requests that wait for the shell. `machine` decides on them; this file looks at the window for
//! it, and words the refusals.

mod machine;

pub use machine::{Queue, Queued, Task};

use crate::Recorder;
use crate::peer::PeerId;
use crate::shell::{Obstacle, SETTLED, Way};
use crate::submission::Departure;
use machine::{GRACE, Turn};
use std::time::Instant;
use windows::protocol::Event;
use windows::{store, waiting};

impl Recorder {
    pub(crate) fn queue_task(&mut self, peer: PeerId, task: Task) {
        self.queue.push(Queued { peer, party: self.party_of(peer), task, has_moved: false });
    }

    pub(crate) fn advance_queue(&mut self) {
        while self.submission.is_none() && !self.has_waiting_caller() {
            let Some(first) = self.queue.first() else { break };
            let (force, is_job) = (first.is_forced(), first.job().is_some());
            if is_job && !force {
                self.forget_lost_login();
            }
            let way = match self.way_in(force) {
                Ok(_) if force && self.is_login_lost() => Err(Obstacle::LoginLost),
                Err(Obstacle::Preparing) if self.is_asking() => Err(Obstacle::Question),
                way => way,
            };
            match self.queue.turn(way, Instant::now()) {
                Some(Turn::Go(queued, way)) => self.submit(queued, way),
                Some(Turn::Refuse(queued, obstacle)) => {
                    self.tell(queued.peer, &Event::Refused(self.describe(&obstacle, force)))
                }
                Some(Turn::LookAgainAt(moment)) => return self.wake_at(moment),
                None => break,
            }
        }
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
        match way {
            Err(Obstacle::Program(_) | Obstacle::Preparing)
                if force && self.shows_other_shell() =>
            {
                Ok(Way::Type)
            }
            way => way,
        }
    }

    /// All that can be known of a shell behind ssh. What fails this gets no key at all.
    pub(crate) fn shows_other_shell(&self) -> bool {
        if self.pane.alternate
            || self.pane.quiet_for() < SETTLED
            || self.shell.is_in_front(&self.pane)
        {
            return false;
        }
        let line = self.pane.cursor_line();
        line.split_whitespace().any(waiting::is_shell_prompt) && !waiting::is_question(&line)
    }

    /// Whether the dotfiles or a hook have stopped at a question.
    fn is_asking(&self) -> bool {
        self.pane.quiet_for() > GRACE * 2
            && self
                .pane
                .prompt_since(0)
                .is_some_and(|prompt| !waiting::is_shell_prompt(&prompt.text))
    }

    fn describe(&self, obstacle: &Obstacle, force: bool) -> String {
        let in_use = |program| {
            format!(
                "the person is using this window ({program}); use another window, or try again later"
            )
        };
        match obstacle {
            Obstacle::Preparing | Obstacle::Question => format!(
                "its shell is not ready; attach and see to it, or try again. The screen shows:\n{}",
                self.last_lines(10)
            ),
            Obstacle::LoginLost => crate::remote::LOST.to_owned(),
            Obstacle::Widget(program) => in_use(program),
            Obstacle::Program(program)
                if self.is_used_by_person() && !force && !self.shows_other_shell() =>
            {
                in_use(program)
            }
            Obstacle::Program(program) => self.describe_busy(program, force),
        }
    }

    fn describe_busy(&self, program: &str, force: bool) -> String {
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

    fn last_lines(&self, count: usize) -> String {
        let screen = self.pane.text_since(0);
        plain::Masker::default().mask(base::text::last_lines(screen.trim_end(), count))
    }

    /// A caller no longer waits. Says whether its request had yet to start; it is then answered here.
    pub(crate) fn cancel(&mut self, peer: PeerId, how: Departure) -> bool {
        let Some(obstacle) = self.queue.remove(peer) else {
            return self.depart_from_submission(peer, how);
        };
        let reason = match obstacle {
            Some(obstacle) => self.describe(&obstacle, false),
            None => "it is busy with another call; try again, or use another window".to_owned(),
        };
        self.tell(peer, &Event::Refused(format!("{how}, and {reason}")));
        true
    }

    pub(crate) fn refuse_all(&mut self, cause: &str) {
        let last = self.last_lines(1);
        for queued in self.queue.take_all() {
            let refusal = format!("{cause}; call again to open it anew. Its last line: {last}");
            self.tell(queued.peer, &Event::Refused(refusal));
        }
    }
}
