//! A world with stand-ins for the programs that need a person, and the person's terminal.

use serde_json::Value;
use testkit::{Run, Running, Terminal, World, eventually};

pub const CONFIG: &str = "home/.claude/claude-term/config.toml";

/// Any command that starts with `: ask;` may be handed off.
pub const ALLOW: &str = "[gate]\nallow = ['(?s): ask;.*']\n";

pub fn world() -> World {
    let world = World::new();
    world.write(CONFIG, format!("{ALLOW}[notify]\ngrace = 0\n"));
    for notifier in ["notify-send", "osascript"] {
        world.script(notifier, "#!/bin/sh\necho \"$*\" >> \"$HOME/desktop\"\n");
    }
    world
}

/// Opens a terminal with an attended watcher in it.
pub fn attend(world: &World) -> Terminal<'_> {
    let person = world.terminal((100, 30), &["handoff-exec", "start", "--foreground"]);
    person.wait_for("watching");
    person
}

pub fn hand_off(world: &World, command: &str) -> Running {
    world.call(&["handoff-exec", "run", "--", command]).start()
}

/// Hands off any shell text.
pub fn ask(world: &World, text: &str) -> Running {
    hand_off(world, &format!(": ask; {text}"))
}

pub fn status(world: &World) -> Value {
    world.run(&["handoff-exec", "status", "--json"]).exits(0).json()
}

#[track_caller]
pub fn wait_for_pending(world: &World, count: u64) {
    eventually(|| {
        let status = status(world);
        let projects = status["projects"].as_array().unwrap().iter();
        let pending: u64 = projects.map(|project| project["pending"].as_u64().unwrap()).sum();
        if pending == count { Ok(()) } else { Err(status.to_string()) }
    });
}

pub fn kill(world: &World, pid: &Value) {
    world.run(&["sh", "-c", &format!("kill -KILL {pid}")]).ok();
}

/// Asserts that no file in the world holds `secret`.
#[track_caller]
pub fn assert_stored_nowhere(world: &World, secret: &str) {
    let found = world.call(&["grep", "-rlF", "-D", "skip", secret]).arg(world.path("")).run();
    assert_eq!(found.stdout, "");
}
