//! What long uptimes and other people's tmux set-ups do to windows.

use crate::support::*;
use testkit::Run;

fn is_alive(pid: &str) -> bool {
    base::process::inspect(pid.trim().parse().unwrap()).is_some()
}

in_shells!(everything_goes_on_when_the_state_folder_is_removed: bash zsh fish);
fn everything_goes_on_when_the_state_folder_is_removed(shell: &str) {
    let world = world(shell);
    let call = |words: &[&str]| agent(&world, "a", words).run();
    call(&["ct-run", "w", "export KEPT=yes; echo first"]).ok();
    let (recorder, state) = (recorder_of(&world, "w"), state_folder(&world));
    let files = || world.call(&["find", ".", "-name", "hooks.*"]).current_dir(&state).run().ok();
    let before = files();
    // As a person would, and as macOS does.
    for removal in [&["rm", "-r"][..], &["sh", "-c", "find \"$0\" -type f -delete"]] {
        world.call(removal).arg(&state).run();
        assert_eq!(call(&["ct-run", "w", "echo $KEPT"]).ok(), "yes\n");
        assert!(call(&["ct-read", "w", "-a"]).ok().contains("first"));
        assert_eq!((recorder_of(&world, "w"), files()), (recorder.clone(), before.clone()));
    }
    world.run(&["kill", "-9", &recorder]).ok();
    wait_until("the pipe closes", || world.pane_fact("#{pane_pipe}") == "0");
    std::fs::remove_dir_all(&state).unwrap();
    assert_eq!(call(&["ct-run", "w", "echo $KEPT"]).ok(), "yes\n");
    assert_eq!(world.tmux(&["list-windows"]).lines().count(), 1);
}

#[test]
fn what_a_routed_call_exported_outlasts_the_state_folder() {
    let world = world("bash");
    let routed = |line| agent(&world, "a", &["ct-route", &world.wrapped("true", line)]).run();
    routed("ct-use w && export ACCOUNT=staging").ok();
    world.wait_for_state("idle");
    world.call(&["rm", "-r"]).arg(state_folder(&world)).run();
    assert_eq!(routed("ct-use w && echo $ACCOUNT").ok(), "staging\n");
}

#[test]
fn shells_that_were_restored_under_our_names_block_nothing_and_are_not_taken() {
    let world = world("bash");
    let restored = world.write("home/resurrect/restore/pane_contents/pane-0", "ready$ make\nok\n");
    let with_contents = format!("cat {}; exec bash", restored.display());
    world.tmux(&["new-session", "-d", "-s", "claude", "-n", "test", &with_contents]);
    for name in ["env", "build", "activity"] {
        world.tmux(&["new-window", "-d", "-n", name]);
    }
    for (index, name) in ["test", "env", "build", "activity"].into_iter().enumerate() {
        let theirs = format!("claude:{index}");
        world.wait_for_screen(&theirs, "ready$");
        agent(&world, "a", &["ct-run", name, "export MINE=ours"]).run().ok();
        assert_eq!(agent(&world, "a", &["ct-run", name, "echo $MINE"]).run().ok(), "ours\n");
        assert!(!world.screen(&theirs).contains("MINE"));
    }
    world.run(&["claude-term", "share", "build"]).ok();
    assert_eq!(agent(&world, "a", &["ct-run", "build", "echo x$MINE"]).run().ok(), "x\n");
}

#[test]
fn a_window_opens_while_the_last_one_closes() {
    let world = world("dash");
    for round in 0..14 {
        let name = format!("w{round}");
        let closing = world
            .call(&[
                "sh",
                "-c",
                &format!("sleep 0.0{:02}; tmux kill-pane -t claude:=w{}", round * 2, round - 1),
            ])
            .start();
        assert_eq!(world.run(&["ct-run", &name, "echo up"]).ok(), "up\n");
        closing.finish();
    }
}

#[test]
fn tmux_options_do_not_stop_a_window_from_opening() {
    for option in [
        "set -g window-size manual",
        "set -s exit-unattached on",
        "set -g destroy-unattached on",
        "set -g default-command false",
        "set -g default-size 1x1",
    ] {
        let world = world("bash");
        world.write("home/.tmux.conf", option);
        for name in ["w", "second", "w"] {
            assert_eq!(world.run(&["ct-run", name, "echo up"]).ok(), "up\n", "{option}");
        }
        assert_eq!(world.tmux(&["list-windows"]).lines().count(), 2, "{option}");
        let size = if option.contains("manual") { "manual\n" } else { "latest\n" };
        assert_eq!(world.tmux(&["show", "-gv", "window-size"]), size);
    }
}

#[test]
fn a_hook_that_closes_new_windows_is_named() {
    let world = world("bash");
    world.ct("true").ok();
    world.tmux(&["set-hook", "-g", "after-new-window", "kill-window -t claude:second"]);
    world.run(&["ct-run", "second", "-t", "2", "true"]).exits(2).says("after-new-window");
}

#[test]
fn closing_a_window_hangs_up_what_the_agent_left_there() {
    let world = world("bash");
    let leave = |prefix: &str| {
        let line = format!("ct-use w && {{ {prefix} sleep 100 >/dev/null 2>&1 & echo $!; }}");
        agent(&world, "a", &["ct-route", &world.wrapped("true", &line)]).run().ok()
    };
    let (left, kept) = (leave(""), leave("trap \"\" HUP;"));
    assert!(is_alive(&left));
    world.run(&["claude-term", "kill", "w"]).ok();
    wait_until("it is hung up", || !is_alive(&left));
    assert!(is_alive(&kept));
    world.run(&["kill", kept.trim()]).ok();
}
