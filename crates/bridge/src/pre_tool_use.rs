//! Lets the gate's hook work through the mod.
//!
//! Claude Code runs all PreToolUse hooks side by side, and keeps one rewrite: the last to finish.
//! So under the mod the gate prints nothing. It gives its answer to the bridge, which applies it
//! after the user's own hooks.

use crate::Bridge;
use crate::protocol::{GateRun, Reply, Request};
use serde_json::Value;

/// Calls `answer` once, with the hook's input, and gives what the hook should print.
pub fn relay(stdin: &[u8], answer: impl FnOnce(&[u8]) -> Option<String>) -> Option<String> {
    let Some((mut bridge, tool_use_id, mut stdin)) = call_in_the_mod(stdin) else {
        return answer(stdin);
    };
    let stdout = answer(stdin.to_string().as_bytes());
    // It may be long, and the gate is only ever run again on another.
    stdin["tool_input"].take();
    let environment = std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    let run = GateRun { stdin, environment: environment.collect(), stdout: stdout.clone() };
    match bridge.call(&Request::GateAnswer { tool_use_id, run }) {
        Ok(Reply::Yes) => None,
        _ => stdout,
    }
}

/// The hook's input with the call as the agent wrote it: hooks are shown the bare command.
fn call_in_the_mod(stdin: &[u8]) -> Option<(Bridge, String, Value)> {
    let mut bridge = Bridge::surrounding()?;
    let mut stdin: Value = serde_json::from_str(&claude::transcript::repaired(stdin)).ok()?;
    let tool_use_id = stdin["tool_use_id"].as_str()?.to_owned();
    let request = Request::CallInput { tool_use_id: tool_use_id.clone() };
    if let Reply::CallInput(input) = bridge.call(&request).ok()? {
        stdin["tool_input"] = input;
    }
    Some((bridge, tool_use_id, stdin))
}
