//! A call that cannot be routed runs no part of its command.

use crate::support::*;
use testkit::{Run, World};

const RUNS_ON: &str = "ct-use w && touch ran; touch ran || touch ran\ntouch ran";

#[track_caller]
fn assert_nothing_ran(world: &World) {
    assert!(!world.path("project/ran").exists());
}

#[test]
fn ct_use_must_be_first_and_plain() {
    let world = world("bash");
    for call in [
        "touch ran && ct-use w && true",
        "ct-use w; touch ran",
        "ct-use w || touch ran",
        "(ct-use w && true); touch ran",
        "ct-use $W && true; touch ran",
        "X=1 ct-use w && true; touch ran",
        "c't-u'se w && true; touch ran",
        "ct-use w && touch ran && ct-use v && true",
        "ct-use w --bogus && touch ran",
        "bash -c 'ct-use w && true'; touch ran",
        "ct-use 'a b' && touch ran",
    ] {
        bash(&world, call).exits(2).says("ct-route: ");
        assert_nothing_ran(&world);
    }
    assert!(bash(&world, "ct-use --help").ok().contains("Examples:"));
}

#[test]
fn the_sandbox_the_switch_and_an_unknown_wrapper_refuse() {
    let world = world("bash");
    bash_call(&world, RUNS_ON).env("SANDBOX_RUNTIME", "1").run().exits(2).says("sandboxed shell");
    as_agent(&mut world.call(&["ct-route", &format!("eval \"{RUNS_ON}\"")]))
        .run()
        .exits(2)
        .says("doctor");
    assert_eq!(world.run(&["ct-use", "--session-start"]).ok(), "");

    let settings =
        world.write("project/.claude/settings.local.json", r#"{"sandbox":{"enabled":true}}"#);
    bash(&world, RUNS_ON).exits(2).says("sandbox");
    assert!(world.run(&["ct-use", "--session-start"]).ok().contains("without `ct-use`"));
    std::fs::remove_file(settings).unwrap();

    world.write("home/.claude/claude-term/off", "/\n");
    bash(&world, RUNS_ON).exits(2).says("claude-term on");
    assert_nothing_ran(&world);
    assert_eq!(windows(&world), "");
}

#[test]
fn without_the_prefix_ct_use_stops_its_shell() {
    for shell in ["bash", "zsh"] {
        let world = world(shell);
        for call in [
            RUNS_ON,
            "(ct-use w && true; touch ran); touch ran",
            "u=ct-; ${u}use w && true; touch ran",
        ] {
            let ran = world.run(&[shell, "-c", &world.wrapped("true", call)]).says("was not run");
            assert_ne!(ran.code, 0);
            assert_nothing_ran(&world);
        }
        world.write("project/script", "ct-use w\necho $?\n");
        assert_eq!(world.run(&[shell, "script"]).ok(), "2\n");
    }
}

#[test]
fn a_window_that_was_closed_is_refused_once() {
    let world = world("bash");
    bash(&world, "ct-use w && true").ok();
    world.run(&["claude-term", "kill", "w"]).ok();
    bash_call(&world, "ct-use w && true").env("CLAUDE_CODE_SESSION_ID", "two").run().ok();
    bash(&world, RUNS_ON).exits(2).says("variables and logins are gone");
    assert_nothing_ran(&world);
    bash(&world, "ct-use w && true").ok();
    world.tmux(&["kill-server"]);
    bash(&world, RUNS_ON).exits(2).says("gone");
    bash(&world, "ct-use w && true").ok();
}

#[test]
fn what_is_allowed_unasked_is_safe_unasked() {
    let world = world("bash");
    bash(&world, "ct-use w && true").ok();
    world.tmux(&["new-window", "-d", "-n", "mine"]);
    for call in ["ct-read mine", "ct-use w && ct-read mine"] {
        let ran = bash(&world, call).exits(2);
        assert!((ran.stdout + &ran.stderr).contains("claude-term share mine"));
    }
    for call in [
        "ct-read w --raw",
        "ct-read handoff",
        "ct-use w && ct-read w --raw",
        "unset CLAUDECODE; ct-read w --raw",
    ] {
        let ran = bash(&world, &format!("{call}; (exit $?)")).exits(2);
        assert!((ran.stdout + &ran.stderr).contains("claude-term read"), "{call}");
    }
    bash(&world, "claude-term read mine --raw").ok();

    world.write("other/file", "");
    let elsewhere = |call| bash_call(&world, call).current_dir(world.path("other")).run();
    elsewhere("ct-use w@project && touch ran").exits(2).says("another project");
    world.run(&["claude-term", "share", "mine"]).ok();
    assert_eq!(elsewhere("ct-use mine && ls").ok(), "file\n");
    assert_nothing_ran(&world);
}

#[test]
fn spanning_rules_come_from_every_settings_file() {
    let world = world("bash");
    let rule = "\u{feff}{\r\n\"permissions\": {\"deny\": [\"Bash(echo * | sh)\"]}}\r\n";
    std::fs::create_dir(world.path("project/sub")).unwrap();
    for file in [
        "home/.claude/settings.json",
        "project/.claude/settings.json",
        "project/.claude/settings.local.json",
    ] {
        let path = world.write(file, rule);
        let call = || {
            bash_call(&world, "ct-use w && echo touch ../ran | sh")
                .current_dir(world.path("project/sub"))
                .run()
        };
        call().exits(2).says("Bash(echo * | sh)").says(file);
        world.write(file, "{ broken");
        call().exits(2).says("not valid JSON");
        std::fs::remove_file(path).unwrap();
    }
    assert_nothing_ran(&world);
}
