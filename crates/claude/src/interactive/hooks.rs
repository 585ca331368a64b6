//! Hooks that make an interactive session stop and deny as `claude -p` does.

use serde::Deserialize;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

/// The result of a call that a limit kept from running.
pub const LIMIT_REACHED: &str = "The run has reached its budget.";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, serde::Serialize)]
pub enum HookEvent {
    SessionStart,
    PermissionRequest,
    PreToolUse,
    PostToolBatch,
    Stop,
}

#[derive(Debug, Deserialize)]
pub struct Input {
    pub hook_event_name: HookEvent,
    pub transcript_path: PathBuf,
    pub agent_id: Option<String>,
    #[serde(default)]
    pub stop_hook_active: bool,
    #[serde(default)]
    tool_name: String,
    #[serde(default)]
    tool_input: Value,
}

impl Input {
    pub fn parse(bytes: &[u8]) -> serde_json::Result<Input> {
        serde_json::from_str(&crate::transcript::repaired(bytes))
    }

    /// Denies a request in print mode's usual words; a hook is not told the particular reason.
    pub fn denial(&self) -> Value {
        let path = self.tool_input["file_path"].as_str();
        let wish = |what| {
            format!("Claude requested permissions to {what}, but you haven't granted it yet.")
        };
        let message = match (self.tool_name.as_str(), path) {
            ("Bash", _) => "This command requires approval".to_owned(),
            ("Write" | "Edit", Some(path)) => wish(format!("write to {path}")),
            ("Read", Some(path)) => wish(format!("read from {path}")),
            (tool, _) => wish(format!("use {tool}")),
        };
        crate::permission_request::Decision::Deny(Some(message))
            .output(&self.tool_name, &Value::Null)
    }
}

/// Ends the turn.
pub fn stop(reason: &str) -> Value {
    json!({"continue": false, "stopReason": reason})
}

/// From PreToolUse: ends the turn without running the call.
pub fn stop_before_call() -> Value {
    let mut output = stop(LIMIT_REACHED);
    output["hookSpecificOutput"] = json!({
        "hookEventName": "PreToolUse",
        "permissionDecision": "deny",
        "permissionDecisionReason": LIMIT_REACHED,
    });
    output
}

/// From Stop: has the model go on.
pub fn go_on(reason: &str) -> Value {
    json!({"decision": "block", "reason": reason})
}

/// The session's cost so far, from what a status line is given.
pub fn cost_in_status(input: &[u8]) -> Option<f64> {
    serde_json::from_slice::<Value>(input).ok()?["cost"]["total_cost_usd"].as_f64()
}

/// Adds to `settings` a status line that is run after each response, and each second.
pub fn add_status_line(settings: &mut Value, shell_line: &str) {
    settings["statusLine"] =
        json!({"type": "command", "command": shell_line, "refreshInterval": 1});
}

/// For `--mcp-config`: one stdio server whose tools are always offered.
pub fn mcp_config(name: &str, program: &Path, args: &[&str]) -> Value {
    let server = json!({"command": program.to_string_lossy(), "args": args, "alwaysLoad": true});
    json!({"mcpServers": {name: server}})
}

/// Removes the empty folder that Claude Code makes for the data of the plugin below.
pub fn forget_plugin(config: &Path) {
    let _ = std::fs::remove_dir(config.join("plugins/data/claude-tmux-inline"));
}

/// Settings that run one program at each of `events`.
pub fn settings(events: &[HookEvent], program: &Path, args: &[&str]) -> Value {
    let hook = json!({"type": "command", "command": program.to_string_lossy(), "args": args});
    let hooks = events.iter().map(|event| (format!("{event:?}"), json!([{"hooks": [hook]}])));
    json!({"hooks": hooks.collect::<Value>()})
}

/// Writes those settings as a plugin, for `--plugin-dir`.
pub fn write_plugin(dir: &Path, hooks: Value) -> std::io::Result<()> {
    let files = [
        (".claude-plugin", "plugin.json", json!({"name": "claude-tmux"})),
        ("hooks", "hooks.json", hooks),
    ];
    files.into_iter().try_for_each(|(folder, name, content)| {
        std::fs::create_dir_all(dir.join(folder))?;
        std::fs::write(dir.join(folder).join(name), content.to_string())
    })
}
