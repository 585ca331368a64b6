//! An item is there while it is true, and only then.

use crate::handoffs::{self, ask, attend, world};
use crate::support::*;
use serde_json::json;
use testkit::{Run, Signal, World, eventually};

#[test]
fn an_empty_inbox_prints_nothing_and_starts_nothing() {
    let world = World::new();
    assert_eq!(world.run(&["ct-inbox"]).ok() + &status_line(&world), "");
    assert_eq!(world.path("tmp").read_dir().unwrap().count(), 0);
    assert_eq!(world.path("home/.claude").read_dir().unwrap().count(), 0);
}

#[test]
fn each_kind_opens_and_closes_under_follow() {
    let world = world();
    let follow = world.call(&["ct-inbox", "--json", "--follow"]).start();
    let wait_for_changes = |count: usize| {
        eventually(|| {
            let text = follow.wait_for_stdout("");
            if text.matches('\n').count() == count { Ok(lines(&text)) } else { Err(text) }
        })
    };
    world
        .run(&["ct-run", "web", "--detach", "until [ -e go ]; do sleep 0.05; done; (exit 7)"])
        .ok();
    world.write("project/go", "");
    wait_for_changes(1);
    world.run(&["ct-run", "db", "read -p 'Your name: ' x"]).exits(124);
    wait_for_changes(2);
    let person = attend(&world);
    let call = ask(&world, "read x");
    wait_for_changes(3);

    let items = wait_for_kinds(&world, &["prompt", "handoff", "failed"]);
    assert_eq!(
        (&items[0]["window"], &items[0]["project"]),
        (&json!("db"), &json!(world.path("project")))
    );
    assert!(items[2]["summary"].as_str().unwrap().ends_with("(exit 7)"), "{items:?}");
    assert_eq!(status_line(&world), "waiting for you: handoff (: ask; read x), db, web (failed)\n");
    assert!(world.run(&["ct-inbox"]).ok().contains("db@project: Your name:"));

    person.press(&["Enter"]);
    call.finish().ok();
    wait_for_changes(4);
    world.tmux(&["send-keys", "-t", "claude:db", "alice", "Enter"]);
    wait_for_changes(5);
    world.run(&["ct-run", "web", "true"]).ok();
    let changes = wait_for_changes(6);
    let changes: Vec<_> =
        changes.iter().map(|it| format!("{} {}", it["kind"], it["open"])).collect();
    assert_eq!(
        changes.join(" ").replace('"', ""),
        "failed true prompt true handoff true handoff false prompt false failed false"
    );
}

#[test]
fn what_the_agent_drives_or_has_seen_is_no_item() {
    let world = world();
    world.run(&["ct-run", "repl", "python3 -q"]).exits(124);
    world.run(&["ct-send", "repl", "input('Continue? ')", "Enter"]).ok();
    world.write("project/a.py", "x = 1\n");
    world.run(&["ct-run", "debugger", "python3 -m pdb a.py"]).exits(124);
    world.run(&["ct-run", "pager", "seq 999 | less"]).exits(124);
    world.run(&["ct-run", "seen", "false"]).exits(1);
    world.run(&["ct-run", "server", "--detach", "echo https://app.test/login; sleep 600"]).ok();
    world.run(&["ct-run", "stopped", "--detach", "sleep 600"]).ok();
    world.run(&["ct-send", "stopped", "C-c"]).ok();
    // By the time this is one, the others have had longer to become one.
    world.run(&["ct-run", "last", "sleep 1; read -sp 'Password: ' x"]).exits(124);
    assert_eq!(status_line(&world), "waiting for you: last\n");

    world
        .run(&["ct-send", "repl", "y", "Enter", "import getpass; getpass.getpass()", "Enter"])
        .ok();
    assert_eq!(wait_for_kinds(&world, &["prompt", "prompt"])[1]["window"], "repl");
}

#[test]
fn a_login_is_an_item_until_it_has_succeeded() {
    let world = world();
    let login = "echo 'enter the code ABCD-EFGH'; until [ -e go ]; do sleep 0.05; done";
    world.script("aws", &format!("#!/bin/sh\n{login}; echo Successfully logged in\n"));
    world.run(&["ct-run", "cloud", "--detach", "aws sso login && sleep 600"]).ok();
    testkit::wait_for_text("ABCD-EFGH", || world.run(&["ct-inbox"]).ok());
    world.write("project/go", "");
    wait_for_kinds(&world, &[]);
}

