//! Several readers and viewers of one window.

use crate::support::*;
use claude::Caller;
use testkit::{Run, World};
use windows::protocol::{Event, Request, State, Status};

/// Says a line back for each that is written to the file `lines`, as a test watcher does.
const WATCHER: &str = "touch lines; tail -n +1 -f lines";

fn append(world: &World, line: &str) {
    world.run(&["sh", "-c", &format!("echo {line} >> lines")]).ok();
}

#[test]
fn until_matches_only_what_this_reader_has_not_been_given() {
    let world = world("bash");
    let until = |session| agent(&world, session, &["ct-read", "w", "--until", "PASS|FAIL"]);
    append(&world, "PASS 1");
    assert_eq!(
        agent(&world, "a", &["ct-run", "w", "--until", "PASS", WATCHER]).run().ok(),
        "PASS 1\n"
    );
    assert_eq!(until("a").args(["-t", "0.3"]).run().exits(124).stdout, "");
    append(&world, "FAIL 2");
    world.shows("FAIL 2");
    world.run(&["ct-read", "w"]).ok();
    assert_eq!(until("a").run().ok(), "FAIL 2\n");
    assert_eq!(until("b").run().ok(), "PASS 1\nFAIL 2\n");
    append(&world, "PASS 3");
    testkit::wait_for_text("PASS 3", || agent(&world, "a", &["ct-read", "w"]).run().ok());
    until("a").args(["-t", "0.3"]).run().exits(124);
}

#[test]
fn what_a_detached_command_printed_has_not_been_given() {
    let world = world("bash");
    world.run(&["ct-run", "w", "--detach", "echo ready"]).ok();
    assert_eq!(world.run(&["ct-read", "w", "--until", "ready"]).ok(), "ready\n");
}

#[test]
fn looking_moves_no_cursor_and_keeps_the_guard_against_a_late_answer() {
    let world = world("bash");
    let call = |words: &[&str]| agent(&world, "a", words).run();
    call(&["ct-run", "w", "read -p 'Sure? [y/n] ' x; echo got $x"]).exits(124);
    call(&["ct-read", "w", "--new"]).ok();
    world.keys(&["n", "Enter"]);
    world.shows("got n");
    call(&["ct-send", "w", "rm x", "Enter"]).exits(2).says("already answered");
    world.run(&["ct-read", "w", "--new"]).ok();
    world.run(&["ct-read", "w", "--wait"]).ok();
    let mut viewer = connect(&world, "w", Caller::Agent, &Request::Observe(1000));
    while !matches!(next_event(&mut viewer), Event::CaughtUp) {}
    call(&["ct-send", "w", "rm x", "Enter"]).exits(2).says("already answered");
    assert!(call(&["ct-read", "w", "--new"]).ok().contains("got n"));
}

#[test]
fn a_bare_name_is_never_another_projects_window_for_the_agent() {
    let world = world("bash");
    world.write("other/.git/HEAD", "");
    world.call(&["ct-run", "w", "echo theirs"]).current_dir(world.path("other")).run().ok();
    for tool in
        [&["ct-read", "w"][..], &["claude-term", "read", "w"], &["claude-term", "kill", "w"]]
    {
        assert_eq!(agent(&world, "a", tool).run().exits(2).says("no window w").stdout, "");
    }
    assert!(!agent(&world, "a", &["claude-term", "list"]).run().ok().contains("theirs"));
    assert!(world.run(&["ct-read", "w"]).says("w@other").ok().contains("theirs"));
}

#[test]
fn a_subscriber_is_told_each_change_and_who_made_it() {
    let world = world("bash");
    world.ct("true").ok();
    let mut subscriber = connect(&world, "w", Caller::Person, &Request::Subscribe);
    let mut wait = |wanted: &dyn Fn(&Status) -> bool| loop {
        if let Event::Status(status) = next_event(&mut subscriber)
            && wanted(&status)
        {
            return status;
        }
    };
    wait(&|status| status.state == State::Idle);
    let command = "read -p 'Name: ' x; read -p 'Sure? [y/n] ' y; (exit 3)";
    agent(&world, "a", &["ct-run", "w", "--detach", command]).run().ok();
    let asked =
        wait(&|status| matches!(&status.state, State::Waiting(prompt) if prompt.text == "Name:"));
    let last = asked.last.unwrap();
    assert_eq!(
        (&*last.text, last.started_by, last.session_id),
        (command, Caller::Agent, Some("a".into()))
    );
    assert!(asked.waiting_since_ms >= Some(last.started_ms) && asked.typed_by.is_none());
    world.run(&["ct-send", "w", "me", "Enter"]).ok();
    wait(&|status| status.typed_by == Some(Caller::Person));
    agent(&world, "a", &["ct-send", "w", "y", "Enter"]).run().ok();
    assert!(
        !wait(&|status| status.last.as_ref().unwrap().exit_code == Some(3)).last.unwrap().end_seen
    );
    agent(&world, "a", &["ct-read", "w", "--wait"]).run().exits(3);
    wait(&|status| status.last.as_ref().unwrap().end_seen);

    world.keys(&["sleep 100", "Enter"]);
    let typed = wait(&|status| status.state == State::Running).last.unwrap();
    assert_eq!((&*typed.text, typed.started_by), ("sleep 100", Caller::Person));
}

#[test]
fn an_unknown_request_is_answered_and_costs_the_window_nothing() {
    let world = world("bash");
    world.ct("echo kept").ok();
    let mut newer = connect(&world, "w", Caller::Person, &Request::Status { mark_read: false });
    next_event(&mut newer);
    newer.queue(&"RequestOfALaterRelease");
    assert!(matches!(newer.receive::<Event>(None).unwrap(), ipc::Frame::NotUnderstood));
    assert_eq!(newer.version(), Some(windows::protocol::VERSION));
    assert_eq!(world.run(&["ct-read", "w", "--wait"]).ok(), "kept\n");
}

#[test]
fn a_read_shows_the_last_frame_and_what_follows_a_stray_control_string() {
    let world = world("bash");
    world.write(
        "project/loop.js",
        "for (let n = 1; n <= 5; n++) { console.clear(); console.log('frame ' + n) }",
    );
    world.ct("node loop.js").ok();
    let read = world.run(&["ct-read", "w"]).ok();
    assert!(read.contains("frame 5") && !read.contains("frame 4"), "{read}");
    world.run(&["ct-run", "other", r"printf 'x\033P\n'; seq 71 73"]).ok();
    assert!(world.run(&["ct-read", "other"]).ok().contains("71\n72\n73\n"));
}
