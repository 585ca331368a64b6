//! How a handover ends: the command starts, is refused, or is lost.

use super::{Handover, REPRESS, Stage};
use crate::Recorder;
use crate::peer::{PeerId, Watch};
use crate::runs::{Position, Run};
use crate::scan::Decline;
use crate::scripts::offer;
use crate::shell::Way;
use std::time::Instant;
use windows::protocol::{Ending, Event, Job, Notices, RunId};

impl Recorder {
    /// Says whether the command will never run.
    pub(super) fn withdraw(&mut self, handover: &Handover) -> bool {
        match &handover.stage {
            Stage::Offered { .. } => offer::withdraw(&self.dir),
            Stage::Probing(script) => {
                self.abandoned = Some((handover.run, script.nothing()));
                true
            }
            Stage::Clearing { .. } => true,
            Stage::Taken => matches!(handover.way, Way::TypeHooksFirst(_)),
        }
    }

    pub(super) fn refuse(&mut self, handover: Handover, why: &str) {
        self.pane.tty.restore_width();
        self.tell(handover.call.peer, &Event::Refused(why.to_owned()));
    }

    pub(super) fn lose(&mut self, handover: Handover, cause: &str) {
        self.pane.tty.restore_width();
        let ending = Ending::Lost(cause.to_owned());
        self.tell(handover.call.peer, &Event::Ended { ending, duration_ms: 0 });
    }

    pub(crate) fn handover_of(&mut self, peer: PeerId) -> Option<&mut Handover> {
        self.handover.as_mut().filter(|handover| handover.call.peer == peer)
    }

    /// Says whether the caller's command was on its way and is now dropped.
    pub(crate) fn cancel_handover(&mut self, peer: PeerId, why: &str) -> bool {
        let Some(handover) = self.handover.take_if(|handover| handover.call.peer == peer) else {
            return false;
        };
        match self.withdraw(&handover) {
            true => self
                .refuse(handover, &format!("{why} before its shell took the command; try again")),
            false => self.handover = Some(handover),
        }
        self.handover.is_none()
    }

    pub(crate) fn abort_handover(&mut self, cause: &str) {
        match self.handover.take() {
            Some(handover) if self.withdraw(&handover) => {
                self.queue.calls.push_front(handover.call)
            }
            Some(handover) => self.lose(handover, cause),
            None => {}
        }
    }

    /// The typed hooks have loaded or were turned down; either way the call goes first again.
    pub(crate) fn on_hooks_settled(&mut self) {
        if let Some(handover) =
            self.handover.take_if(|handover| matches!(handover.way, Way::TypeHooksFirst(_)))
        {
            self.withdraw(&handover);
            self.queue.calls.push_front(handover.call);
        }
    }

    pub(crate) fn on_persons_command(&mut self) {
        if let Some(Handover { stage: Stage::Offered { again }, deadline, .. }) = &mut self.handover
        {
            (*again, *deadline) = (true, Instant::now() + REPRESS);
        }
    }

    pub(crate) fn on_evaluated(&mut self, run: RunId) {
        if let Some(handover) = self.handover.take_if(|handover| handover.run == run) {
            offer::withdraw(&self.dir);
            self.tell(handover.call.peer, &Event::Ok);
        }
    }

    pub(crate) fn on_declined(&mut self, run: RunId, why: Decline) {
        let Some(mut handover) = self.handover.take_if(|handover| handover.run == run) else {
            return;
        };
        offer::withdraw(&self.dir);
        if why == Decline::Moving {
            self.shell.moving = matches!(handover.way, Way::Key(_));
            self.shell.expect_prompt();
            if !(handover.interrupted || handover.left || handover.call.moved) {
                self.pane.tty.restore_width();
                handover.call.on_moved();
                return self.queue.calls.push_front(handover.call);
            }
        }
        let directory =
            handover.call.job().and_then(|job| job.directory.clone()).unwrap_or_default();
        let refusal = match why {
            Decline::Typing => {
                "the person is in the middle of a command there; try again, or use another window"
                    .to_owned()
            }
            Decline::Moving if !handover.call.moved => {
                "the call ended before its shell took the command; try again".to_owned()
            }
            Decline::Directory | Decline::Moving => {
                format!("its shell cannot enter {directory}; name a directory that it can")
            }
        };
        self.refuse(handover, &refusal);
    }

    /// The shell rejected the line, or Ctrl-C came first. What it printed is the run's output.
    pub(crate) fn on_ended_unstarted(&mut self, run: RunId) {
        if let Some(from) = self.handover.as_ref().map(|handover| handover.from) {
            self.on_started(run, false, from);
        }
    }

    pub(crate) fn on_started(&mut self, id: RunId, has_jobs: bool, start: Position) {
        let Some(handover) = self.handover.take_if(|handover| handover.run == id) else { return };
        let Some(job) = handover.call.job() else { return };
        let mut run = Run::new(id, start);
        run.label = Some(job.label(60).replace('\n', " "));
        run.notices = notices(job, has_jobs);
        run.cut = (job.command.shell_exec() == Some(windows::shell::ShellExec::Alone))
            .then_some(start.offset);
        self.sudo_may_remember = job.text().contains("sudo");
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
        finished: (has_jobs || starts_job) && !job.command.hints().lists_jobs,
    }
}
