//! A session's events as the rows of a conversation. No I/O.

use crate::render::tool::{self, ToolView};
use crate::render::{Node, clipped, markdown};
use serde::Serialize;
use serde_json::Value;
use sessions::stream::{Ending, Event, Kind};

/// How much of a tool's input or result is sent before the person asks for all of it.
pub const PREVIEW_BYTES: usize = 4 << 10;
pub const WHOLE_BYTES: usize = 1 << 20;
const WIDE: plain::Size = plain::Size { columns: 200, rows: 50 };

#[derive(Serialize)]
pub struct Row {
    /// The same each time that a transcript's row is read, so that a page shows it once.
    key: Option<String>,
    time: Option<String>,
    /// The call whose subagent it belongs to.
    pub parent: Option<String>,
    #[serde(flatten)]
    pub body: Body,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Body {
    Prompt { nodes: Vec<Node>, origin: Option<String> },
    Queued { text: String },
    Command { text: String },
    Text { nodes: Vec<Node> },
    Thinking { nodes: Vec<Node> },
    Call { call: String, tool: ToolView, description: Option<String>, is_cut: bool },
    Result { call: String, text: String, is_error: bool, denied: bool, is_cut: bool },
    Compact { nodes: Vec<Node> },
    TurnEnd { interrupted: bool, duration_ms: Option<u64> },
    Notice { text: String, is_error: bool },
}

pub struct RowMaker {
    limit: usize,
    project: String,
    /// The last transcript row, and how many events it has given.
    last: (String, usize),
}

impl RowMaker {
    pub fn new(project: &str, limit: usize) -> RowMaker {
        RowMaker { limit, project: project.to_owned(), last: Default::default() }
    }

    /// `None` for an event that is no part of the conversation.
    pub fn row(&mut self, event: &Event) -> Option<Row> {
        let body = self.body(&event.kind)?;
        let key = event.stamp.uuid.map(|uuid| {
            let index = if self.last.0 == uuid { self.last.1 + 1 } else { 0 };
            self.last = (uuid.to_owned(), index);
            format!("{uuid}/{index}")
        });
        Some(Row { key, time: event.stamp.timestamp.map(str::to_owned), parent: None, body })
    }

    fn body(&self, kind: &Kind) -> Option<Body> {
        let prose =
            |text: &str| (!text.trim().is_empty()).then(|| markdown::render(&at_most(text)));
        Some(match kind {
            Kind::Prompt { text, origin, .. } => Body::Prompt {
                nodes: markdown::with_links(&at_most(&text.decoded())),
                origin: origin.filter(|&origin| origin != "human").map(str::to_owned),
            },
            Kind::Queued { text } => Body::Queued { text: at_most(&text.decoded()) },
            Kind::Command { text } => {
                let text = plain_text(&claude::transcript::command_text(&at_most(&text.decoded())));
                (!text.is_empty()).then_some(Body::Command { text })?
            }
            Kind::Text { text, .. } => Body::Text { nodes: prose(&text.decoded())? },
            Kind::Thinking { text, .. } => Body::Thinking { nodes: prose(&text.decoded())? },
            Kind::ToolUse { tool_use_id, name, input } => {
                let parsed = input.and_then(|input| serde_json::from_str(input.get()).ok());
                let input: Value = parsed.unwrap_or_default();
                let mut tool = tool::render(name, &input, &self.project);
                let is_cut = input.to_string().len() > self.limit;
                if is_cut {
                    tool.detail.clear();
                }
                let description = input["description"].as_str().map(str::to_owned);
                Body::Call { call: (*tool_use_id).to_owned(), tool, description, is_cut }
            }
            Kind::ToolResult { tool_use_id, text, is_error, denied } => {
                let text = text.decoded();
                Body::Result {
                    call: (*tool_use_id).to_owned(),
                    text: plain_text(clipped(&text, self.limit)),
                    is_error: *is_error,
                    denied: *denied,
                    is_cut: text.len() > self.limit,
                }
            }
            Kind::Compact { text, .. } => {
                Body::Compact { nodes: prose(&text.decoded()).unwrap_or_default() }
            }
            Kind::TurnEnd { reason, duration_ms, .. } => Body::TurnEnd {
                interrupted: *reason == Ending::Interrupted,
                duration_ms: *duration_ms,
            },
            Kind::Error { text, .. } | Kind::Notice { text, .. } => Body::Notice {
                text: plain_text(&at_most(&text.decoded())),
                is_error: matches!(kind, Kind::Error { .. }),
            },
            _ => return None,
        })
    }
}

fn at_most(text: &str) -> String {
    let kept = clipped(text, WHOLE_BYTES);
    kept.to_owned()
        + if kept.len() < text.len() { "\n\n… (the rest is in the transcript)" } else { "" }
}

/// Without the colours and cursor movements of a command's output.
fn plain_text(text: &str) -> String {
    match text.contains(['\x1b', '\r']) {
        true => plain::render(text.replace('\n', "\r\n").as_bytes(), WIDE),
        false => text.to_owned(),
    }
}
