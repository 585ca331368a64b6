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

/// A plain call as Claude Code makes it: with job control in bash, and its output in one file.
pub fn plain_call(world: &World, command: &str, output: &str) -> Command {
    let line = world.wrapped(r#"{ [ -z "${BASH_VERSION-}" ] || set -o monitor; }"#, command);
    let mut call = world.call(&["sh", "-c", r#"exec ct-route "$1" >>"$2" 2>&1"#, "sh", &line]);
    call.arg(world.path("tmp/tasks").join(output));
    world.write(&format!("tmp/tasks/{output}"), "");
    call.env("CLAUDE_CODE_CHILD_NOTES_DIR", world.path("tmp/started"));
    as_agent(&mut call);
    call
}

/// As [`World::wait_for_screen`], for a window that may not be open yet.
#[track_caller]
pub fn wait_in(world: &World, window: &str, wanted: &str) -> String {
    let target = format!("claude:={window}");
    let capture = ["tmux", "capture-pane", "-p", "-J", "-S", "-", "-t", &target];
    testkit::wait_for_text(wanted, || {
        world.run(&capture).stdout.lines().flat_map(|line| [line.trim_end(), "\n"]).collect()
    })
}

/// Runs the real Claude Code as an editor does, which counts as attended and needs no terminal.
#[cfg(target_os = "linux")]
pub fn attended_claude(world: &World) -> testkit::Running {
    let mut claude =
        world.call(&["claude", "--input-format", "stream-json", "--output-format", "stream-json"]);
    claude
        .args(["--verbose", "--permission-prompt-tool", "stdio"])
        .env("CLAUDE_CODE_ENTRYPOINT", "claude-vscode");
    let prompt = json!({"type": "user", "message": {"role": "user", "content": "go"}});
    claude.start_with(format!("{prompt}\n").as_bytes())
}

/// The real Claude Code after the real installer.
pub fn installed(model: &Model, mut settings: serde_json::Value) -> World {
    let mut world = world("bash");
    world.use_claude(model);
    if settings["permissions"].is_null() {
        settings["permissions"] = json!({"allow": ["Bash", "Agent"]});
    }
    settings["permissions"]["defaultMode"] = json!("default");
    world.write("home/.claude/settings.json", settings.to_string());
    world.run(&["claude-term", "install"]).ok();
    world
}
