//! A command as readers see it: its start, with all that was added later.

use crate::Id;
use crate::line::{Event, Started};
use base::Exit;
use base::process::Process;
use claude::Caller;
use serde::{Deserialize, Serialize, Serializer};
use std::time::SystemTime;

const FORMAT_VERSION: u8 = 1;

/// It serializes as a line of `ct-log --json`.
#[derive(Clone, Debug, Serialize)]
pub struct Record {
    pub id: Id,
    pub(crate) v: u8,
    pub command: String,
    pub cwd: String,
    pub project: String,
    pub session_id: Option<String>,
    pub via: Via,
    pub window: Option<String>,
    #[serde(serialize_with = "as_timestamp")]
    pub started: SystemTime,
    pub duration_ms: Option<u64>,
    /// None only while it runs. It is 125 if the code will never be known.
    pub exit_code: Option<u8>,
    pub stopped_by: Option<Caller>,
    #[serde(skip)]
    pub state: State,
    /// The end of the output, once the command has ended.
    #[serde(skip)]
    pub output: String,
    /// The process that owes the end.
    #[serde(skip)]
    pub(crate) writer: Process,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Via {
    Plain,
    Window,
    Handoff,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum State {
    Running,
    Ended,
    /// Nobody saw how it ended.
    Lost,
}

impl Record {
    pub(crate) fn new(id: Id, start: Started) -> Record {
        Record {
            id,
            v: FORMAT_VERSION,
            command: start.command,
            cwd: start.cwd,
            project: start.project,
            session_id: start.session_id,
            via: start.via,
            window: start.window,
            started: id.time(),
            duration_ms: None,
            exit_code: None,
            stopped_by: None,
            state: State::Running,
            output: String::new(),
            writer: start.writer,
        }
    }

    /// Adds later lines, oldest first. The first end wins. None if the record is discarded.
    pub(crate) fn after(mut self, events: impl IntoIterator<Item = Event>) -> Option<Record> {
        for event in events {
            match event {
                _ if self.state != State::Running => break,
                Event::Started(_) => {}
                Event::LeftTo(writer) => self.writer = writer,
                Event::Discarded => return None,
                Event::Ended(end) => {
                    let interrupted = end.stopped_by.map(|_| Exit::Interrupted as u8);
                    match end.exit_code.or(interrupted) {
                        Some(code) => (self.state, self.exit_code) = (State::Ended, Some(code)),
                        None => self.lose(),
                    }
                    self.duration_ms = Some(end.duration_ms);
                    (self.stopped_by, self.output) = (end.stopped_by, end.output);
                }
            }
        }
        Some(self)
    }

    /// Whether its writer is gone with no end read so far. The end may have come since that read.
    pub(crate) fn is_abandoned(&self) -> bool {
        self.state == State::Running && !self.writer.is_alive()
    }

    pub(crate) fn lose(&mut self) {
        (self.state, self.exit_code) = (State::Lost, Some(Exit::Lost as u8));
    }

    pub fn has_failed(&self) -> bool {
        self.exit_code.is_some_and(|code| code != 0)
    }
}

fn as_timestamp<S: Serializer>(time: &SystemTime, to: S) -> Result<S::Ok, S::Error> {
    to.collect_str(&humantime::format_rfc3339_millis(*time))
}
