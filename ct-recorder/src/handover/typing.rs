//! The steps of a handover to a shell without our hooks.

use super::{Handover, REACTION, Stage};
use crate::Recorder;
use crate::scripts::typed::{self, Script};
use crate::shell::Way;
use std::time::Instant;
use windows::protocol::RunId;
use windows::shell::Dialect;
use windows::store;

impl Recorder {
    pub(super) fn is_prompt_untouched(&self) -> bool {
        self.shell.untouched_until.is_some_and(|until| self.pane.last_output <= until)
    }

    pub(super) fn type_reader(&mut self, mut handover: Handover) {
        let nonce = store::nonce_of(&self.dir);
        let script = match (handover.way, handover.call.job()) {
            (Way::TypeHooksFirst(dialect), _) => {
                if let Err(error) = crate::scripts::write(dialect, &self.dir, nonce) {
                    return self.refuse(
                        handover,
                        &format!("cannot write in {}: {error}", self.dir.display()),
                    );
                }
                (dialect != Dialect::Fish)
                    .then(|| Script::loading_hooks(nonce, handover.run, &self.dir, dialect))
            }
            (_, job) => job.map(|job| {
                let is_local = self.shell.is_in_front(&self.pane);
                let note = is_local.then(|| crate::environment::code_noting_initial(&self.dir));
                Script::running(
                    nonce,
                    handover.run,
                    job,
                    &(note.unwrap_or_default() + self.first_code(Dialect::Bash)),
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

    pub(crate) fn feed_reader(&mut self, run: RunId) {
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
}
