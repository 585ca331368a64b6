//! The result of a turn, and its two printed forms.

use crate::transcript::Tokens;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

/// How a turn ended.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Ending {
    /// The model finished, or a hook or a command ended the turn.
    #[default]
    Completed,
    /// The API failed; the text says how.
    ApiError { status: Option<u64>, kind: Option<String> },
    /// The limit on turns was reached.
    MaxTurns(u64),
    /// The budget, in US dollars, was used up.
    OverBudget(f64),
    /// This many attempts did not fit the schema.
    NoStructuredOutput(u64),
    /// A person or `ct-mirror interrupt` stopped the turn.
    Interrupted,
}

/// A tool call that was not permitted.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Denial {
    pub tool_name: String,
    pub tool_use_id: String,
    pub tool_input: Value,
}

impl Denial {
    /// From a `tool_use` block. The permission rules see its file's path as an absolute one.
    pub(super) fn of(block: &Value, cwd: &str) -> Denial {
        let mut tool_input = block["input"].clone();
        if let Some(given) = tool_input["file_path"].as_str().filter(|path| !path.starts_with('~'))
        {
            let mut path = PathBuf::new();
            for part in Path::new(cwd).join(given).components() {
                if part == Component::ParentDir {
                    path.pop();
                } else {
                    path.push(part);
                }
            }
            tool_input["file_path"] = path.to_string_lossy().into();
        }
        let word = |name: &str| block[name].as_str().unwrap_or_default().to_owned();
        Denial { tool_name: word("name"), tool_use_id: word("id"), tool_input }
    }
}

/// Claude Code's own account of the whole session, with subagents and earlier runs.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Cost {
    #[serde(rename = "totalCostUSD")]
    pub usd: f64,
    /// 0 while the session lives on.
    #[serde(rename = "totalAPIDuration", default)]
    pub api_ms: u64,
    /// Tokens and cost for each model, as `modelUsage` in `claude -p`'s result. Null while the
    /// session lives on.
    #[serde(rename = "modelUsage", default)]
    pub by_model: Value,
}

impl Cost {
    /// Reads a transcript's line, if it is the one that Claude Code writes as it exits.
    pub fn in_row(line: &[u8]) -> Option<Cost> {
        line.starts_with(br#"{"type":"cost-state""#).then(|| serde_json::from_slice(line).ok())?
    }
}

/// The result of one turn.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    pub ending: Ending,
    /// The model's last message, a command's output or the API's error.
    pub text: String,
    /// The value that fitted the schema, if one was given.
    pub structured_output: Option<Value>,
    pub session_id: String,
    /// The prompt and each tool result, as `claude -p` counts.
    pub num_turns: u64,
    /// The main agent's tokens in this turn.
    pub tokens: Tokens,
    /// Unknown while a session that has no mod lives on.
    pub cost: Option<Cost>,
    pub stop_reason: Option<String>,
    pub denials: Vec<Denial>,
    pub duration: Duration,
    /// Its place among the run's results, from 0.
    pub index: usize,
    /// The texts of this prompt's earlier turns, when background work led to further ones.
    pub earlier: Vec<String>,
    /// `usage`, with every field that the API gave.
    pub(super) usage: Value,
}

impl Outcome {
    pub fn is_error(&self) -> bool {
        self.ending != Ending::Completed
    }

    /// As `--output-format text` prints it.
    pub fn to_text(&self) -> String {
        match self.ending {
            Ending::MaxTurns(most) => format!("Error: Reached max turns ({most})"),
            Ending::OverBudget(usd) => format!("Error: Exceeded USD budget ({usd})"),
            Ending::NoStructuredOutput(_) => {
                "Error: Failed to provide valid structured output after maximum retries".to_owned()
            }
            Ending::Interrupted => "Execution error".to_owned(),
            Ending::Completed | Ending::ApiError { .. } => {
                let texts = self.earlier.iter().chain([&self.text]).map(String::as_str);
                let text = texts.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n\n");
                if text.ends_with('\n') { text } else { text + "\n" }
            }
        }
    }

    /// As `--output-format json` prints it, less the fields that cannot be known.
    pub fn to_json(&self) -> Value {
        let (subtype, reason, error) = match &self.ending {
            Ending::Completed => ("success", "completed", None),
            Ending::ApiError { .. } => ("success", "api_error", None),
            Ending::MaxTurns(most) => (
                "error_max_turns",
                "max_turns",
                Some(format!("Reached maximum number of turns ({most})")),
            ),
            Ending::OverBudget(usd) => (
                "error_max_budget_usd",
                "budget_exhausted",
                Some(format!("Reached maximum budget (${usd})")),
            ),
            Ending::NoStructuredOutput(tries) => (
                "error_max_structured_output_retries",
                "structured_output_retry_exhausted",
                Some(format!("Failed to provide valid structured output after {tries} attempts")),
            ),
            Ending::Interrupted => (
                "error_during_execution",
                "aborted_streaming",
                Some("The turn was interrupted".to_owned()),
            ),
        };
        let mut result = json!({
            "type": "result", "subtype": subtype, "is_error": self.is_error(),
            "duration_ms": self.duration.as_millis() as u64, "num_turns": self.num_turns,
            "stop_reason": self.stop_reason, "session_id": self.session_id, "usage": self.usage,
            "permission_denials": self.denials, "terminal_reason": reason,
            "result_index": self.index, "uuid": super::uuid(),
        });
        match error {
            Some(error) => result["errors"] = json!([error]),
            None => {
                (result["result"], result["api_error_status"]) = (json!(self.text), Value::Null)
            }
        }
        if let Ending::ApiError { status, kind } = &self.ending {
            result["api_error_status"] = json!(status);
            kind.iter().for_each(|kind| result["api_error_type"] = json!(kind));
        }
        if let Some(cost) = &self.cost {
            result["total_cost_usd"] = json!(cost.usd);
        }
        if let Some(cost) = self.cost.as_ref().filter(|cost| !cost.by_model.is_null()) {
            result["duration_api_ms"] = json!(cost.api_ms);
            result["modelUsage"] = cost.by_model.clone();
        }
        self.structured_output.iter().for_each(|value| result["structured_output"] = value.clone());
        if !self.earlier.is_empty() {
            result["earlier_results"] = json!(self.earlier);
        }
        result
    }
}
