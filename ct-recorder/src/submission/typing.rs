//! The steps of a submission to a shell without our hooks.

use super::Input;
use crate::scripts::typed::{self, Script};
use crate::shell::{SETTLED, Way};
use crate::{Recorder, environment, scripts};
use std::time::{Duration, Instant};
use windows::protocol::RunId;
use windows::shell::Dialect;
use windows::store;

/// fish does not react to Ctrl-C on an empty line, so it is given only this long to.
const CLEARED_WITHIN: Duration = Duration::from_millis(200);

impl Recorder {
    pub(super) fn clear_prompt(&mut self) {
        if self.shell.untouched_until.is_some_and(|until| self.pane.last_output <= until) {
            return self.step_submission(Input::PromptClear);
        }
        // No other key clears the line in every keymap, and at a continuation prompt.
        self.pane.type_bytes(b"\x03");
        self.wake_at(Instant::now() + SETTLED);
    }

    pub(super) fn look_for_clear_prompt(&mut self) {
        let Some(submission) = self.submission.as_ref().filter(|it| it.machine.is_clearing())
        else {
            return;
        };
        let reacted = self.pane.log.end() > submission.from.offset
            || submission.since.elapsed() > CLEARED_WITHIN;
        if reacted && self.pane.quiet_for() >= SETTLED && !self.pane.cursor_line().is_empty() {
            return self.step_submission(Input::PromptClear);
        }
        self.wake_at(Instant::now() + SETTLED);
    }

    pub(super) fn type_reader(&mut self) {
        let Some(mut submission) = self.submission.take() else { return };
        let (nonce, run) = (store::nonce_of(&self.dir), submission.machine.run);
        submission.script = match (submission.machine.way, submission.queued.job()) {
            (Way::TypeHooksFirst(dialect), _) => {
                if let Err(error) = scripts::write(dialect, &self.dir, nonce) {
                    return self.refuse_for_lack_of_room(submission.queued.peer, &error);
                }
                (dialect != Dialect::Fish)
                    .then(|| Script::loading_hooks(nonce, run, &self.dir, dialect))
            }
            (_, job) => job.map(|job| {
                let note =
                    submission.relay.is_none().then(|| environment::code_noting_initial(&self.dir));
                let first = note.unwrap_or_default() + self.first_code(Dialect::Bash);
                Script::running(nonce, run, job, &first, &self.pane.cursor_line())
            }),
        };
        let line = submission.script.as_ref().map(Script::reader);
        let line = line.unwrap_or_else(|| typed::fish_loading_hooks(&self.dir));
        // Ctrl-U takes care of a key that the person pressed a moment ago.
        self.pane.type_bytes(format!("\x15{line}").as_bytes());
        (submission.since, submission.from) = (Instant::now(), self.pane.position());
        self.submission = Some(submission);
    }

    pub(crate) fn on_reader(&mut self, run: RunId) {
        if let Some((_, nothing)) = self.abandoned.take_if(|(abandoned, _)| *abandoned == run) {
            return self.pane.type_bytes(nothing.as_bytes());
        }
        // If ssh dropped as the line was typed, the local shell has read it.
        let was_relayed = self.submission.as_ref().is_some_and(|it| it.relay.is_some());
        let is_meant = !(was_relayed && self.shell.is_in_front(&self.pane));
        self.step_submission(Input::Reader { run, is_meant });
    }

    pub(super) fn send_script(&mut self) {
        let Some(submission) = &self.submission else { return };
        let rows = self.pane.rows_since(submission.from.offset);
        if let Some(script) = &submission.script {
            self.pane.type_bytes(script.payload(rows).as_bytes());
        }
    }
}
