//! Bad input, and parts that die.

use crate::support::*;
use testkit::{Run, World, eventually};

fn window_folders(world: &World) -> usize {
    world
        .run(&["find", "../tmp", "-path", "*.claude-term/windows/*", "-prune"])
        .stdout
        .lines()
        .count()
}

fn kill_recorder(world: &World) {
    world.run(&["kill", "-9", &recorder_of(world, "w")]).ok();
}

in_shells!(exit_is_reported_and_leaves_nothing: bash zsh fish dash);
fn exit_is_reported_and_leaves_nothing(shell: &str) {
    let world = world(shell);
    let ran = world.ct("exit 3").exits(125).says("exited");
    // Without hooks, nothing tells the code.
    assert!(shell == "dash" || ran.stderr.contains("code 3"), "{ran:?}");
    assert_eq!(window_folders(&world), 0);
    assert_eq!(world.ct("echo again").ok(), "again\n");
}

#[test]
fn a_killed_window_or_server_is_reported() {
    let world = world("bash");
    for kill in [&["kill-window", "-t", "claude:w"][..], &["kill-server"]] {
        let call = world.ct_in_background(&[], "sleep 100");
        world.tmux(kill);
        call.finish().exits(125).says("killed");
        assert_eq!(window_folders(&world), 0);
    }
}

#[test]
fn a_dead_pane_that_remains_is_reported() {
    let world = world("dash");
    world.ct("true").ok();
    world.tmux(&["set", "-p", "-t", "claude:w", "remain-on-exit", "on"]);
    world.ct("exit").exits(125);
    assert_eq!(world.ct("echo again").ok(), "again\n");
}

in_shells!(a_dead_or_replaced_recorder_is_started_again: bash zsh fish dash);
fn a_dead_or_replaced_recorder_is_started_again(shell: &str) {
    let world = world(shell);
    world.ct("export KEPT=yes").ok();
    kill_recorder(&world);
    assert_eq!(world.ct("echo $KEPT").ok(), "yes\n");
    world.tmux(&["pipe-pane", "-t", "claude:w", "cat > /dev/null"]);
    assert_eq!(world.ct("echo $KEPT").ok(), "yes\n");

    let call = world.ct_in_background(&[], &format!("{GATE}; echo once >> log"));
    kill_recorder(&world);
    call.finish().exits(125).says("recorder");
    world.ct("true").exits(2).says("busy");
    open_gate(&world);
    world.wait_for_state("idle");
    assert_eq!(world.ct("cat log").ok(), "once\n");
}

#[test]
fn a_key_that_comes_late_runs_nothing() {
    let world = world("bash");
    world.ct("true").ok();
    world.wait_for_state("idle");
    // A key binding keeps the shell from reading, with no sign that it is busy.
    world.ct(r#"bind -x '"\C-t": touch stuck; until [[ -e gate ]]; do :; done'"#).ok();
    world.wait_for_state("idle");
    world.keys(&["C-t"]);
    eventually(|| world.path("project/stuck").exists().then_some(()).ok_or_else(String::new));
    world.run(&["ct-run", "w", "-t", "0.5", "touch late"]).exits(2);
    open_gate(&world);
    assert_eq!(world.ct("ls").ok(), "gate  stuck\n");
}

#[test]
fn a_reader_that_falls_behind_the_log_is_told() {
    let world = world("bash");
    world
        .run(&[
            "ct-run",
            "w",
            "--detach",
            "yes $(printf %0199d 0) | head -c 69000000; echo; echo last",
        ])
        .ok();
    testkit::wait_for_text("idle", || world.listed("w").to_string());
    let end = world.run(&["sh", "-c", "ct-read w --wait | tail -1"]).says("missing");
    assert_eq!(end.stdout, "last\n");
}

#[test]
fn bad_input_is_refused_before_anything_is_made() {
    let mut world = world("bash");
    world
        .run(&["ct-run", "w", "-C", "missing", "true"])
        .exits(2)
        .says("missing is not a directory");
    world.run(&["claude-term", "new", "w", "missing"]).exits(2).says("not a directory");
    world.run(&["ct-run", "w"]).exits(2).says("empty");
    world.call(&["ct-run", "w"]).run_with(b"echo \xff").exits(2).says("UTF-8");
    world.run(&["ct-run", "w", "--until", "(", "true"]).exits(2).says("unclosed");
    world.run(&["ct-run", "w", "-t", "0", "true"]).exits(2).says("seconds");
    world
        .call(&["ct-run", "w", "echo long"])
        .env("CLAUDE_TERM_MAXLEN", "5")
        .run()
        .exits(2)
        .says("-f");
    world.call(&["ct-run", "w", "true"]).env("SHELL", "/no/shell").run().exits(2).says("SHELL");
    world
        .call(&[world.which("ct-run").to_str().unwrap(), "w", "true"])
        .env("PATH", "/nowhere")
        .run()
        .exits(2)
        .says("install tmux");
    let untouched = World::new();
    untouched.script("tmux", "#!/bin/sh\necho tmux 3.1c\n");
    untouched.ct("true").exits(2).says("3.1c is too old");
    assert_eq!(window_folders(&world), 0);

    world.set("CLAUDE_TERM_MAXLEN", "5");
    assert_eq!(world.run(&["ct-run", "w", "-f", "echo long"]).ok(), "long\n");
}

#[test]
fn an_odd_and_long_socket_path_works() {
    let mut world = world("zsh");
    let dir = world.path(&format!("tmp/a b%H#{{x}}'$x{}", "d".repeat(45)));
    std::fs::create_dir(&dir).unwrap();
    world.set("TMUX_TMPDIR", dir);
    let zsh = world.ct("echo zsh");
    world.set("SHELL", world.which("bash"));
    let bash = world.run(&["ct-run", "other", "shopt -q login_shell && ! shopt -oq posix"]);
    world.tmux(&["kill-server"]);
    assert_eq!((zsh.ok(), bash.ok()), ("zsh\n".to_owned(), String::new()));
}
