//! `--json-schema`: an MCP server with one tool, which takes the answer if it fits.

use super::{OUTPUT, Rules, SCHEMA_FAILURES, count_one, write};
use crate::schema::Schema;
use anyhow::{Context, Result, ensure};
use claude::rpc;
use claude::transcript::repaired;
use serde_json::{Value, json};
use std::io::{self, BufRead, Write};
use std::path::Path;

pub const SERVER: &str = "claude-tmux";
const TOOL: &str = "StructuredOutput";
pub const FULL_NAME: &str = "mcp__claude-tmux__StructuredOutput";
const DESCRIPTION: &str =
    "Gives your final answer in the required structure. You must call it once, as your last step.";
pub const ATTEMPTS: u64 = 5;

pub fn parse(text: &str) -> Result<Value> {
    let schema: Value = serde_json::from_str(text).context("--json-schema is not valid JSON")?;
    ensure!(
        schema.is_object() && (schema["type"].is_null() || schema["type"] == "object"),
        "--json-schema must describe an object, as a tool's input does; wrap the value in one"
    );
    Schema::new(schema.clone()).context("--json-schema is not a valid JSON Schema")?;
    Ok(schema)
}

pub fn reminder() -> String {
    format!("This request is complete only once you have called the {FULL_NAME} tool. Call it now.")
}

pub fn serve(folder: &Path) -> Result<()> {
    let mut schema = Rules::read(folder)?.schema.context("the run has no schema")?;
    schema["type"] = "object".into();
    let schema = Schema::new(schema)?;
    for line in io::stdin().lock().split(b'\n') {
        let call: Value = serde_json::from_str(&repaired(&line?)).unwrap_or_default();
        let (id, params) = (&call["id"], &call["params"]);
        let result = match call["method"].as_str() {
            _ if id.is_null() => continue,
            Some("initialize") => Some(json!({
                "protocolVersion": params["protocolVersion"],
                "capabilities": {"tools": {}},
                "serverInfo": {"name": SERVER, "version": env!("CARGO_PKG_VERSION")},
            })),
            Some("tools/list") => Some(json!({"tools": [{
                "name": TOOL,
                "description": DESCRIPTION,
                "inputSchema": schema.as_json(),
                "annotations": {"readOnlyHint": true},
            }]})),
            Some("tools/call") => Some(judge(folder, &schema, &params["arguments"])?),
            Some("ping") => Some(json!({})),
            _ => None,
        };
        let reply =
            result.map_or_else(|| rpc::unknown_method(id), |result| rpc::success(id, result));
        writeln!(io::stdout(), "{reply}")?;
    }
    Ok(())
}

fn judge(folder: &Path, schema: &Schema, value: &Value) -> Result<Value> {
    let faults = schema.faults(value);
    let text = if faults.is_empty() {
        // A later value is another prompt's answer, or comes after the run's end.
        if !folder.join(OUTPUT).exists() {
            write(folder, OUTPUT, value)?;
        }
        "Structured output provided successfully".to_owned()
    } else {
        count_one(folder, SCHEMA_FAILURES)?;
        format!("Output does not match required schema: {}", faults.join(", "))
    };
    Ok(json!({"content": [{"type": "text", "text": text}], "isError": !faults.is_empty()}))
}
