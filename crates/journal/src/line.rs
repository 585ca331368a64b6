//! The lines that are stored. A reader skips any that it does not know.

use crate::{Id, Via};
use base::process::Process;
use claude::Caller;
use serde::{Deserialize, Serialize};

/// How every line begins. Within a JSON string its quotes would be escaped.
const OPENING: &[u8] = br#"{"id":""#;

#[derive(Serialize, Deserialize)]
pub struct Line {
    pub id: Id,
    pub event: Event,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Started(Started),
    /// Another process owes the end from now on.
    LeftTo(Process),
    Ended(Ended),
    /// The command never started.
    Discarded,
}

#[derive(Serialize, Deserialize)]
pub struct Started {
    pub command: String,
    pub cwd: String,
    pub project: String,
    pub session_id: Option<String>,
    pub via: Via,
    pub window: Option<String>,
    pub writer: Process,
}

#[derive(Serialize, Deserialize)]
pub struct Ended {
    pub duration_ms: u64,
    pub exit_code: Option<u8>,
    pub stopped_by: Option<Caller>,
    pub output: String,
}

impl Line {
    /// A write that a full disk cut short has no newline, so the next one lands on its end.
    pub fn parse(bytes: &[u8]) -> Option<Line> {
        let after_a_torn_line = || &bytes[memchr::memmem::rfind(bytes, OPENING).unwrap_or(0)..];
        serde_json::from_slice(bytes).or_else(|_| serde_json::from_slice(after_a_torn_line())).ok()
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = serde_json::to_vec(self).expect("a line is plain data");
        bytes.push(b'\n');
        bytes
    }
}
