//! handoff-gate, and the parser and rules behind it.

mod check;
mod config;
mod hook;
mod parsing;
mod properties;
mod verdicts;

use serde_json::{Value, json};
use testkit::{Run, World};

const CONFIG: &str = "home/.claude/claude-term/config.toml";

/// A world in which a hook sees ct-route as the shell prefix.
fn routed_world() -> World {
    let mut world = World::new();
    world.set("CLAUDE_CODE_SHELL_PREFIX", "/home/my name/bin/ct-route");
    world
}

/// The first word that `check` prints.
#[track_caller]
fn verdict(world: &World, command: &str) -> String {
    let printed = world.call(&["handoff-gate", "check"]).run_with(command).ok();
    printed.lines().next().unwrap().to_owned()
}

/// The hook's answer to a Bash call; null if it prints nothing.
#[track_caller]
fn answer_to(world: &World, input: Value) -> Value {
    let call = json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": input});
    let ran = world.command("handoff-gate").run_with(call.to_string()).exits(0);
    if ran.stdout.is_empty() { Value::Null } else { ran.json() }
}

#[track_caller]
fn answer(world: &World, command: &str) -> Value {
    answer_to(world, json!({"command": command}))["hookSpecificOutput"].take()
}
