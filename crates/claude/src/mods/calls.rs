//! A tool call on its way through the hooks and the permission rules. Fields that we do
//! not know are carried along, since these go back to Claude Code.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ShellInput {
    pub command: String,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

impl ShellInput {
    pub fn with_command(&self, command: impl Into<String>) -> ShellInput {
        ShellInput { command: command.into(), rest: self.rest.clone() }
    }

    /// Also changes each field but the command that differs between `before` and `after`.
    pub fn with_changes(mut self, before: &ShellInput, after: &ShellInput) -> ShellInput {
        let changed = after.rest.iter().filter(|(key, value)| before.rest.get(*key) != Some(value));
        self.rest.extend(changed.map(|(key, value)| (key.clone(), value.clone())));
        self
    }
}

/// The event `classic.PreToolUse`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ShellCall {
    pub tool: String,
    pub tool_use_id: String,
    #[serde(flatten)]
    pub input: ShellInput,
}

/// What the PreToolUse hooks said, folded into one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HookResults {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deny: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub updated_input: Option<ShellInput>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    additional_context: Vec<String>,
    /// `allow` or `ask`, if a hook said so.
    #[serde(flatten)]
    rest: Map<String, Value>,
}

impl HookResults {
    /// Adds what one more hook printed, and gives its message for the user. That hook can deny,
    /// rewrite and inform, but never allow.
    pub fn add(&mut self, printed: &str) -> Option<String> {
        let printed: Value = serde_json::from_str(printed).ok()?;
        let said = &printed["hookSpecificOutput"];
        let text = |value: &Value| value.as_str().map(str::to_owned);
        if said["permissionDecision"] == "deny" {
            let deny = Some(text(&said["permissionDecisionReason"]).unwrap_or_default());
            *self = HookResults { deny, ..HookResults::default() };
        } else if let Ok(input) = ShellInput::deserialize(&said["updatedInput"]) {
            self.updated_input = Some(input);
        }
        let is_new = |note: &String| !self.additional_context.iter().any(|it| it.contains(note));
        let note = text(&said["additionalContext"]).filter(is_new);
        self.additional_context.extend(note);
        text(&printed["systemMessage"])
    }
}

#[derive(Debug, Deserialize)]
pub struct SubagentCall {
    pub tool: String,
    pub tool_use_id: String,
    #[serde(rename = "agentId")]
    pub agent_id: String,
}

/// The event `tool.check`.
#[derive(Clone, Debug, Deserialize)]
pub struct Check {
    pub input: ShellInput,
    /// Absent when another mod only asks what the verdict would be.
    pub tool_use_id: Option<String>,
    #[serde(rename = "agentId")]
    pub agent_id: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub decision: Decision,
    /// The rule that decided. Without one, the permission mode or the tool's own check did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// The kind of hook that decided, if one did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hook: Option<String>,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

/// From the most lenient to the strictest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    Allow,
    Ask,
    Deny,
}
