//! Adds a command's start and end. Nothing here fails, waits or syncs the disk.

use crate::files::Folder;
use crate::line::{Ended, Event, Line, Started};
use crate::output::{kept_command, kept_output};
use crate::{Id, Journal, Via};
use base::log::OrLog;
use base::process::Process;
use claude::Caller;
use config::paths::UserState;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::path::Path;
use std::time::SystemTime;

#[derive(Clone, Copy, Debug)]
pub struct Start<'a> {
    pub command: &'a str,
    pub cwd: &'a Path,
    /// The project's root.
    pub project: &'a Path,
    pub session_id: Option<&'a str>,
    pub via: Via,
    pub window: Option<&'a str>,
}

#[derive(Clone, Copy, Debug)]
pub struct End<'a> {
    /// None if it is not known.
    pub exit_code: Option<u8>,
    pub stopped_by: Option<Caller>,
    /// Bytes from a terminal or a pipe, of any length. Leave out the echo of what the person typed.
    pub output: &'a [u8],
}

/// A record that has no end yet. It reads as running while this process lives. The default one
/// stands for no record, and does nothing.
#[derive(Debug, Default)]
pub struct Entry(Option<Open>);

#[derive(Debug)]
struct Open {
    journal: Journal,
    folder: Folder,
    id: Id,
}

/// Lets another process end a record, whatever its environment.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ticket {
    folder: OsString,
    id: Id,
}

/// Records a start in the user's journal.
pub fn start(start: Start) -> Entry {
    Journal::from_env().map_or_else(|_| Entry::default(), |journal| journal.start(start))
}

impl Journal {
    pub fn start(&self, start: Start) -> Entry {
        self.start_at(start, SystemTime::now())
    }

    /// For a command that began a while ago.
    pub fn start_at(&self, start: Start, time: SystemTime) -> Entry {
        if !self.is_enabled() {
            return Entry::default();
        }
        let open =
            Open { journal: self.clone(), folder: self.folder(start.project), id: Id::at(time) };
        let written = open.add(Event::Started(Started {
            command: kept_command(start.command),
            cwd: start.cwd.to_string_lossy().into_owned(),
            project: start.project.to_string_lossy().into_owned(),
            session_id: start.session_id.map(str::to_owned),
            via: start.via,
            window: start.window.map(str::to_owned),
            writer: Process::current(),
        }));
        Entry(written.then_some(open))
    }
}

impl Entry {
    pub fn id(&self) -> Option<Id> {
        self.0.as_ref().map(|open| open.id)
    }

    pub fn ticket(&self) -> Option<Ticket> {
        self.0.as_ref().map(|open| Ticket { folder: open.folder.0.clone().into(), id: open.id })
    }

    /// If several processes end a record, the first one counts.
    pub fn finish(self, End { exit_code, stopped_by, output }: End) {
        self.add(|id| {
            let duration_ms = id.time().elapsed().unwrap_or_default().as_millis() as u64;
            Event::Ended(Ended { duration_ms, exit_code, stopped_by, output: kept_output(output) })
        });
    }

    /// From now on the record reads as running while the process `pid` lives.
    pub fn leave_to(&self, pid: u32) {
        self.add(|_| Event::LeftTo(Process::with_pid(pid)));
    }

    /// Withdraws the record of a command that never started.
    pub fn discard(self) {
        self.add(|_| Event::Discarded);
    }

    fn add(&self, event: impl FnOnce(Id) -> Event) {
        if let Some(open) = &self.0 {
            open.add(event(open.id));
        }
    }
}

impl Open {
    fn add(&self, event: Event) -> bool {
        let line = Line { id: self.id, event }.to_bytes();
        self.journal.append(&self.folder, &line).or_log("write to the journal").is_some()
    }
}

impl Ticket {
    pub fn resume(&self) -> Entry {
        let folder = Folder(self.folder.clone().into());
        // If the journal has been removed since, an end alone must not bring it back.
        let state = UserState::around(&folder.0).filter(|_| folder.0.exists());
        let journal = state.and_then(|state| Journal::of(&state).ok()).filter(Journal::is_enabled);
        Entry(journal.map(|journal| Open { journal, folder, id: self.id }))
    }
}
