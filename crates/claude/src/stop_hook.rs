//! What the Stop hook is told when a turn ends.

use serde::Deserialize;

#[derive(Deserialize)]
struct Input {
    hook_event_name: String,
    last_assistant_message: Option<String>,
}

/// The turn's last reply. None if this is another hook's input.
pub fn last_reply(hook_input: &[u8]) -> Option<String> {
    let input: Input = serde_json::from_str(&crate::transcript::repaired(hook_input)).ok()?;
    (input.hook_event_name == "Stop").then(|| input.last_assistant_message.unwrap_or_default())
}
