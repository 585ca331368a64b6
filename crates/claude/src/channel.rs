//! The channel protocol: MCP over stdio, with notifications for prompts and permission requests.

use crate::rpc;
use serde::Deserialize;
use serde_json::{Value, json};

/// Newest first. A server that speaks a later revision cannot be a channel.
const REVISIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

const INSTRUCTIONS: &str = "Messages on this channel were sent with `ct-mirror prompt` by a \
    program or person on this machine. Reply as usual: the sender reads the transcript.";

#[derive(Debug, Deserialize)]
pub struct PermissionRequest {
    pub request_id: String,
    pub tool_name: String,
    #[serde(default)]
    pub description: String,
    #[serde(default)]
    pub input_preview: String,
}

impl PermissionRequest {
    /// The tool's input, as far as the preview gives it.
    pub fn input(&self) -> Value {
        let whole = serde_json::from_str(&self.input_preview).ok().filter(Value::is_object);
        whole.unwrap_or(json!({"description": self.description, "preview": self.input_preview}))
    }
}

/// What a line from the client calls for.
pub enum Incoming {
    Reply(Value),
    Initialized,
    Permission(PermissionRequest),
    Nothing,
}

pub fn read(line: &[u8], server: &str, version: &str) -> Incoming {
    let Ok(message) = serde_json::from_str::<Value>(&crate::transcript::repaired(line)) else {
        return Incoming::Reply(rpc::failure(&Value::Null, -32700, "Parse error"));
    };
    let (id, params) = (&message["id"], &message["params"]);
    let success = |result| Incoming::Reply(rpc::success(id, result));
    match message["method"].as_str() {
        Some("notifications/initialized") => Incoming::Initialized,
        Some("notifications/claude/channel/permission_request") => {
            PermissionRequest::deserialize(params).map_or(Incoming::Nothing, Incoming::Permission)
        }
        None => Incoming::Nothing,
        Some(_) if id.is_null() => Incoming::Nothing,
        Some("initialize") => {
            let shared = REVISIONS.into_iter().find(|&ours| params["protocolVersion"] == ours);
            success(json!({
                "protocolVersion": shared.unwrap_or(REVISIONS[0]),
                "capabilities": {"experimental": {"claude/channel": {}, "claude/channel/permission": {}}},
                "serverInfo": {"name": server, "version": version},
                "instructions": INSTRUCTIONS,
            }))
        }
        Some("ping") => success(json!({})),
        Some("tools/list") => success(json!({"tools": []})),
        Some(_) => Incoming::Reply(rpc::unknown_method(id)),
    }
}

pub fn prompt(text: &str) -> Value {
    rpc::notification("notifications/claude/channel", json!({"content": text}))
}

pub fn verdict(request_id: &str, allow: bool) -> Value {
    let params =
        json!({"request_id": request_id, "behavior": if allow { "allow" } else { "deny" }});
    rpc::notification("notifications/claude/channel/permission", params)
}
