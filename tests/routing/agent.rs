//! What the agent is told of its windows, and what it may do there unasked.

use crate::support::*;
use serde_json::json;
use std::sync::{Mutex, mpsc};
use testkit::{Model, Reply, Run, World, eventually};

fn briefing(world: &World) -> String {
    as_agent(&mut world.call(&["ct-use", "--session-start"])).run().ok()
}

#[test]
fn a_session_starts_with_a_line_for_each_of_the_projects_windows() {
    for shell in ["bash", "zsh"] {
        let world = world(shell);
        plain_call(&world, "true", "out").run().ok();
        wait_in(&world, "activity", "exit 0");
        assert_eq!(briefing(&world), "");

        world.run(&["ct-run", "aws", "export AWS_PROFILE=prod"]).ok();
        bash(&world, "ct-use web && export PORT=3").ok();
        bash(&world, "ct-use web --until up && echo up; sleep 100").ok();
        world.write("other/file", "");
        world.call(&["ct-run", "theirs", "true"]).current_dir(world.path("other")).run().ok();
        let told = testkit::wait_for_text("AWS_PROFILE", || briefing(&world));
        let mut lines = Vec::from_iter(told.lines().skip(1));
        lines.sort();
        assert_eq!(
            lines,
            [
                "- aws: idle; its own variables: AWS_PROFILE",
                "- web: running `echo up; sleep 100`; its own variables: PORT"
            ]
        );
        assert!(!world.screen("claude:aws").contains("ct-route"));
    }
}

#[test]
fn stop_ends_only_what_the_agent_started() {
    let world = world("bash");
    bash(&world, "ct-use web --until up && echo up; sleep 100").ok();
    assert_eq!(bash(&world, "ct-use web --stop && echo stopped").ok(), "stopped\n");
    bash(&world, "ct-use web && true").ok();
    world.tmux(&["send-keys", "-t", "claude:web", "echo $((6 * 7)); sleep 100", "Enter"]);
    wait_in(&world, "web", "\n42\n");
    bash(&world, "ct-use web --stop").exits(2).says("person");
    bash(&world, "ct-use web && true").exits(2).says("the person is using this window");
    bash(&world, "ct-use web --stop; ct-use web && touch ran").exits(2).says("very start");
}

#[test]
fn stop_says_how_to_end_a_program_that_outlives_ctrl_c() {
    let world = world("bash");
    bash(&world, "ct-use repl --until '>>>' && python3 -q").ok();
    bash(&world, "ct-use repl --stop").exits(124).says("`ct-send repl C-d`");
    bash(&world, "ct-send repl C-d").ok();
    assert_ne!(bash(&world, "ct-read repl --wait").code, 124);
}

#[test]
fn the_persons_ctrl_c_is_named() {
    let world = world("bash");
    let call = bash_call(&world, "ct-use w && echo up; sleep 100").start();
    call.wait_for_stdout("up");
    world.tmux(&["send-keys", "-t", "claude:w", "C-c"]);
    call.finish().exits(130).says("the person stopped");
}

/// A model that makes each call as the test hands it over.
fn puppet() -> (Model, mpsc::Sender<Reply>) {
    let (hand, replies) = mpsc::channel();
    let replies = Mutex::new(replies);
    (Model::answering(move |_| replies.lock().unwrap().recv().unwrap_or(Reply::text("done"))), hand)
}

#[test]
fn a_server_that_dies_is_reported_once_at_the_next_step() {
    for next_step in [Reply::bash("true"), Reply::tool("Read", json!({"file_path": "/etc/hosts"}))]
    {
        let (model, hand) = puppet();
        let world = installed(&model, json!({"permissions": {"allow": ["Bash", "Read"]}}));
        world.write(
            "project/serve",
            "echo up; until [ -e gate ]; do sleep 0.02; done; echo out of memory; exit 3",
        );
        let _person = world.terminal((120, 40), &["claude", "go"]);
        hand.send(Reply::bash("ct-use web --until up && sh serve")).unwrap();
        model.wait_for_results(1);
        let persons_wait = world.call(&["ct-read", "web", "--wait"]).start();
        world.write("project/gate", "");
        persons_wait.finish().exits(3);
        for count in [2, 3] {
            hand.send(next_step.clone()).unwrap();
            model.wait_for_results(count);
            let told = model
                .requests()
                .iter()
                .map(|request| request.0.to_string())
                .max_by_key(String::len)
                .unwrap();
            let news = r"`sh serve` in window web has ended with exit code 3. Its last output:\nup\nout of memory";
            assert_eq!(told.matches(news).count(), 1, "{told}");
        }
    }
}

#[test]
fn allowed_keys_need_no_dialog_until_the_program_ends_and_rules_still_hold() {
    let (model, hand) = puppet();
    let rules = json!({"allow": ["Bash(cat:*)"], "deny": ["Bash(ct-send db drop Enter)"], "ask": ["Bash(ct-send db risky:*)"]});
    let asked = r#"echo '{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"deny","message":"asked"}}}'"#;
    let hooks = json!({"PermissionRequest": [{"hooks": [{"type": "command", "command": asked}]}]});
    let world = installed(&model, json!({"permissions": rules, "hooks": hooks}));
    let _claude = world.terminal((120, 40), &["claude", "go"]);
    let mut count = 0;
    let mut call = |command: &str| {
        hand.send(Reply::bash(command)).unwrap();
        count += 1;
        model.wait_for_results(count).pop().unwrap()
    };
    call("ct-use db --detach && cat");
    assert!(call("ct-send db early Enter").contains("asked"));

    // A key that follows a change in the list too closely is dropped.
    eventually(|| {
        Some(world.run(&["ct-inbox"]).ok()).filter(|it| !it.is_empty()).map_or(Ok(()), Err)
    });
    let inbox = world.terminal((100, 30), &["ct-inbox"]);
    inbox.wait_for("db");
    eventually(|| {
        inbox.press(&["Down"]);
        let screen = inbox.screen();
        if screen.contains("allow ct-send") { Ok(()) } else { Err(screen) }
    });
    inbox.press(&["s"]);
    inbox.wait_for("stop allowing");
    let sent = call("ct-send db 'select 1' Enter");
    assert!(!sent.contains("asked"), "{sent}\n{}", inbox.screen());
    wait_in(&world, "db", "select 1\nselect 1\n");
    assert!(call("ct-send db drop Enter").contains("denied"));
    for other in
        ["ct-send db risky Enter", "ct-send db \"$USER\" Enter", "ct-send db a; ct-send db b"]
    {
        assert!(call(other).contains("asked"), "{other}");
    }
    call("ct-send db C-d");
    world.run(&["ct-read", "db", "--wait"]).ok();
    assert!(call("ct-send db 'select 1' Enter").contains("asked"));
}
