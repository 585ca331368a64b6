//! A recorder or a tmux server that does not answer. A call that hung would fail its test.

use crate::support::*;
use testkit::World;

/// Resumes the process when dropped, also if the test fails.
struct Stopped<'a>(&'a World, String);

impl Stopped<'_> {
    fn new(world: &World, pid: String) -> Stopped<'_> {
        world.run(&["kill", "-STOP", &pid]).ok();
        Stopped(world, pid)
    }
}

impl Drop for Stopped<'_> {
    fn drop(&mut self) {
        self.0.run(&["kill", "-CONT", &self.1]);
    }
}

#[test]
fn a_stopped_recorder_holds_up_no_call_and_hides_no_other_window() {
    let world = world("bash");
    world.ct("echo before").ok();
    world.run(&["ct-run", "other", "true"]).ok();
    let recorder = recorder_of(&world, "w");
    let stopped = Stopped::new(&world, recorder.clone());
    world.run(&["ct-run", "w", "-t", "1", "touch late"]).exits(2).says("does not answer");
    world.run(&["ct-send", "w", "-t", "1", "touch late", "Enter"]).exits(2).says("does not answer");
    world.run(&["ct-read", "w", "--until", "x", "-t", "1"]).exits(2).says("does not answer");
    assert!(world.run(&["ct-read", "w"]).ok().contains("before"));
    assert!(world.listed("other")["state"] == "idle" && world.listed("w")["name"] == "w");
    world.run(&["claude-term", "status"]).ok();
    drop(stopped);
    assert_eq!((world.ct("ls").ok(), recorder_of(&world, "w")), (String::new(), recorder));
}

#[test]
fn a_recorder_that_stops_during_a_call_does_not_outlast_its_limit() {
    let world = world("bash");
    let call = world.ct_in_background(&[], GATE);
    let _stopped = Stopped::new(&world, recorder_of(&world, "w"));
    call.signal(testkit::Signal::TERM);
    call.finish().exits(130).says("still running");
}

fn every_limit_holds(world: &World) {
    for words in [
        &["ct-run", "new", "-t", "1", "touch late"][..],
        &["ct-read", "w", "-t", "1"],
        &["claude-term", "list"],
    ] {
        world.run(words).exits(2).says("tmux server does not answer");
    }
    world.run(&["claude-term", "status"]).ok();
}

#[test]
fn a_stopped_tmux_server_holds_up_no_call() {
    let world = world("bash");
    world.ct("true").ok();
    let stopped = Stopped::new(&world, world.pane_fact("#{pid}"));
    every_limit_holds(&world);
    world.run(&["ct-run", "w", "-t", "1", "touch late"]).exits(2);
    drop(stopped);
    assert_eq!(world.ct("ls").ok(), "");
}

#[cfg(target_os = "linux")]
#[test]
fn a_tmux_server_out_of_descriptors_holds_up_no_call() {
    let world = world("bash");
    world.ct("true").ok();
    let server = world.pane_fact("#{pid}");
    let limit =
        |soft: &str| world.run(&["prlimit", "--pid", &server, &format!("--nofile={soft}:")]);
    limit("6").ok();
    let listed = world.run(&["claude-term", "list"]);
    let opened = world.run(&["ct-run", "new", "-t", "1", "true"]);
    limit("256").ok();
    listed.exits(2).says("descriptors");
    opened.exits(2).says("descriptors");
}
