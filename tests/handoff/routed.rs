//! Calls that come through ct-route: to the watcher, and to ordinary windows that need the person.

use crate::routing::{bash, bash_call};
use crate::sudo::world_with_sudo;
use crate::support::*;
use crate::telling::status_line;
use testkit::{Run, World, wait_for_text};

const DEVICE_LOGIN: &str = "#!/bin/sh
echo 'Open https://example.com/device and enter the code ABCD-EFGH'
until [ -e approved ]; do sleep 0.02; done";

#[test]
fn exports_and_a_cd_reach_the_sessions_later_calls() {
    for shell in ["bash", "zsh"] {
        let mut world = world();
        world.set("SHELL", world.which(shell));
        world.set("GONE", "x");
        world.script("op", "#!/bin/sh\necho \"export OP_SESSION_a='t k' PATH=/op:\\$PATH\"\n");
        let _person = attend(&world);
        let signed_in = bash(&world, r#"ct-use handoff && eval "$(op signin)"; unset GONE; cd /"#);
        assert_eq!(signed_in.ok(), "");
        assert_eq!(world.read("tmp/cwd"), "/\n");
        for ending in ["export A=1; exit 3", "trap : EXIT; export B=2; (exit 3)"] {
            bash(&world, &format!("ct-use handoff && : ask; {ending}")).exits(3);
        }
        let show = r#"echo "$OP_SESSION_a ${PATH%%:*} $A$B [$GONE]""#;
        for prefix in ["", "ct-use handoff && : ask; "] {
            assert_eq!(bash(&world, &format!("{prefix}{show}")).ok(), "t k /op 12 []\n");
        }
        assert_eq!(bash(&world, "echo \"[$PAGER$GIT_EDITOR]\"").ok(), "[]\n");
        let other = bash_call(&world, "echo \"[$A]\"").env("CLAUDE_CODE_SESSION_ID", "two").run();
        assert_eq!(other.ok(), "[]\n");
    }
}

#[test]
fn a_sudo_with_no_password_runs_in_the_hidden_shell() {
    let world = world_with_sudo();
    world.write("home/rules", "    (ALL) NOPASSWD: ALL\n");
    let ran = bash(&world, "ct-use handoff && sudo echo 'it'\\''s'; [ ! -t 1 ] && cd /");
    assert_eq!((ran.ok(), world.read("tmp/cwd")), ("it's\n".into(), "/\n".into()));
    assert_eq!(status(&world)["running"], false);
}

fn wait_for_desktop(world: &World, wanted: &str) -> String {
    wait_for_text(wanted, || world.read("home/desktop"))
}

#[test]
fn a_login_in_an_ordinary_window_calls_the_person_though_it_shows_no_prompt() {
    for command in ["aws sso login", "corp-login"] {
        let world = world();
        world.script(command.split(' ').next().unwrap(), DEVICE_LOGIN);
        let call = bash_call(&world, &format!("ct-use cloud && {command}")).start();
        call.wait_for_stderr("attach -t claude:0");
        assert!(wait_for_desktop(&world, "attach -t claude:0").contains("in window cloud"));
        assert_eq!(status_line(&world), "waiting for you: cloud\n");
        wait_for_text("1", || world.tmux(&["display", "-p", "#{window_bell_flag}"]));
        world.write("project/approved", "");
        call.finish().ok();
        assert_eq!(wait_for_desktop(&world, "exit 0").matches("needs you").count(), 1);
        assert_eq!(status_line(&world), "");
        assert_eq!(status(&world)["running"], false);
    }
}

#[test]
fn so_does_a_prompt_and_the_call_waits_if_the_gate_foresaw_it() {
    let world = world();
    bash(&world, "ct-use quiet && echo https://example.com/login; seq 500; sleep 2").ok();
    bash(&world, "ct-use repl && read -ep '>>> ' x").exits(124);
    bash(&world, "ct-use sign && read -sp 'Passphrase: ' x").exits(124);
    let shown = wait_for_desktop(&world, "in window sign");
    assert_eq!(shown.matches("needs you").count(), 1, "{shown}");

    let call = bash_call(&world, "ct-use keys && ssh-keygen -t ed25519 -f key").start();
    wait_for_desktop(&world, "in window keys");
    for prompt in ["Enter passphrase", "again"] {
        call.wait_for_stderr(prompt);
        world.tmux(&["send-keys", "-t", "claude:keys", "correct horse", "Enter"]);
    }
    assert!(call.finish().ok().contains("has been saved"));
}

#[test]
fn an_unattended_login_in_an_ordinary_window_fails_at_once() {
    let world = world();
    world.script("aws", DEVICE_LOGIN);
    let mut call = bash_call(&world, "ct-use cloud && aws sso login");
    call.env("CLAUDE_CODE_SESSION_ATTENDED", "0").run().exits(2).says("unattended");
}
