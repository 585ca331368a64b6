//! The whole loop in the real Claude Code: the model asks, the person types, the model hears.

use crate::routing::route_claude;
use crate::support::*;
use serde_json::{Value, json};
use testkit::{Model, Reply, Request, Terminal, World, eventually};

const KEYGEN: &str = "ssh-keygen -t ed25519 -f key";
const PASSPHRASE: &str = "correct horse battery";
const SAVED: &str = "Your identification has been saved";

fn claude_world(model: &Model, deny: &[&str]) -> World {
    let mut world = world();
    let hook = json!({"type": "command", "command": world.which("handoff-gate"), "args": []});
    let settings: Value = json!({
        "permissions": {"allow": ["Bash", "Agent"], "deny": deny},
        "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [hook]}]},
    });
    route_claude(&mut world, model, settings);
    world
}

fn interactive(world: &World) -> Terminal<'_> {
    world.terminal((120, 40), &["claude", "go"])
}

/// Answers the watcher's `number`th command.
fn type_passphrase(person: &Terminal, number: usize) {
    for prompt in ["Enter passphrase", "passphrase again"] {
        eventually(|| {
            let screen = person.screen();
            if screen.matches(prompt).count() == number { Ok(()) } else { Err(screen) }
        });
        person.press(&[PASSPHRASE, "Enter"]);
    }
}

#[track_caller]
fn assert_locked_and_secret(world: &World, model: &Model, key: &str) {
    world.run(&["ssh-keygen", "-y", "-P", PASSPHRASE, "-f", key]).ok();
    assert_ne!(world.run(&["ssh-keygen", "-y", "-P", "", "-f", key]).code, 0);
    assert_stored_nowhere(world, PASSPHRASE);
    assert!(model.requests().iter().all(|request| !request.0.to_string().contains(PASSPHRASE)));
}

/// Waits for the request that carries the result for `key`, which it must hold once.
#[track_caller]
fn wait_for_result(model: &Model, key: &str) -> Request {
    let saved = format!("{SAVED} in {key}");
    let holds = |request: &Request| request.tool_results().concat().contains(&saved);
    let request = eventually(|| {
        let requests = model.requests();
        let seen: Vec<_> = requests.iter().map(Request::tool_results).collect();
        requests.into_iter().find(holds).ok_or(format!("{seen:?}"))
    });
    assert_eq!(request.0.to_string().matches(SAVED).count(), 1);
    request
}

#[test]
fn the_person_types_a_passphrase_and_the_model_gets_the_result_once() {
    for shell in ["bash", "zsh"] {
        // The alias comes from Claude Code's snapshot, as do its own grep and find.
        let rest = "ssh-keygen -y -f missing 2>&1 | grep -c missing; hello; export KEPT=yes";
        let replies = [KEYGEN, rest, "echo $KEPT"].map(Reply::bash);
        let model = Model::scripted(replies.into());
        let mut world = claude_world(&model, &[]);
        world.set("SHELL", world.which(shell));
        world.write(&format!("home/.{shell}rc"), "alias hello='echo aliased'\n");
        let person = attend(&world);
        let _claude = interactive(&world);
        type_passphrase(&person, 1);
        wait_for_result(&model, "key");
        assert_eq!(model.wait_for_results(3)[1..], ["1\naliased", "yes"]);
        assert_locked_and_secret(&world, &model, "key");
    }
}

#[test]
fn a_subagent_gets_its_own_result() {
    let model = Model::answering(|request| {
        match (request.turn(), request.prompts()[0].contains("make-a-key")) {
            (0, true) => Reply::bash(KEYGEN),
            (0, false) => {
                Reply::tool("Agent", json!({"description": "key", "prompt": "make-a-key"}))
            }
            _ => Reply::text("done"),
        }
    });
    let world = claude_world(&model, &[]);
    let person = attend(&world);
    let _claude = interactive(&world);
    type_passphrase(&person, 1);
    wait_for_result(&model, "key");
    for request in model.requests().iter().filter(|it| it.0.to_string().contains(SAVED)) {
        assert!(request.prompts()[0].contains("make-a-key"));
    }
    assert_locked_and_secret(&world, &model, "key");
}

