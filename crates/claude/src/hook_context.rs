//! How any hook adds text to what the model reads next.

use serde::Deserialize;

#[derive(Deserialize)]
pub struct HookEvent {
    hook_event_name: String,
    agent_id: Option<String>,
}

impl HookEvent {
    pub fn parse(stdin: &str) -> Option<HookEvent> {
        serde_json::from_str(stdin).ok()
    }

    pub fn is_subagents(&self) -> bool {
        self.agent_id.is_some()
    }

    /// What the hook prints.
    pub fn adding(&self, text: &str) -> String {
        let output =
            serde_json::json!({"hookEventName": self.hook_event_name, "additionalContext": text});
        format!("{}\n", serde_json::json!({"hookSpecificOutput": output}))
    }
}
