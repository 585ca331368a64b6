//! The journal's records of the commands that tools run here. The recorder writes them, since it
//! sees a command's end even when its caller has left.

use crate::Recorder;
use crate::echoes::Echoes;
use base::log::OrLog;
use config::paths::UserState;
use journal::{End, Entry, Journal, KEPT_OUTPUT, Start, Via};
use std::path::{Path, PathBuf};
use std::time::Instant;
use windows::protocol::{Job, Party, RunId};
use windows::store;

#[derive(Default)]
pub struct Records {
    open: Vec<(RunId, Entry)>,
    /// The log up to here may hold the echo of typed keys, which no record may.
    typed_until: u64,
    /// Keys were read on the line that the log ends with, so the rest of it is left out too.
    is_on_typed_line: bool,
    saw_unread_line: bool,
    /// Where the log ended when a prompt was last seen there.
    asked_at: Option<u64>,
    echoes: Echoes,
}

impl Recorder {
    pub(crate) fn open_record(&mut self, run: RunId, job: &Job, party: &Party) {
        let state = job.user_state.as_ref().and_then(|root| UserState::around(Path::new(root)));
        let journal = state.and_then(|state| Journal::of(&state).or_log("open the journal"));
        let Some(journal) = journal.filter(Journal::is_enabled) else { return };
        let cwd = job.directory.as_ref().map(PathBuf::from);
        let cwd = cwd.or_else(|| base::process::directory(self.shell.pid())).unwrap_or_default();
        let window = store::load(self.dir.clone()).map(|entry| entry.record.name);
        let entry = journal.start(Start {
            command: job.text(),
            cwd: &cwd,
            project: Path::new(&party.project),
            session_id: party.session_id.as_deref(),
            via: Via::Window,
            window: window.as_deref(),
        });
        if self.records.open.is_empty() {
            self.records.echoes = Echoes::default();
        }
        self.records.open.push((run, entry));
        (self.records.is_on_typed_line, self.records.asked_at) = (false, None);
        self.pane.tty.was_read();
    }

    /// Call it whenever the pane has printed something, and now and then.
    pub(crate) fn look_for_writes(&mut self) {
        if !self.records.open.is_empty() && self.pane.tty.was_written() {
            self.records.echoes.on_write(Instant::now());
        }
    }

    /// Our bell is no write of the program's, or keys typed beside it would be kept as output.
    pub(crate) fn ring(&mut self) {
        self.look_for_writes();
        self.pane.tty.ring();
        self.pane.tty.was_written();
    }

    /// Call it before `output` is logged. Keys typed in tmux do not pass the recorder, so the
    /// terminal is asked whether any have come.
    pub(crate) fn look_for_echo(&mut self, output: &[u8]) {
        if self.records.open.is_empty() || self.runs.innermost().is_none_or(|run| run.cut.is_some())
        {
            return;
        }
        let (records, end) = (&mut self.records, self.pane.log.end());
        records.echoes.on_output(end, output, Instant::now());
        if self.attention.suspects_prompt() {
            records.asked_at = Some(end);
        }
        let (was_read, is_unread) = (self.pane.tty.was_read(), self.pane.tty.has_unread_line());
        // A line that was seen unread has been left out already.
        let was_seen = std::mem::replace(&mut records.saw_unread_line, is_unread);
        if is_unread || (was_read && !was_seen) {
            let line_has_ended = |asked: u64| {
                end - asked < KEPT_OUTPUT as u64 && self.pane.log.read(asked, end).ends_with(b"\n")
            };
            records.is_on_typed_line = !records.asked_at.take().is_some_and(line_has_ended);
            records.typed_until = end;
        }
        if records.is_on_typed_line {
            let line_end = memchr::memchr(b'\n', output).map(|newline| newline + 1);
            records.typed_until = end + line_end.unwrap_or(output.len()) as u64;
            records.is_on_typed_line = line_end.is_none();
        }
    }

    /// Ends the records of runs that have ended. Call it before their callers are told.
    pub(crate) fn close_records(&mut self) {
        for (id, entry) in self.records.open.extract_if(.., |(id, _)| !self.runs.is_open(*id)) {
            let (run, command) = (self.runs.get(id), self.history.get(id));
            let end = run.and_then(|run| run.cut).unwrap_or_default();
            let start = run.map_or(end, |run| run.start.offset).max(self.records.typed_until);
            // Escape sequences take room that the journal's text does not.
            let start = start.max(end.saturating_sub(KEPT_OUTPUT as u64 * 8)).min(end);
            let parts = self.records.echoes.around(start..end).into_iter();
            let parts = Vec::from_iter(parts.map(|part| self.pane.log.read(part.start, part.end)));
            entry.finish(End {
                exit_code: command.and_then(|command| command.exit_code),
                stopped_by: command.and_then(|command| command.stopped_by),
                output: &parts.concat(),
            });
        }
    }
}
