//! The doctor on a sound installation, and on each way of breaking one.

use crate::support::*;
use serde_json::json;
use std::fs;
use testkit::{Model, Run, Signal};

#[test]
fn a_sound_installation_passes_and_no_window_stays() {
    let mut world = installed_world(&json!({}), &[]);
    world.use_claude(&Model::scripted(Vec::new()));
    world.write("home/.zshrc", "");
    for shell in ["bash", "zsh", "fish"] {
        world.set("SHELL", world.which(shell));
        let report = world.installed(&["doctor"]).ok();
        assert!(
            report.contains("ok    round trip") && report.contains("ok    Claude Code"),
            "{report}"
        );
        assert!(!world.run(&["tmux", "list-windows", "-a"]).stdout.contains("doctor"));
    }
    world.installed(&["off"]).ok();
    assert!(world.installed(&["doctor"]).ok().contains("resume with `claude-term on`"));
}

#[test]
fn each_failure_comes_with_its_fix() {
    let mut world = installed_world(&json!({}), &[]);
    let local = "project/.claude/settings.local.json";
    for (file, text, words) in [
        (
            local,
            r#"{"permissions":{"allow":["Bash(tmux:*)"]}}"#,
            &["Bash(tmux:*)", "local.json", "remove"][..],
        ),
        (
            local,
            r#"{"env":{"CLAUDE_CODE_SHELL_PREFIX":""}}"#,
            &["replaces the shell prefix", "rename"],
        ),
        (local, "{", &["not valid JSON", "correct"]),
        (SETTINGS, "{}", &["not the shell prefix", "claude-term install"]),
        (
            SETTINGS,
            r#"{"env":{"CLAUDE_CODE_SHELL_PREFIX":"/home/b/ct-route"}}"#,
            &["every Bash call fails"],
        ),
        (SETTINGS, r#"{"env":{"CLAUDE_TERM_PREFIX":"/gone"}}"#, &["/gone cannot be found"]),
        ("home/.claude/claude-term/config.toml", "[gate]\ndeny = ['(']", &["line 2"]),
        ("home/.claude/claude-term/config.toml", "[notify]\ncommand = 'gone'", &["line 2", "gone"]),
        ("home/.claude/bin/ct-send", "", &["ct-send was changed", "claude-term install"]),
        ("home/.bash_profile", "exit", &["round trip", "dotfiles"]),
    ] {
        let saved = world.path("tmp/saved");
        let existed = fs::copy(world.path(file), &saved).is_ok();
        world.write(file, text);
        fails_with(&world, words);
        if existed {
            fs::rename(saved, world.path(file))
        } else {
            fs::remove_file(world.path(file))
        }
        .unwrap();
    }
    fs::remove_file(world.path(RULE)).unwrap();
    fails_with(&world, &["claude-term.md is missing", "claude-term install"]);
    world.installed(&["install"]).ok();
    world.installed(&["doctor"]).ok();

    world.set("CLAUDE_CODE_SHELL_PREFIX", "/opt/audit");
    fails_with(&world, &["exports the prefix /opt/audit", "claude-term install"]);
    world.set("SHELL", "/gone/bash");
    fails_with(&world, &["SHELL names /gone/bash", "set it"]);
    world.script("tmux", "#!/bin/sh\necho tmux 3.1c\n");
    fails_with(&world, &["too old", "install tmux"]);
}

#[test]
fn a_lost_state_folder_and_the_log_are_pointed_out() {
    let world = installed_world(&json!({}), &[]);
    let state = config::paths::ServerState::beside(world.tmux_socket().as_path());
    // A pane as an earlier release tagged it, whose folder nobody brings back.
    world.tmux(&["new-session", "-d", "-s", "claude", "-n", "web"]);
    world.tmux(&["set-option", "-p", "-t", "claude:web", "@claude-term", "0a1b2c3d-4e5f"]);
    fails_with(&world, &["window web", state.root().to_str().unwrap(), "claude-term kill"]);

    world.installed(&["kill", "web"]).ok();
    base::files::private_dir(state.root()).unwrap();
    fs::write(state.log(), "2027-01-01T00:00:00Z recorder web [7]: cannot save\n").unwrap();
    let report = world.installed(&["doctor"]).ok();
    assert!(report.contains(state.log().to_str().unwrap()) && report.contains("cannot save"));
}

#[test]
fn an_interrupted_doctor_closes_its_window() {
    let world = installed_world(&json!({}), &[]);
    world.write("home/.bash_profile", "echo starting; sleep 600\n");
    world.tmux(&["new-session", "-d", "-s", "mine", "sleep 600"]);
    let doctor = world.command(world.path("home/.claude/bin/claude-term")).arg("doctor").start();
    let windows = || world.tmux(&["list-windows", "-a"]);
    testkit::wait_for_text("doctor-", windows);
    world.wait_for_screen("claude:", "starting");
    doctor.signal(Signal::INT);
    doctor.finish().exits(130);
    assert!(!windows().contains("doctor-"));
}
