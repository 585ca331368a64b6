//! The watcher in the `handoff` window, and watchers that nobody attends.

use crate::support::*;
use testkit::{Run, World};

fn unattended(world: &World, command: &str) -> testkit::Running {
    world.call(&["handoff-exec", "run", command]).env("CLAUDE_CODE_SESSION_ATTENDED", "0").start()
}

#[test]
fn requests_that_find_no_watcher_start_one_which_only_the_person_types_into() {
    let world = world();
    let calls = [(); 3].map(|()| ask(&world, "read -sp 'Secret: ' x; echo ${#x}"));
    for call in &calls {
        call.wait_for_stderr("attach -t claude:0");
    }
    assert_eq!(world.tmux(&["list-windows", "-a", "-F", "#W"]), "handoff\n");
    world.run(&["ct-send", "handoff", "x", "Enter"]).exits(2);
    world.run(&["ct-run", "handoff", "-f", "true"]).exits(2);
    let person = world.terminal((100, 30), &["claude-term", "attach", "handoff"]);
    for turn in 1..=3 {
        testkit::eventually(|| {
            let screen = person.screen();
            if screen.matches("\nSecret:").count() == turn { Ok(()) } else { Err(screen) }
        });
        person.press(&["open sesame", "Enter"]);
    }
    for call in calls {
        assert_eq!(call.finish().ok(), "Secret: 11\n");
    }
    assert_stored_nowhere(&world, "open sesame");
}

#[test]
fn start_and_stop_can_be_repeated() {
    let world = world();
    for _ in 0..3 {
        assert!(world.run(&["handoff-exec", "start"]).ok().contains("attach with: tmux"));
        let pid = status(&world)["pid"].clone();
        world.run(&["handoff-exec", "start"]).ok();
        assert_eq!(status(&world)["pid"], pid);
        world.run(&["handoff-exec", "stop"]).ok();
        assert_eq!(status(&world)["running"], false);
    }
    assert_eq!(world.run(&["handoff-exec", "stop"]).ok(), "no watcher is running\n");
}

#[test]
fn a_terminal_takes_over_from_the_window_with_its_queue() {
    let world = world();
    let running = ask(&world, "read x");
    wait_for_pending(&world, 1);
    let queued = [2, 3].map(|number| {
        let call = ask(&world, &format!("echo {number} >> order"));
        wait_for_pending(&world, number);
        call
    });
    let person = world.terminal((200, 30), &["handoff-exec", "start", "--foreground"]);
    person.wait_for("takes over when it ends");
    world.tmux(&["send-keys", "-t", "claude:handoff", "Enter"]);
    running.finish().ok();
    queued.into_iter().for_each(|call| drop(call.finish().ok()));
    person.wait_for("#2 exit 0");
    assert_eq!(world.read("project/order"), "2\n3\n");
    assert_eq!(status(&world)["projects"][0]["done"], 3);

    let second = world.lasting_terminal((200, 30), &["handoff-exec", "start", "--foreground"]);
    second.wait_for("already running in terminal");
}

#[test]
fn without_keys_only_flows_that_need_none_are_served() {
    for start in ["--no-attend", "--foreground"] {
        let world = world();
        world.script("aws", "#!/bin/sh\necho 'enter the code ABCD-EFGH'; sleep 1; echo in\n");
        world.script("op", "#!/bin/sh\nprintf 'Password: '; read x; touch ran\n");
        let watcher = world.call(&["handoff-exec", "start", start]).start();
        watcher.wait_for_stdout("keys");
        assert_eq!(
            hand_off(&world, "aws sso login").finish().ok(),
            "enter the code ABCD-EFGH\nin\n"
        );
        testkit::wait_for_text("ABCD-EFGH", || world.read("home/desktop"));
        hand_off(&world, "ssh-keygen -f ran").finish().exits(2).says("takes no keys");
        hand_off(&world, "op signin").finish().exits(1).says("`Password:`").says("takes no keys");
        assert!(!world.path("project/ran").exists());
    }
}

#[test]
fn an_unattended_run_waits_only_for_a_person_who_is_there() {
    let world = world();
    let refused =
        || unattended(&world, "gh auth login").finish().exits(2).says("no attended watcher");
    refused();
    assert_eq!(status(&world)["running"], false);
    world.run(&["handoff-exec", "start", "--no-attend"]).ok();
    refused();
    world.run(&["handoff-exec", "start"]).ok();
    refused();
    let person = world.terminal((100, 30), &["claude-term", "attach", "handoff"]);
    person.wait_for("commands that need you");
    assert_eq!(unattended(&world, ": ask; echo served").finish().ok(), "served\n");
}
