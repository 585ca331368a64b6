//! A turn as it happens. These keep Claude Code's field names on the wire.

use crate::transcript::Tokens;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Turn {
    pub turn_id: String,
    pub agent_id: Option<String>,
    /// The prompt; empty for a turn that goes on without one.
    #[serde(default)]
    pub text: String,
}

impl Turn {
    /// Whether the end of background work began it.
    pub fn is_notification(&self) -> bool {
        self.text.contains("<task-notification>")
    }
}

/// One request to the model.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    pub turn_id: String,
    pub agent_id: Option<String>,
    pub index: u64,
    pub model: String,
}

/// A piece of a response. `index` counts its blocks. The API's message id is not among them.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase", rename_all_fields = "camelCase")]
pub enum Chunk {
    Text {
        index: u64,
        text: String,
    },
    Thinking {
        index: u64,
        text: String,
    },
    Tool {
        index: u64,
        id: String,
        name: String,
    },
    /// A piece of a tool call's input.
    Input {
        index: u64,
        json: String,
    },
    Stop {
        stop_reason: Option<String>,
        usage: Option<TurnUsage>,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TurnEnd {
    pub turn_id: String,
    pub agent_id: Option<String>,
    #[serde(default)]
    pub answer: String,
    pub reason: EndReason,
    #[serde(default)]
    pub duration_ms: u64,
    pub usage: Option<TurnUsage>,
    /// The whole session's cost so far, by Claude Code's estimate. The bridge adds it.
    pub cost_usd: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EndReason {
    Answer,
    Aborted,
    Refusal,
    #[serde(other)]
    Error,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TurnUsage {
    pub model: Option<String>,
    #[serde(flatten)]
    pub tokens: Tokens,
}

/// What a session has used so far.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// Unknown until the conversation's first response, and again after it is compacted.
    pub context_tokens: Option<u64>,
    pub context_window: Option<u64>,
    /// Claude Code's own estimate.
    pub cost_usd: Option<f64>,
    /// The model of the main agent's last request. The bridge adds it.
    pub model: Option<String>,
}

impl Usage {
    /// From `$.session.usage()`, or a `session.measure` event.
    pub fn read(figures: &serde_json::Value) -> Usage {
        Usage {
            context_tokens: figures["context"]["tokens"].as_u64(),
            context_window: figures["context"]["window"].as_u64(),
            cost_usd: figures["cost"]["usd"].as_f64(),
            model: None,
        }
    }
}
