//! Real commands, run each way, and the records that they leave.

use crate::{commands, records};
use serde_json::{Value, json};
use testkit::{Model, Reply, Run, Signal, World, eventually};

const FOLDER: &str = "../home/.claude/claude-term/journal";

#[track_caller]
fn wait_for_last(world: &World, is_wanted: impl Fn(&Value) -> bool) -> Value {
    eventually(|| {
        let last = records(world, &[]).pop().unwrap_or_default();
        if is_wanted(&last) { Ok(last) } else { Err(last.to_string()) }
    })
}

fn output_of(world: &World, record: &Value) -> String {
    let whole = world.run(&["ct-log", "show", record["id"].as_str().unwrap(), "--json"]).json();
    whole["output"].as_str().unwrap().to_owned()
}

/// Has the real Claude Code make these calls, with a person there or not.
fn session(calls: &[&str], is_attended: bool) -> World {
    let mut world = World::new();
    let model = Model::scripted(calls.iter().map(|call| Reply::bash(call)).collect());
    world.use_claude(&model);
    world.run(&["claude-term", "install"]).ok();
    if is_attended {
        world.set("CLAUDE_CODE_ENTRYPOINT", "claude-vscode");
    }
    world
        .run(&["claude", "-p", "go", "--permission-mode", "manual", "--allowedTools", "Bash"])
        .ok();
    world
}

#[test]
fn each_call_of_an_attended_session_leaves_one_private_and_masked_record() {
    let token = format!("ghp_{}", "a1B2".repeat(9));
    let leak = format!("echo {token}");
    let calls = ["seq 100000; exit 3", "ct-use w && echo routed", &leak];
    let world = session(&calls, true);
    wait_for_last(&world, |last| last["command"] == "echo [masked]" && last["exit_code"] == 0);
    let all = records(&world, &[]);
    let summary = all.iter().map(|it| json!([it["via"], it["window"], it["exit_code"]]));
    let wanted = json!([["plain", null, 3], ["window", "w", 0], ["plain", null, 0]]);
    assert_eq!(Value::from_iter(summary), wanted);
    assert!(all.iter().all(|record| record["session_id"].is_string()));
    assert!(output_of(&world, &all[0]).ends_with("99999\n100000\n"));
    assert_eq!(output_of(&world, &all[1]), "routed\n");
    assert_eq!(output_of(&world, &all[2]), "[masked]\n");
    world.run(&["grep", "-r", &token, FOLDER]).exits(1);
    assert_eq!(world.run(&["find", FOLDER, "-perm", "-004", "-o", "-perm", "-040"]).ok(), "");
}

#[test]
fn an_unattended_sessions_plain_calls_are_not_recorded() {
    let world = session(&["echo plain", "ct-use w && echo routed"], false);
    assert_eq!(commands(&world, &[]), ["echo routed"]);
}

#[test]
fn a_run_that_outlives_its_caller_gets_its_end() {
    let world = World::new();
    world.run(&["mkfifo", "go"]).ok();
    let caller = world.call(&["ct-run", "w", "--", "echo began; cat go; (exit 6)"]).start();
    caller.wait_for_stdout("began");
    caller.signal(Signal::KILL);
    caller.finish();
    wait_for_last(&world, |last| last["window"] == "w" && last["exit_code"].is_null());
    world.write("project/go", "later\n");
    let record = wait_for_last(&world, |last| last["exit_code"] == 6);
    assert_eq!(output_of(&world, &record), "began\nlater\n");
}

#[test]
fn a_run_whose_window_is_gone_does_not_run_for_ever() {
    let world = World::new();
    world.run(&["ct-run", "w", "--detach", "--", "sleep 600"]).ok();
    wait_for_last(&world, |last| last["command"] == "sleep 600");
    world.tmux(&["kill-server"]);
    wait_for_last(&world, |last| !last["exit_code"].is_null());
}

#[test]
fn what_the_person_types_is_left_out() {
    let world = World::new();
    world.run(&["ct-run", "w", "--detach", "--", "read -p 'Code: ' code; echo taken"]).exits(0);
    world.wait_for_screen("claude:w", "\nCode:");
    let person = world.terminal(
        (80, 24),
        &["tmux", "-S", world.tmux_socket().to_str().unwrap(), "attach", "-t", "claude:w"],
    );
    person.wait_for("Code:");
    person.press(&["471108", "Enter"]);
    wait_for_last(&world, |last| last["exit_code"] == 0);
    world.run(&["grep", "-r", "471108", FOLDER]).exits(1);
}

#[cfg(target_os = "linux")]
#[test]
fn so_is_a_line_that_they_never_finish() {
    let world = World::new();
    for command in ["echo began; read -p 'Code: ' code", "echo began; sleep 600"] {
        world.run(&["ct-run", "w", "--until", "began", "--", command]).exits(0);
        let press_once_quiet = |keys| {
            world.run(&["ct-read", "w", "--idle", "1"]).exits(0);
            world.tmux(&["send-keys", "-t", "claude:w", keys]);
        };
        press_once_quiet("471108");
        world.run(&["ct-read", "w", "--until", "471108"]).exits(0);
        press_once_quiet("C-c");
        let ended = |last: &Value| last["command"] == command && last["exit_code"] == 130;
        let output = output_of(&world, &wait_for_last(&world, ended));
        assert!(output.starts_with("began\n") && !output.contains("471108"), "{output}");
        world.run(&["claude-term", "kill", "w"]).exits(0);
    }
}

#[test]
fn switched_off_or_broken_it_records_nothing_and_fails_no_command() {
    for settings in ["[journal]\nenabled = false\n", "[journal]\nenable = false\n"] {
        let world = World::new();
        world.write("home/.claude/claude-term/config.toml", settings);
        assert_eq!(world.run(&["ct-run", "w", "--", "echo ran"]).ok(), "ran\n");
        assert!(!world.path("project").join(FOLDER).exists());
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_fails_no_command() {
    let world = World::new();
    let script = r#"mount -t tmpfs -o size=64k small "$CLAUDE_CONFIG_DIR"
        ct-run w -- echo before
        cat /dev/zero > "$CLAUDE_CONFIG_DIR/filler" 2> /dev/null
        ct-run w -- seq 9000 | tail -1; ct-run w -- '(exit 9)'; echo $?
        rm "$CLAUDE_CONFIG_DIR/filler"
        ct-run w -- echo after
        ct-log --json | jq -r .command | sed -n '1p;$p'"#;
    let printed = world.run(&["unshare", "-rm", "sh", "-c", script]).ok();
    assert_eq!(printed, "before\n9000\n9\nafter\necho before\necho after\n");
}
