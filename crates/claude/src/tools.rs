//! What a tool call or a finished turn is about, for a list with one line each.

use serde::Deserialize;
use serde_json::Value;

/// The fields that name what a tool acts on, the most telling first.
const SUBJECTS: [&str; 8] =
    ["command", "file_path", "notebook_path", "url", "query", "pattern", "skill", "description"];

/// The command, file or address in a tool's input; else all of the input.
pub fn subject(input: &Value) -> String {
    let named = SUBJECTS.iter().find_map(|field| input[field].as_str());
    named.map_or_else(|| input.to_string(), str::to_owned)
}

/// The plan that a call asks the person to approve.
pub fn plan<'a>(tool: &str, input: &'a Value) -> Option<&'a str> {
    (tool == "ExitPlanMode").then(|| input["plan"].as_str().unwrap_or("a plan"))
}

/// The turn's last reply, if this is the Stop hook's input.
pub fn reply_at_stop(hook_input: &[u8]) -> Option<String> {
    #[derive(Deserialize)]
    struct Input {
        hook_event_name: String,
        last_assistant_message: Option<String>,
    }
    let input: Input = serde_json::from_str(&crate::transcript::repaired(hook_input)).ok()?;
    (input.hook_event_name == "Stop").then(|| input.last_assistant_message.unwrap_or_default())
}