#[test]
fn two_sessions_at_once_each_get_theirs() {
    let model = Model::answering(|request| match request.prompts().concat().split_once("name=") {
        Some((_, name)) if request.turn() == 0 => Reply::bash(&format!("{KEYGEN}{}", &name[..1])),
        _ => Reply::text("done"),
    });
    let world = claude_world(&model, &[]);
    let person = attend(&world);
    let _interactive = world.terminal((120, 40), &["claude", "name=a"]);
    let printing = testkit::Run::start(&mut world.call(&["claude", "-p", "name=b"]));
    wait_for_pending(&world, 2);
    (1..=2).for_each(|number| type_passphrase(&person, number));
    printing.finish().ok();
    for name in ["a", "b"] {
        let request = wait_for_result(&model, &format!("key{name}"));
        assert!(request.prompts().concat().contains(&format!("name={name}")));
        assert_locked_and_secret(&world, &model, &format!("key{name}"));
    }
}

#[test]
fn with_no_watcher_the_person_attaches_and_answers() {
    let model = Model::scripted(vec![Reply::bash(KEYGEN)]);
    let world = claude_world(&model, &[]);
    let _claude = interactive(&world);
    testkit::wait_for_text("attach -t claude:0", || world.read("home/desktop"));
    type_passphrase(&world.terminal((120, 40), &["claude-term", "attach", "handoff"]), 1);
    assert!(wait_for_result(&model, "key").tool_results()[0].contains("attach -t claude:0"));
    assert_locked_and_secret(&world, &model, "key");
}

#[test]
fn a_command_that_a_rule_denies_never_reaches_the_watcher() {
    let model = Model::scripted(vec![Reply::bash(KEYGEN)]);
    let world = claude_world(&model, &["Bash(ssh-keygen:*)"]);
    let person = attend(&world);
    let _claude = interactive(&world);
    assert!(model.wait_for_results(1)[0].contains("denied"));
    assert_eq!(status(&world)["projects"], json!([]));
    assert!(!person.screen().contains("ssh-keygen") && !world.path("project/key").exists());
}

#[test]
fn an_unattended_run_with_no_watcher_is_told_why() {
    let model = Model::scripted(vec![Reply::bash(KEYGEN)]);
    let world = claude_world(&model, &[]);
    world.run(&["claude", "-p", "go"]).ok();
    assert!(model.wait_for_results(1)[0].contains("no attended watcher"));
    assert!(!world.path("project/key").exists());
}

#[test]
fn the_result_comes_when_the_person_takes_longer_than_the_tools_timeout() {
    let aimed = json!({"command": format!("ct-use handoff && {KEYGEN}"), "timeout": 1000});
    let model = Model::scripted(vec![Reply::tool("Bash", aimed)]);
    let world = claude_world(&model, &[]);
    let person = attend(&world);
    let _claude = interactive(&world);
    let moved = model.wait_for_results(1).remove(0);
    type_passphrase(&person, 1);
    testkit::wait_for_text("exit code 0", || model.requests().last().unwrap().0.to_string());
    let file = moved.split_whitespace().find(|word| word.contains(".output")).unwrap();
    let output = std::fs::read_to_string(file.trim_end_matches('.')).unwrap();
    assert_eq!(output.matches(SAVED).count(), 1);
    assert_locked_and_secret(&world, &model, "key");
}

#[test]
fn esc_or_a_crash_takes_the_command_back() {
    for crash in [false, true] {
        let model = Model::scripted(vec![Reply::bash(KEYGEN)]);
        let world = claude_world(&model, &[]);
        let person = attend(&world);
        let claude = interactive(&world);
        person.wait_for("Enter passphrase");
        if crash {
            let pid =
                testkit::Run::run(claude.tmux().args(["display", "-p", "#{pane_pid}"])).json();
            kill(&world, &pid);
        } else {
            claude.press(&["Escape"]);
        }
        person.wait_for("its caller has gone");
        assert!(!world.path("project/key").exists());
    }
}

#[test]
fn what_an_activation_gave_the_session_a_deactivation_takes_back() {
    let show = "echo \"[$ACTIVE]\"";
    let calls = ["conda deactivate; tty", "conda activate ml", show, "conda deactivate", show];
    let model = Model::scripted(calls.map(Reply::bash).into());
    let world = claude_world(&model, &[]);
    let conda = "conda() { if [ $1 = activate ]; then export ACTIVE=$2; else unset ACTIVE; fi; }\n";
    for file in ["home/.bashrc", "home/.profile"] {
        world.write(file, conda);
    }
    let _claude = interactive(&world);
    let results = model.wait_for_results(5);
    assert!(results[0].contains("not a tty"), "{results:?}");
    assert_eq!([&results[2], &results[4]], ["[ml]", "[]"]);
}
