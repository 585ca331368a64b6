//! One permission request, as it is kept on file and shown to the person.

use super::calls::Calls;
use crate::stream::{Event, Kind, Stamp};
use anyhow::Result;
use base::process::Process;
use claude::permission_request::{Decision, Question, Suggestion, plan, questions};
use claude::sessions::{Session, Status};
use claude::transcript::Behavior;
use follow::{Position, Start};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::path::PathBuf;

/// Of the socket that takes verdicts.
pub(super) const VERSION: ipc::Version = 2;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    pub id: String,
    pub session_id: String,
    pub agent_id: Option<String>,
    pub tool_use_id: Option<String>,
    pub name: String,
    pub input: Value,
    /// What "always allow" would change.
    #[serde(default)]
    pub suggestions: Vec<Suggestion>,
    pub raised: String,
    pub state: State,
    pub route: Route,
    /// True for its first moments: the transcript has yet to show the call, and so its id.
    #[serde(default)]
    pub awaits_row: bool,
    /// A hook of the first release has none, and is left to its terminal.
    pub(super) version: Option<ipc::Version>,
    pub(super) session: Process,
    /// The process that waits for a verdict.
    pub(super) server: Process,
    /// The transcript that will show the call's outcome, and a place before that.
    pub(super) transcript: PathBuf,
    pub(super) from: Vec<Position>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum State {
    Waiting,
    /// The hook has left it to the terminal.
    Lapsed,
    Answered(Behavior),
    /// Answered by someone else.
    Closed,
}

/// Who takes a verdict to the session.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Route {
    Hook,
    /// It carries only allow or deny.
    Channel,
    /// The mod's bridge, for a subagent.
    Mod,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RequestKind {
    Permission,
    Question,
    Plan,
}

impl Request {
    pub fn is_answerable(&self) -> bool {
        self.state == State::Waiting && self.version.is_some() && self.server.is_alive()
    }

    /// Whether the session still waits for an answer, from us or from its terminal.
    pub fn is_open(&self, session: &Session) -> bool {
        self.is_answerable() || session.status == Status::Waiting && self.is_left_to_terminal()
    }

    pub(super) fn is_left_to_terminal(&self) -> bool {
        let undecided = |call: &str| Some(self.calls().ok()?.outcome(call).ok()?.is_none());
        matches!(self.state, State::Waiting | State::Lapsed)
            && self.tool_use_id.as_deref().and_then(undecided) == Some(true)
    }

    pub(super) fn calls(&self) -> Result<Calls> {
        Calls::open(&self.transcript, Start::After(&self.from))
    }

    pub fn kind(&self) -> RequestKind {
        match plan(&self.name, &self.input) {
            Some(_) => RequestKind::Plan,
            None if self.questions().is_empty() => RequestKind::Permission,
            None => RequestKind::Question,
        }
    }

    pub fn questions(&self) -> Vec<Question> {
        questions(&self.name, &self.input)
    }

    pub fn can_allow_always(&self) -> bool {
        !self.suggestions.is_empty() && self.kind() == RequestKind::Permission
    }

    /// All that the person would allow or answer. It may hold control characters.
    pub fn text(&self) -> String {
        let listed = |question: &Question| {
            let choices = question.options.iter().zip(1..).map(|(choice, number)| {
                format!("\n  {number}. {}  {}", choice.label, choice.description)
            });
            question.question.clone() + &choices.collect::<String>()
        };
        match self.kind() {
            RequestKind::Question => Vec::from_iter(self.questions().iter().map(listed)).join("\n"),
            RequestKind::Permission | RequestKind::Plan => fields(&self.input),
        }
    }

    /// The command, path, question or plan's first line. It may hold control characters.
    pub fn summary(&self) -> String {
        let question = self.questions().into_iter().next().map(|asked| asked.question);
        let title = plan(&self.name, &self.input).and_then(|plan| plan.trim().lines().next());
        let subject = ["command", "file_path", "notebook_path", "url", "query", "path"]
            .into_iter()
            .find_map(|field| self.input[field].as_str());
        question.or(title.or(subject).map(str::to_owned)).unwrap_or_else(|| self.name.clone())
    }

    /// What the PermissionRequest hook prints to give this decision.
    pub fn hook_output(&self, decision: &Decision) -> Value {
        decision.output_with(&self.name, &self.input, &self.suggestions)
    }

    pub fn event(&self) -> Event<'_> {
        let stamp = Stamp {
            session_id: Some(&self.session_id),
            agent_id: self.agent_id.as_deref(),
            timestamp: Some(&self.raised),
            ..Stamp::default()
        };
        let always = self.suggestions.iter().filter(|_| self.can_allow_always());
        stamp.on(Kind::PermissionRequest {
            request_id: &self.id,
            tool_use_id: self.tool_use_id.as_deref(),
            name: &self.name,
            input: &self.input,
            answerable: self.is_answerable(),
            always: always.map(Suggestion::describe).collect(),
        })
    }
}

/// A tool's input, a field a line, with strings as they are.
pub fn fields(input: &Value) -> String {
    let Some(fields) = input.as_object() else { return input.to_string() };
    let field = |(name, value): (&String, &Value)| match value {
        Value::String(text) => format!("{name}: {}", text.replace('\n', "\n  ")),
        _ => format!("{name}: {value}"),
    };
    fields.iter().map(field).collect::<Vec<_>>().join("\n")
}