#[test]
fn an_item_goes_with_the_process_that_raised_it() {
    let world = world();
    world.run(&["ct-run", "db", "read -p 'Password: ' x"]).exits(124);
    let _call = ask(&world, "read x");
    let follow = world.call(&["ct-inbox", "--follow"]).start();
    follow.wait_for_stdout("+ handoff");
    handoffs::kill(&world, &handoffs::status(&world)["pid"]);
    follow.wait_for_stdout("- handoff");

    let state = config::paths::ServerState::beside(
        world.tmux(&["display", "-p", "#{socket_path}"]).trim().as_ref(),
    );
    handoffs::kill(&world, &json!(waiting::Board::at(state.notices()).read()[0].owner.pid));
    follow.wait_for_stdout("- prompt");
    assert_eq!(status_line(&world), "");
}

#[test]
fn a_stopped_watcher_is_named_and_hides_nothing_else() {
    let world = world();
    world.run(&["ct-run", "db", "read -p 'Password: ' x"]).exits(124);
    let watcher = world.call(&["handoff-exec", "start", "--foreground"]).start();
    watcher.wait_for_stdout("watching");
    watcher.signal(Signal::STOP);
    assert_eq!(status_line(&world), "waiting for you: db, handoff (no answer)\n");
}

#[test]
fn following_ends_with_its_reader() {
    let world = world();
    world.run(&["ct-run", "db", "read -p 'Password: ' x"]).exits(124);
    assert!(world.run(&["sh", "-c", "ct-inbox --follow | head -1"]).ok().starts_with("+ prompt"));
}

#[test]
fn items_outlast_the_state_folder() {
    let world = world();
    for name in ["a", "b"] {
        world.run(&["ct-run", name, "read -p 'Password: ' x"]).exits(124);
    }
    let _call = ask(&world, "read x");
    let before = wait_for_kinds(&world, &["prompt", "prompt", "handoff"]);
    world
        .run(&["sh", "-c", r#"mv "$TMUX_TMPDIR"/tmux-*/default.claude-term gone; rm -r gone"#])
        .ok();
    assert_eq!(wait_for_kinds(&world, &["prompt", "prompt", "handoff"]), before);
}

#[test]
fn a_dialog_that_no_hook_reported_is_an_item_but_the_persons_own_menu_is_not() {
    let world = world();
    let session = world.call(&["sleep", "600"]).start();
    let wait = |what: &str| {
        let status =
            json!({"sessionId": "s", "cwd": "/api", "status": "waiting", "waitingFor": what});
        world.write(&format!("home/.claude/sessions/{}.json", session.pid()), status.to_string());
    };
    let follow = world.call(&["ct-inbox", "--follow"]).start();
    wait("sandbox request");
    follow.wait_for_stdout("api: sandbox request");
    wait("dialog open");
    follow.wait_for_stdout("- permission");
    wait("input needed");
    follow.wait_for_stdout("+ question");
    session.signal(Signal::KILL);
    follow.wait_for_stdout("- question");
}

#[test]
fn an_answer_that_leaves_no_trace_on_the_screen_ends_the_item() {
    for (read, key) in [("read -s", "Enter"), ("read -sn1", "y")] {
        let world = world();
        let command = format!("{read} -p 'Password: ' x; touch answered; sleep 600");
        world.run(&["ct-run", "db", &command]).exits(124);
        let follow = world.call(&["ct-inbox", "--follow"]).start();
        follow.wait_for_stdout("+ prompt");
        world.tmux(&["send-keys", "-t", "claude:db", key]);
        follow.wait_for_stdout("- prompt");
        assert_eq!(status_line(&world), "");
    }
}

#[test]
fn a_prompt_stays_one_item_while_its_answer_is_typed() {
    for (window, read) in [("echoed", "read -p"), ("hidden", "read -sp")] {
        let world = world();
        world.run(&["ct-run", window, &format!("{read} 'Passphrase: ' x")]).exits(124);
        let asked = wait_for_kinds(&world, &["prompt"]);
        for key in ["a", "b"] {
            // Not a wait: a person is slower than the time for which output keeps an item open.
            std::thread::sleep(std::time::Duration::from_millis(1200));
            world.run(&["ct-send", window, key]).ok();
            assert_eq!(items(&world), asked, "{window}");
        }
        world.run(&["ct-send", window, "Enter"]).ok();
        wait_for_kinds(&world, &[]);
    }
}

#[test]
fn a_menu_stays_one_item_while_it_is_drawn_again() {
    let world = world();
    let menu = r#"stty -icanon -echo; n=0
        while :; do printf '? Which region?\n❯ choice %s\n  other\n' $((n += 1)); head -c1 >/dev/null; done"#;
    world.write("project/menu", menu);
    world.run(&["ct-run", "w", "sh menu"]).exits(124);
    let asked = wait_for_kinds(&world, &["prompt"]);
    world.run(&["ct-send", "w", "j"]).ok();
    world.wait_for_screen("claude:w", "choice 2");
    assert_eq!(items(&world), asked);
}
