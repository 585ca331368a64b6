//! The PermissionRequest hook: what Claude Code tells it, and the answers that it takes.

mod suggestion;

pub use suggestion::Suggestion;

use crate::transcript::Behavior;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::path::PathBuf;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Input {
    pub session_id: String,
    /// The main transcript, also for a subagent's request.
    pub transcript_path: PathBuf,
    pub tool_name: String,
    #[serde(default)]
    pub tool_input: Value,
    pub permission_suggestions: Option<Vec<Suggestion>>,
    /// While a hook runs for a subagent, the terminal shows no dialog.
    pub agent_id: Option<String>,
}

impl Input {
    pub fn parse(bytes: &[u8]) -> serde_json::Result<Input> {
        serde_json::from_str(&crate::transcript::repaired(bytes))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Decision {
    /// It also approves a plan.
    Allow,
    /// Allows the call, and applies each of its [`Suggestion`]s.
    AllowAlways,
    /// One answer for each of the call's [`questions`].
    Answer(Vec<String>),
    /// The message becomes the tool's result. For a plan it is feedback.
    Deny(Option<String>),
}

#[derive(Debug, Deserialize)]
pub struct Question {
    pub question: String,
    #[serde(default)]
    pub options: Vec<Choice>,
    #[serde(default, rename = "multiSelect")]
    pub several: bool,
}

#[derive(Debug, Deserialize)]
pub struct Choice {
    pub label: String,
    #[serde(default)]
    pub description: String,
}

/// What a call asks the person; empty for a plain request to run a tool.
pub fn questions(tool: &str, input: &Value) -> Vec<Question> {
    let asked = (tool == "AskUserQuestion").then(|| Vec::deserialize(&input["questions"]).ok());
    asked.flatten().unwrap_or_default()
}

/// The plan that a call asks the person to approve.
pub fn plan<'a>(tool: &str, input: &'a Value) -> Option<&'a str> {
    (tool == "ExitPlanMode").then(|| input["plan"].as_str().unwrap_or_default())
}

impl Decision {
    pub fn behavior(&self) -> Behavior {
        if matches!(self, Decision::Deny(_)) { Behavior::Deny } else { Behavior::Allow }
    }

    /// What the hook prints to give this decision on a call.
    pub fn output(&self, tool: &str, input: &Value) -> Value {
        self.output_with(tool, input, &[])
    }

    /// As [`Decision::output`], for a request that offers to be allowed always.
    pub fn output_with(&self, tool: &str, input: &Value, suggestions: &[Suggestion]) -> Value {
        let decision = match self {
            // Tools that exist to ask the person ignore an allow with no input.
            Decision::Allow if plan(tool, input).is_some() => {
                json!({"behavior": "allow", "updatedInput": input})
            }
            Decision::Allow => json!({"behavior": "allow"}),
            Decision::AllowAlways => {
                json!({"behavior": "allow", "updatedPermissions": suggestions})
            }
            Decision::Answer(answers) => {
                let asked = questions(tool, input).into_iter().map(|asked| asked.question);
                let mut input = input.as_object().cloned().unwrap_or_default();
                input.insert("answers".to_owned(), asked.zip(answers.iter().cloned()).collect());
                json!({"behavior": "allow", "updatedInput": input})
            }
            Decision::Deny(message) => {
                let message = message.as_deref().unwrap_or("The user denied this request.");
                json!({"behavior": "deny", "message": message})
            }
        };
        json!({"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}})
    }
}
