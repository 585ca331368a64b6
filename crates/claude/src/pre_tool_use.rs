//! What a PreToolUse hook is given for a Bash call, and what it may answer.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use std::path::PathBuf;

/// The longest timeout that the Bash tool takes.
const LONGEST_TIMEOUT_MS: u64 = 600_000;

#[derive(Debug)]
pub struct BashCall {
    /// The session's directory.
    pub cwd: Option<PathBuf>,
    pub input: BashInput,
    /// The kind of subagent that makes the call; none for the session itself.
    pub subagent: Option<String>,
    /// The session is in plan mode.
    pub is_planning: bool,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct BashInput {
    pub command: String,
    /// A rewrite replaces the whole input, so every other key is carried along.
    #[serde(flatten)]
    rest: Map<String, Value>,
}

/// The user's deny and ask rules judge whatever comes out.
#[derive(Debug)]
pub enum Answer {
    /// Runs another input in the call's place, and tells the model.
    Rewrite {
        input: BashInput,
        context: String,
    },
    /// Leaves the call alone, and tells the model.
    Inform(String),
    /// Leaves the call alone, and tells both the user and the model.
    Warn(String),
    Deny(String),
    /// Spares the call the dialog that it would get for matching no rule.
    Allow {
        reason: String,
        context: String,
    },
}

impl BashCall {
    /// Nothing for another tool or event, or for what is not a hook's input.
    pub fn parse(json: &[u8]) -> Option<BashCall> {
        #[derive(Deserialize)]
        struct Wire {
            hook_event_name: Option<String>,
            tool_name: String,
            tool_input: BashInput,
            cwd: Option<PathBuf>,
            permission_mode: Option<String>,
            agent_id: Option<String>,
            agent_type: Option<String>,
        }
        let wire: Wire = serde_json::from_slice(json).ok()?;
        let ours = wire.hook_event_name.is_none_or(|event| event == "PreToolUse");
        let subagent = wire.agent_id.map(|id| {
            let kind = wire.agent_type.unwrap_or_default();
            format!("{kind} {}", &id[..id.floor_char_boundary(6)]).trim().to_owned()
        });
        let is_planning = wire.permission_mode.is_some_and(|mode| mode == "plan");
        (ours && wire.tool_name == "Bash").then_some(BashCall {
            cwd: wire.cwd,
            input: wire.tool_input,
            subagent,
            is_planning,
        })
    }
}

impl BashInput {
    /// Keeps a foreground call there for as long as Claude Code allows.
    pub fn wait_longest(&mut self) {
        if self.rest.get("run_in_background") == Some(&Value::Bool(true)) {
            return;
        }
        let asked = self.rest.get("timeout").and_then(Value::as_u64).unwrap_or(0);
        self.rest.insert("timeout".to_owned(), asked.max(LONGEST_TIMEOUT_MS).into());
    }
}

impl Answer {
    /// Also tells the model what `more` gives, if this kind of answer can.
    pub fn telling(
        mut answer: Option<Answer>,
        more: impl FnOnce() -> Option<String>,
    ) -> Option<Answer> {
        match &mut answer {
            None => return more().map(Answer::Inform),
            Some(Answer::Rewrite { context, .. } | Answer::Inform(context)) => {
                context.extend(more().map(|more| format!("\n{more}")))
            }
            Some(_) => {}
        }
        answer
    }

    pub fn to_json(&self) -> String {
        let mut specific = match self {
            Answer::Rewrite { input, context } => {
                json!({"updatedInput": input, "additionalContext": context})
            }
            Answer::Inform(text) | Answer::Warn(text) => json!({"additionalContext": text}),
            Answer::Allow { reason, context } => {
                json!({"permissionDecision": "allow", "permissionDecisionReason": reason, "additionalContext": context})
            }
            Answer::Deny(reason) => {
                json!({"permissionDecision": "deny", "permissionDecisionReason": reason})
            }
        };
        specific["hookEventName"] = "PreToolUse".into();
        let mut answer = json!({"hookSpecificOutput": specific});
        if let Answer::Warn(text) = self {
            answer["systemMessage"] = text.as_str().into();
        }
        answer.to_string()
    }
}

/// The program that Claude Code runs Bash calls through, as a hook's environment shows it.
pub fn shell_prefix() -> Option<PathBuf> {
    let prefix = std::env::var("CLAUDE_CODE_SHELL_PREFIX").ok()?;
    let (program, _) = crate::wrapper::split_prefix(&prefix);
    (!program.is_empty()).then(|| program.into())
}
