//! A watcher whose folder is cleared away, or that is stopped.

use crate::support::*;
use testkit::{Run, Signal, World};

fn remove_state(world: &World) {
    world.run(&["sh", "-c", r#"rm -r "$TMUX_TMPDIR"/tmux-*/default.claude-term/handoff"#]).ok();
}

#[test]
fn it_is_found_again_after_its_folder_is_removed() {
    let world = world();
    let person = attend(&world);
    let pid = status(&world)["pid"].clone();
    let call = ask(&world, "read -p 'Go? ' x; export A=1; echo went");
    person.wait_for("\nGo?");
    world.run(&["sh", "-c", r#"rm -r "$TMUX_TMPDIR"/tmux-*/default.claude-term"#]).ok();
    assert_eq!(status(&world)["pid"], pid);
    person.press(&["Enter"]);
    assert!(call.finish().ok().ends_with("went\n"));

    remove_state(&world);
    assert_eq!(ask(&world, "echo again").finish().ok(), "again\n");
    person.wait_for("#2 exit 0");
    remove_state(&world);
    assert_eq!(world.run(&["handoff-exec", "stop"]).ok(), "the watcher has stopped\n");
    assert_eq!(status(&world)["running"], false);
}

#[test]
fn a_stopped_watcher_hangs_nobody_and_runs_nothing_late() {
    let world = world();
    let watcher = world.call(&["handoff-exec", "start", "--foreground"]).start();
    watcher.wait_for_stdout("watching");
    let holding = ask(&world, "until [ -e go ]; do sleep 0.05; done");
    wait_for_pending(&world, 1);
    let queued = ask(&world, "touch ran");
    wait_for_pending(&world, 2);
    watcher.signal(Signal::STOP);

    queued.signal(Signal::TERM);
    queued.finish().exits(130).says("nothing was run");
    world
        .run(&["handoff-exec", "run", "-t", "1", ": ask; touch ran"])
        .exits(124)
        .says("nothing was run");
    world.run(&["handoff-exec", "status"]).exits(2).says("does not answer");
    world.write("project/go", "");
    watcher.signal(Signal::CONT);
    holding.finish().ok();
    assert_eq!(ask(&world, "ls").finish().ok(), "go\n");

    watcher.signal(Signal::STOP);
    assert_eq!(world.run(&["handoff-exec", "stop"]).ok(), "the watcher has stopped\n");
    watcher.finish().ok();
}

#[test]
fn a_restored_shell_that_is_called_handoff_is_neither_in_the_way_nor_taken() {
    let world = world();
    world.tmux(&["new-session", "-d", "-s", "claude", "-n", "handoff"]);
    let pane = world.tmux(&["display", "-p", "-t", "claude:0", "#{pane_id} #{pane_pid}"]);
    assert_eq!(ask(&world, "echo served").finish().ok(), "served\n");
    assert_eq!(world.tmux(&["display", "-p", "-t", "claude:0", "#{pane_id} #{pane_pid}"]), pane);
}
