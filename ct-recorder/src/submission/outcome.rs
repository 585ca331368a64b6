//! How a submission ends: the command starts, is tried again, is refused, or is lost.

use super::Submission;
use super::machine::{Departure, Input, Outcome, Refusal};
use crate::Recorder;
use crate::peer::{PeerId, Watch};
use crate::runs::Run;
use crate::scan::Decline;
use crate::scripts::offer;
use crate::shell::Way;
use std::fmt::Display;
use std::time::Instant;
use windows::protocol::{Ending, Event, Job, Notices, RunId};
use windows::shell::ShellExec;

impl Recorder {
    pub(crate) fn on_started(&mut self, run: RunId, has_jobs: bool) {
        let position = self.pane.position();
        if let Some(submission) = self.submission.as_mut().filter(|it| it.machine.run == run) {
            (submission.from, submission.has_jobs) = (position, has_jobs);
        }
        self.step_submission(Input::Started(run));
    }

    pub(crate) fn on_declined(&mut self, run: RunId, why: Decline) {
        if let (Decline::Moving, Some(submission)) = (why, &self.submission) {
            self.shell.moving = matches!(submission.machine.way, Way::Key(_));
            self.shell.expect_prompt();
        }
        self.step_submission(Input::Declined(run, why));
    }

    /// `cause` is the input that led to the outcome.
    pub(super) fn conclude_submission(&mut self, outcome: Outcome, cause: Input) {
        let Some(mut submission) = self.submission.take() else { return };
        let peer = submission.queued.peer;
        offer::withdraw(&self.dir);
        if let Some(script) = submission.script.take().filter(|_| submission.machine.is_probing()) {
            match cause {
                Input::Reader { .. } => self.pane.type_bytes(script.nothing().as_bytes()),
                _ => self.abandoned = Some((submission.machine.run, script.nothing())),
            }
        }
        if !matches!(outcome, Outcome::Started { .. }) {
            self.pane.tty.restore_width();
            self.wake_at(Instant::now());
        }
        let event = match outcome {
            Outcome::Started { interrupt } => return self.begin_run(submission, interrupt),
            Outcome::Evaluated => Event::Ok,
            Outcome::Retry => return self.queue.put_back(submission.queued),
            Outcome::Moved if !submission.queued.has_moved => {
                return self.queue.put_back(submission.queued.moved());
            }
            Outcome::Moved => Event::Refused(describe(Refusal::Directory, &submission)),
            Outcome::Refused(refusal) => Event::Refused(describe(refusal, &submission)),
            Outcome::Lost => {
                let cause = if cause == Input::WindowClosing {
                    "the window closed as its shell took the command"
                } else {
                    // What is reported as lost must not start later.
                    self.pane.type_bytes(b"\x03");
                    "the shell took the command but never marked its start"
                };
                Event::Ended { ending: Ending::Lost(cause.to_owned()), duration_ms: 0 }
            }
        };
        self.tell(peer, &event);
    }

    pub(super) fn refuse_for_lack_of_room(&mut self, peer: PeerId, error: &dyn Display) {
        self.pane.tty.restore_width();
        let refusal = format!("cannot write in {}: {error}; make room there", self.dir.display());
        self.tell(peer, &Event::Refused(refusal));
    }

    fn begin_run(&mut self, submission: Submission, interrupt: bool) {
        let Submission { queued, machine, from: start, relay, has_jobs, .. } = submission;
        let Some(job) = queued.job() else { return };
        let mut run = Run::new(machine.run, start);
        run.label = Some(job.label(60).replace('\n', " "));
        run.notices = notices(job, has_jobs);
        run.relay = relay;
        // All that `exec $SHELL` prints is the new shell's greeting and prompt.
        run.cut = (job.command.shell_exec() == Some(ShellExec::Alone)).then_some(start.offset);
        self.runs.begin(run);
        self.sudo_may_remember = job.text().contains("sudo");
        self.shell.prompt_due = false;
        self.exit_code = None;
        let watch = Watch {
            run: Some(machine.run),
            is_caller: true,
            next: start.offset,
            ..Watch::default()
        };
        self.begin_watch(queued.peer, watch, start);
        self.last_submitted = Some((machine.run, job.text().to_owned()));
        self.open_record(machine.run, job, &queued.party);
        if interrupt {
            self.history.on_interrupt(queued.party.caller);
            self.pane.type_bytes(b"\x03");
        }
        if machine.departure == Some(Departure::OutOfTime) {
            self.leave(queued.peer, false);
        }
    }
}

fn describe(refusal: Refusal, submission: &Submission) -> String {
    match refusal {
        Refusal::NoAnswer => "what it shows did not answer as a shell's prompt does, and the person may be in a search or a menu there, or have pressed Ctrl-S; read it, or use another window".to_owned(),
        Refusal::Departed(how) => format!("{how} before its shell took the command; try again"),
        Refusal::PersonIsTyping => "the person is in the middle of a command there; try again, or use another window".to_owned(),
        Refusal::Directory => {
            let directory = submission.queued.job().and_then(|job| job.directory.as_deref());
            format!("its shell cannot enter {}; name a directory that it can", directory.unwrap_or_default())
        }
        Refusal::LoginLost => crate::remote::LOST.to_owned(),
    }
}

impl Display for Departure {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(match self {
            Departure::Interrupted => "the call was interrupted",
            Departure::OutOfTime => "time ran out",
            Departure::Gone => "the caller left",
        })
    }
}

fn notices(job: &Job, has_jobs: bool) -> Notices {
    let starts_job = job.command.may_start_job();
    Notices {
        started_after: starts_job.then_some(job.caller),
        finished: (has_jobs || starts_job) && !job.command.hints().lists_jobs,
    }
}
