//! The watcher's side of a plain call that asks on its own terminal.

use crate::routing::{plain_call, wait_in};
use crate::support::*;
use testkit::{Run, Running, World, tools_dir, wait_for_text};

const ASKS: &str = "printf 'Pass''word: ' >/dev/tty; read x </dev/tty && echo \"got $x\"";

fn question(world: &World) -> Running {
    plain_call(world, ASKS, "out").start()
}

fn output(world: &World, call: Running, code: i32) -> String {
    call.finish().exits(code);
    world.read("tmp/tasks/out")
}

#[test]
fn it_waits_its_turn_and_takes_no_key_from_before() {
    let world = world();
    let person = attend(&world);
    let before = ask(&world, "until [ -e go ]; do sleep 0.05; done");
    wait_for_pending(&world, 1);
    let call = question(&world);
    wait_for_pending(&world, 2);
    person.press(&["early", "Enter"]);
    person.wait_for("early");
    world.write("project/go", "");
    before.finish().ok();
    assert!(person.wait_for("\nPassword:").contains(&format!("#2 project: {ASKS}")));
    assert!(world.run(&["claude-term", "status"]).ok().starts_with("waiting for you: handoff ("));
    person.press(&["late", "Enter"]);
    assert_eq!(output(&world, call, 0), "got late\n");
    person.wait_for("#2 answered");
}

#[test]
fn it_is_answered_from_the_inbox() {
    let world = world();
    let call = question(&world);
    wait_for_text("handoff", || world.run(&["ct-inbox"]).ok());
    let person = world.terminal((44, 20), &["ct-inbox"]);
    person.wait_for("Enter answer here");
    person.press(&["Enter"]);
    person.wait_for("\nPassword:");
    person.press(&["remote", "Enter"]);
    assert_eq!(output(&world, call, 0), "got remote\n");
}

#[test]
fn a_deny_pattern_or_a_watcher_without_keys_declines_it() {
    let world = world();
    world.write(CONFIG, "[gate]\ndeny = ['^printf']\n");
    assert!(!output(&world, question(&world), 1).contains("got"));
    assert_eq!(status(&world)["running"], false);

    world.write(CONFIG, "");
    world.run(&["handoff-exec", "start", "--no-attend"]).ok();
    assert!(!output(&world, question(&world), 1).contains("got"));
}

#[test]
fn a_watcher_of_the_first_release_gives_way_once_it_is_idle() {
    let world = world();
    world.write(CONFIG, ALLOW);
    let old = || world.command(tools_dir().join("released/handoff-exec"));
    old().arg("start").run().ok();
    let running = old().args(["run", ": ask; until [ -e go ]; do sleep 0.05; done"]).start();
    wait_for_pending(&world, 1);
    let queued = old().args(["run", ": ask; echo kept"]).start();
    wait_for_pending(&world, 2);
    let call = question(&world);
    wait_in(&world, "activity", "printf");
    world.write("project/go", "");
    running.finish().ok();
    assert_eq!(queued.finish().ok(), "kept\n");
    wait_in(&world, "handoff", "\nPassword:");
    world.tmux(&["send-keys", "-t", "claude:handoff", "new", "Enter"]);
    assert_eq!(output(&world, call, 0), "got new\n");
}

#[test]
fn a_watcher_of_the_first_release_still_passes_exports_on() {
    let world = world();
    world.write(CONFIG, ALLOW);
    world.command(tools_dir().join("released/handoff-exec")).arg("start").run().ok();
    let pid = status(&world)["pid"].clone();
    crate::routing::bash(&world, "ct-use handoff && : ask; export A=1 PATH=/op:$PATH").ok();
    assert_eq!(crate::routing::bash(&world, "echo $A ${PATH%%:*}").ok(), "1 /op\n");
    assert_eq!(status(&world)["pid"], pid);
}
