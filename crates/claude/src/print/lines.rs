//! The lines of `stream-json`, other than the result.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use std::path::Path;

/// One line of `--output-format stream-json`.
#[derive(Clone, Debug, PartialEq)]
pub struct Message(pub(super) Value);

impl Message {
    /// `system`, `assistant`, `user` or `stream_event`.
    pub fn kind(&self) -> &str {
        self.0["type"].as_str().unwrap_or_default()
    }

    /// Its text blocks, joined.
    pub fn text(&self) -> String {
        text_of(&self.0["message"]["content"], "")
    }

    /// For a subagent's message, the call that started the subagent.
    pub fn parent_tool_use_id(&self) -> Option<&str> {
        self.0["parent_tool_use_id"].as_str()
    }

    /// Whether it repeats the caller's own prompt.
    pub fn is_replay(&self) -> bool {
        self.0["isReplay"] == true
    }

    /// The line as `claude -p` prints it.
    pub fn as_json(&self) -> &Value {
        &self.0
    }

    pub(super) fn of(row: &Value, file: &Path) -> Message {
        let mut line =
            json!({"type": row["type"], "message": row["message"], "parent_tool_use_id": null});
        let renamed = [
            ("sessionId", "session_id"),
            ("uuid", "uuid"),
            ("timestamp", "timestamp"),
            ("requestId", "request_id"),
            ("toolUseResult", "tool_use_result"),
            ("error", "error"),
            ("isApiErrorMessage", "is_api_error_message"),
            ("apiErrorStatus", "api_error_status"),
            ("apiErrorType", "api_error_type"),
            ("agentId", "agent_id"),
        ];
        copy(row, &mut line, &renamed);
        if row["agentId"].is_string() {
            let about = std::fs::read(file.with_extension("meta.json")).unwrap_or_default();
            let renamed = [
                ("toolUseId", "parent_tool_use_id"),
                ("agentType", "subagent_type"),
                ("description", "task_description"),
            ];
            copy(&serde_json::from_slice(&about).unwrap_or_default(), &mut line, &renamed);
        }
        Message(line)
    }

    pub(super) fn stream_event(event: Value, session_id: &str) -> Message {
        Message(json!({
            "type": "stream_event", "event": event, "session_id": session_id,
            "parent_tool_use_id": null, "uuid": super::uuid(),
        }))
    }

    /// The type of its block, if it is a part of the main agent's reply.
    pub(super) fn reply_block(&self) -> Option<&str> {
        let is_reply = self.kind() == "assistant" && self.parent_tool_use_id().is_none();
        self.0["message"]["content"][0]["type"].as_str().filter(|_| is_reply)
    }

    pub(super) fn marked(mut self, mark: &str) -> Message {
        self.0[mark] = true.into();
        self
    }

    pub(super) fn system(subtype: &str, session_id: &str, fields: Value) -> Message {
        let mut line = json!({"type": "system", "subtype": subtype});
        fields
            .as_object()
            .into_iter()
            .flatten()
            .for_each(|(name, value)| line[name] = value.clone());
        (line["session_id"], line["uuid"]) = (session_id.into(), super::uuid().into());
        Message(line)
    }
}

pub(super) fn copy(from: &Value, to: &mut Value, renamed: &[(&str, &str)]) {
    for &(theirs, ours) in renamed.iter().filter(|(theirs, _)| !from[theirs].is_null()) {
        to[ours] = from[theirs].clone();
    }
}

pub(super) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn text_of(content: &Value, between: &str) -> String {
    let blocks = || items(content).iter().filter_map(|block| block["text"].as_str());
    content.as_str().map_or_else(|| blocks().collect::<Vec<_>>().join(between), str::to_owned)
}

/// The prompt in one line of `--input-format stream-json`.
pub fn prompt_in(line: &str) -> Result<String> {
    let line: Value = serde_json::from_str(line).context("it is not JSON")?;
    ensure!(
        line["type"] == "user",
        "its type is {}; only \"user\" lines can be sent",
        line["type"]
    );
    let content = &line["message"]["content"];
    let other = items(content).iter().find(|block| block["type"] != "text");
    ensure!(other.is_none(), "it has a block that is not text; save that as a file and name it");
    Ok(text_of(content, "\n"))
}

/// What `system/init` tells, gathered from the rows that come before a reply.
#[derive(Default)]
pub(super) struct Init {
    fields: serde_json::Map<String, Value>,
    offered: Vec<Value>,
    deferred: Vec<Value>,
}

impl Init {
    pub fn learn(&mut self, row: &Value) {
        let attached = &row["attachment"];
        let known = [
            ("cwd", &row["cwd"]),
            ("model", &row["params"]["model"]),
            ("permissionMode", &row["permissionMode"]),
            ("claude_code_version", &row["version"]),
            ("agents", &attached["addedTypes"]),
        ];
        // Under `--bare` no row copies the request.
        if let Some(model) =
            row["message"]["model"].as_str().filter(|model| *model != "<synthetic>")
        {
            self.fields.entry("model").or_insert(model.into());
        }
        for (name, value) in known.into_iter().filter(|(_, value)| !value.is_null()) {
            self.fields.insert(name.to_owned(), value.clone());
        }
        if row["type"] == "api-request-shape" {
            let tools = items(&row["shape"]["tools"]).iter().map(|tool| tool["name"].clone());
            self.offered = tools.filter(|name| name != "DeferredToolPlaceholder").collect();
        }
        if attached["type"] == "deferred_tools_delta" {
            self.deferred.extend_from_slice(items(&attached["addedNames"]));
            self.deferred.retain(|name| !items(&attached["removedNames"]).contains(name));
        }
    }

    pub fn line(&self, session_id: &str) -> Message {
        let mut fields = Value::Object(self.fields.clone());
        let names = self.offered.iter().chain(&self.deferred).filter_map(Value::as_str);
        let mut tools: Vec<_> = names.collect();
        tools.sort_unstable();
        tools.dedup();
        if !tools.is_empty() {
            let printed = |name| if name == "Agent" { "Task" } else { name };
            fields["tools"] = tools.into_iter().map(printed).collect();
        }
        Message::system("init", session_id, fields)
    }
}
