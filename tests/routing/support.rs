//! Calls to ct-route in Claude Code's shape, and a real Claude Code that has it as its prefix.

use serde_json::{Value, json};
use std::process::Command;
use testkit::{Model, Ran, Run, World};

pub fn world(shell: &str) -> World {
    let mut world = World::new();
    world.set("SHELL", world.which(shell));
    for file in [".bashrc", ".zshrc"] {
        world.write(&format!("home/{file}"), "PS1='ready$ '\n");
    }
    world
}

pub fn as_agent(command: &mut Command) -> &mut Command {
    command.envs([
        ("CLAUDECODE", "1"),
        ("AI_AGENT", "claude-code_2-1-358_agent"),
        ("CLAUDE_CODE_SESSION_ID", "one"),
    ])
}

pub fn bash_call(world: &World, command: &str) -> Command {
    let mut call = world.call(&["ct-route", &world.wrapped("true", command)]);
    as_agent(&mut call);
    call
}

#[track_caller]
pub fn bash(world: &World, command: &str) -> Ran {
    bash_call(world, command).run()
}

/// Makes ct-route the prefix of the real Claude Code, under `settings`.
pub fn route_claude(world: &mut World, model: &Model, mut settings: Value) {
    world.use_claude(model);
    settings["env"]["CLAUDE_CODE_SHELL_PREFIX"] = json!(world.which("ct-route"));
    settings["permissions"]["defaultMode"] = json!("default");
    let allowed = &mut settings["permissions"]["allow"];
    *allowed = allowed
        .as_array()
        .into_iter()
        .flatten()
        .cloned()
        .chain([json!("Bash(ct-use:*)")])
        .collect();
    world.write("home/.claude/settings.json", settings.to_string());
}

pub fn windows(world: &World) -> String {
    world.run(&["tmux", "list-windows", "-a", "-F", "#W"]).stdout
}
