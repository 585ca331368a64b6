//! The events. Their JSON form is a contract, documented in docs/events.md.

use claude::transcript::{Behavior, Ruler, Text, Tokens};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use std::io::{self, Write};

/// Raised when a field is removed or changes its meaning, not when something is added.
pub const VERSION: u32 = 1;

pub type Sink<'a> = &'a mut dyn FnMut(&Event) -> anyhow::Result<()>;

#[derive(Debug, Serialize)]
pub struct Event<'a> {
    #[serde(flatten)]
    pub kind: Kind<'a>,
    #[serde(flatten)]
    pub stamp: Stamp<'a>,
    v: u32,
}

/// Where an event comes from.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Stamp<'a> {
    pub session_id: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent_id: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uuid: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timestamp: Option<&'a str>,
}

#[derive(Debug, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Kind<'a> {
    Session(&'a About),
    Status {
        status: &'a str,
        waiting_for: Option<&'a str>,
    },
    Prompt {
        text: &'a Text<'a>,
        origin: Option<&'a str>,
        mid_turn: bool,
    },
    Queued {
        text: &'a Text<'a>,
    },
    Command {
        text: &'a Text<'a>,
    },
    Text {
        text: &'a Text<'a>,
        message_id: Option<&'a str>,
        /// The `message_id` of the deltas that it came in.
        #[serde(skip_serializing_if = "Option::is_none")]
        stream_id: Option<&'a str>,
    },
    TextDelta {
        text: &'a str,
        message_id: &'a str,
    },
    Thinking {
        text: &'a Text<'a>,
        message_id: Option<&'a str>,
    },
    ToolUse {
        tool_use_id: &'a str,
        name: &'a str,
        input: Option<&'a RawValue>,
    },
    ToolResult {
        tool_use_id: &'a str,
        text: &'a Text<'a>,
        is_error: bool,
        denied: bool,
    },
    PermissionRequest {
        request_id: &'a str,
        tool_use_id: Option<&'a str>,
        name: &'a str,
        input: &'a Value,
        answerable: bool,
        /// What allowing it always would change, in words.
        always: Vec<String>,
    },
    PermissionResolved {
        request_id: Option<&'a str>,
        tool_use_id: Option<&'a str>,
        behavior: Option<Behavior>,
        by: Ruler,
    },
    Usage {
        message_id: Option<&'a str>,
        model: Option<&'a str>,
        #[serde(flatten)]
        tokens: Tokens,
    },
    TurnEnd {
        reason: Ending,
        duration_ms: Option<u64>,
        pending_agents: u64,
    },
    Error {
        text: &'a Text<'a>,
        status: Option<u64>,
    },
    Compact {
        trigger: Option<&'a str>,
        text: &'a Text<'a>,
    },
    Notice {
        text: &'a Text<'a>,
        level: Option<&'a str>,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct About {
    pub cwd: Option<String>,
    pub path: Option<String>,
    pub name: Option<String>,
    pub mode: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Ending {
    Done,
    Interrupted,
    Error,
}

impl<'a> Stamp<'a> {
    pub fn on(self, kind: Kind<'a>) -> Event<'a> {
        Event { kind, stamp: self, v: VERSION }
    }
}

impl Event<'_> {
    /// Writes one JSON line.
    pub fn write_to(&self, out: &mut impl Write) -> io::Result<()> {
        serde_json::to_writer(&mut *out, self)?;
        out.write_all(b"\n")
    }
}

/// The time, as transcripts write it.
pub fn now() -> String {
    humantime::format_rfc3339_millis(std::time::SystemTime::now()).to_string()
}
