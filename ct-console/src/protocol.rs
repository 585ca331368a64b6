//! The JSON on a page's socket. `page/types.ts` describes what the views send back.
//!
//! A request names things by id. No field is ever used as a path, or given to a shell.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;

/// A socket's first message: a paired device's secret, or a pairing code.
#[derive(Deserialize)]
pub struct Greeting {
    pub secret: Option<String>,
    pub code: Option<String>,
    #[serde(default)]
    pub name: String,
}

/// The answer to a greeting. All but a welcome close the socket.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Admission<'a> {
    Welcome { device: &'a str, secret: Option<String>, build: &'a str },
    Unpaired(String),
    Busy(String),
}

impl Admission<'_> {
    pub fn encode(&self) -> String {
        json!(self).to_string()
    }
}

#[derive(Deserialize)]
pub struct Envelope<'a> {
    /// Every [`reply`] to the request carries it.
    pub id: u64,
    #[serde(borrow)]
    pub request: &'a RawValue,
}

/// `{"id": …, "ok": …}` or `{"id": …, "error": "cause; next step"}`.
pub fn reply<T: Serialize>(id: u64, result: Result<T>) -> String {
    match result.and_then(|value| Ok(serde_json::to_string(&value)?)) {
        Ok(value) => format!(r#"{{"id":{id},"ok":{value}}}"#),
        Err(error) => json!({"id": id, "error": format!("{error:#}")}).to_string(),
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    /// Replied to now, and again at each change.
    Watch(Topic),
    Unwatch(u64),
    /// Into the terminal that `watch` shows. Replied to only if it is refused.
    Type {
        watch: u64,
        keys: Keys,
    },
    Get(Query),
    /// Done once for each `key`.
    Act {
        key: String,
        action: Action,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    Inbox,
    RunningSessions,
    Sessions(SessionFilter),
    Conversation(SessionId),
    Mode(SessionId),
    /// The id of the session that a start leads to.
    Launch(String),
    /// A session's commands that are running, with their output so far.
    Running(SessionId),
    Terminals,
    Terminal(TerminalId),
    History(HistoryFilter),
    Devices,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Query {
    Ping,
    /// A page of a conversation, or of the subagent that a call started.
    Rows {
        session: SessionId,
        subagent: Option<SubagentCall>,
        before: Option<u64>,
    },
    /// A tool call and its result, not cut short.
    Call {
        session: SessionId,
        subagent: Option<SubagentCall>,
        call: String,
    },
    Commands(SessionId),
    /// A record of the journal.
    Output(String),
    /// The folders in one that was listed before, or else the recent projects.
    Folders(Option<String>),
    PairingLink,
    /// One piece of an image. The first has no `image`.
    Upload {
        image: Option<String>,
        base64: String,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Answer { item: String, answer: Answer },
    Prompt { session: SessionId, text: String, images: Vec<String> },
    Interrupt(SessionId),
    Mode { session: SessionId, mode: String },
    Model { session: SessionId, model: String },
    Resume(SessionId),
    Start { folder: String },
    Revoke(String),
}

/// The reply to an action.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Done {
    /// Names what a start has launched.
    pub launch: Option<String>,
    pub note: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Allow,
    AllowAlways,
    /// Allow a `ct-send`, and all others to its window while this run lasts.
    AllowKeys(KeysOffer),
    Deny(Option<String>),
    Choices(Vec<String>),
    Approve,
    Decline,
    Dismiss,
}

#[derive(Serialize, Deserialize)]
pub struct KeysOffer {
    pub window: String,
    pub run: windows::protocol::RunId,
    pub program: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Keys {
    Typed(String),
    Pasted(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TerminalId {
    /// By its own id. tmux gives a pane's id out again after a restart.
    Window(String),
    /// By its item in the inbox.
    Handoff(String),
    /// Claude Code's own pane.
    Claude(SessionId),
    /// The same, before there is a session.
    Launch(String),
}

#[derive(Deserialize)]
pub struct SubagentCall {
    pub call: String,
    pub description: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SessionFilter {
    pub search: String,
    /// A project's id, to list all of its sessions.
    pub project: Option<String>,
    /// How many times the person has asked for more.
    pub more: u8,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct HistoryFilter {
    pub search: String,
    pub failed: bool,
    pub session: Option<SessionId>,
    pub within_hours: Option<u16>,
    pub more: u8,
}

/// It becomes part of a file's name, so it cannot be made from anything but an id.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct SessionId(String);

impl TryFrom<String> for SessionId {
    type Error = &'static str;

    fn try_from(id: String) -> Result<SessionId, Self::Error> {
        let is_plain =
            id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
        let is_id = is_plain && (1..=128).contains(&id.len()) && !id.starts_with(['.', '-']);
        if is_id { Ok(SessionId(id)) } else { Err("that is no session id") }
    }
}

impl SessionId {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}
