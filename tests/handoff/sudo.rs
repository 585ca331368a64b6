//! sudo and su, with stand-ins.

use crate::support::*;
use serde_json::json;
use testkit::{Run, SUDO, Terminal, World};

pub fn world_with_sudo() -> World {
    let world = world();
    world.script("sudo", SUDO);
    world
}

pub fn confirm_and_answer(person: &Terminal) {
    person.wait_for("Press Enter");
    person.press(&["Enter"]);
    person.wait_for("[sudo] password:");
    person.press(&["hunter2", "Enter"]);
}

#[test]
fn sudo_waits_for_a_key_and_its_password_serves_one_command() {
    let world = world_with_sudo();
    let person = attend(&world);
    let call = hand_off(&world, "touch began; sudo true && sudo echo one");
    person.wait_for("Press Enter");
    person.press(&["x", "Up"]);
    assert_eq!(status(&world)["current"]["running"], false);
    assert!(!world.path("project/began").exists());
    confirm_and_answer(&person);
    assert_eq!(call.finish().ok(), "[sudo] password: \none\n");
    world.run(&["sudo", "-n", "true"]).exits(1);
}

#[test]
fn the_password_serves_no_other_call_meanwhile_and_none_after_ctrl_c() {
    let world = world_with_sudo();
    let person = attend(&world);
    let first = hand_off(&world, "sudo sh -c 'echo at $((6 * 7)); read x'");
    confirm_and_answer(&person);
    person.wait_for("at 42");
    let _second = hand_off(&world, "sudo touch ran");
    wait_for_pending(&world, 2);
    person.press(&["C-c"]);
    first.finish().exits(130);
    assert!(!world.path("home/ticket").exists() && !world.path("project/ran").exists());
}

#[test]
fn the_person_can_decline_sudo_and_su() {
    let world = world_with_sudo();
    let person = attend(&world);
    world.script("su", "#!/bin/sh\n");
    for (command, key, code) in [("sudo true", "n", 2), ("su -c true", "C-c", 130)] {
        let call = hand_off(&world, &format!("touch ran; {command}"));
        person.wait_for(&format!("{command}\nIt runs as another user"));
        person.press(&[key]);
        call.finish().exits(code).says("nothing was run");
    }
    assert!(!world.path("project/ran").exists());
}

#[test]
fn a_sudo_that_needs_no_password_needs_no_person() {
    let world = world_with_sudo();
    world.write("home/rules", "    (ALL) NOPASSWD: ALL\n");
    assert_eq!(hand_off(&world, "sudo -u x echo a; exit 4").finish().exits(4).stdout, "a\n");
    world.write("home/rules", "    (ALL) ALL\n    (root) NOPASSWD: /usr/bin/echo\n");
    assert_eq!(hand_off(&world, "sudo echo b").finish().ok(), "b\n");
    assert_eq!(status(&world)["running"], false);

    let _calls = ["sudo echo c; sudo touch ran", "sudo echo d; gh auth login"]
        .map(|command| hand_off(&world, command));
    wait_for_pending(&world, 2);
}

#[test]
fn such_a_sudo_keeps_to_the_time_limit() {
    let world = world_with_sudo();
    world.write("home/rules", "    (ALL) NOPASSWD: ALL\n");
    let within = |limit, command| world.run(&["handoff-exec", "run", "-t", limit, "--", command]);
    assert_eq!(within("600", "sudo echo a; exit 4").exits(4).stdout, "a\n");
    // The call is over only once `sleep` has let go of its output.
    within("1", "sudo sleep 600; touch ran").exits(124).says("out of time");
    assert!(!world.path("project/ran").exists());
}

#[test]
fn without_routing_the_gate_denies_only_a_sudo_that_would_ask() {
    let world = world_with_sudo();
    world.script("true", "#!/bin/sh\ntouch ~/ran\n");
    let is_denied = |command: &str| {
        let call = json!({"tool_name": "Bash", "tool_input": {"command": command}});
        let answer = world.call_unprivileged(&["handoff-gate"]).run_with(call.to_string()).ok();
        assert!(answer.is_empty() || answer.contains("deny"), "{answer}");
        !answer.is_empty()
    };
    assert!(is_denied("sudo true"));
    world.write("home/rules", "    (ALL) ALL\n    (root) NOPASSWD: /usr/bin/echo\n");
    assert!(!is_denied("sudo echo a") && is_denied("sudo echo a; sudo true"));
    world.write("home/rules", "    (ALL) NOPASSWD: ALL\n");
    assert!(!is_denied("sudo true \"$A\"") && is_denied("sudo true; gh auth login"));
    assert!(!world.path("home/ran").exists());
}

#[test]
fn sudo_rs_does_not_lend_its_cached_password_either() {
    let world = world();
    world.script("sudo", &SUDO.replace("a password is", "interactive authentication is"));
    world.write("home/ticket", "");
    let person = attend(&world);
    let _call = hand_off(&world, "sudo touch ran");
    person.wait_for("Press Enter");
    assert!(!world.path("project/ran").exists());
}
