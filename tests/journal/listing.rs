//! What `ct-log` shows of a given journal.

use crate::{commands, records};
use claude::Caller;
use config::paths::UserState;
use journal::{End, Entry, Journal, Start, Via};
use std::time::{Duration, SystemTime};
use testkit::{Run, World};

fn start(world: &World, command: &str, change: impl FnOnce(&mut Start, &mut SystemTime)) -> Entry {
    let journal = Journal::of(&UserState::under(&world.path("home/.claude"))).unwrap();
    let project = world.path("project");
    let (cwd, session_id, window) = (&project, Some("5e551011-aaaa"), None);
    let mut start = Start { command, cwd, project: cwd, session_id, via: Via::Plain, window };
    let mut time = SystemTime::now();
    change(&mut start, &mut time);
    journal.start_at(start, time)
}

fn exits(code: u8) -> End<'static> {
    End { exit_code: Some(code), stopped_by: None, output: b"" }
}

#[test]
fn each_option_narrows_the_list() {
    let world = World::new();
    start(&world, "old", |_, time| *time -= Duration::from_secs(7200)).finish(exits(0));
    start(&world, "other", |start, time| {
        (start.project, *time) = ("/other".as_ref(), *time - Duration::from_secs(60));
    })
    .finish(exits(1));
    start(&world, "bad", |start, _| start.session_id = Some("b0b")).finish(exits(3));
    start(&world, "serve", |start, _| (start.via, start.window) = (Via::Window, Some("web")));
    for (options, wanted) in [
        (&[][..], "old bad serve"),
        (&["--all"], "old other bad serve"),
        (&["-n", "2"], "bad serve"),
        (&["-n", "0"], ""),
        (&["--failed"], "bad"),
        (&["--failed", "--all", "-n", "1"], "bad"),
        (&["--session", "5e55"], "old serve"),
        (&["--window", "web"], "serve"),
        (&["--since", "1h"], "bad serve"),
    ] {
        assert_eq!(commands(&world, options).join(" "), wanted, "{options:?}");
    }
    let below = world.write("project/src/file", "").with_file_name("");
    assert!(world.call(&["ct-log"]).current_dir(&below).run().ok().contains("[web] serve"));
    world.write("project/src/.git/HEAD", "");
    assert_eq!(world.call(&["ct-log"]).current_dir(&below).run().ok(), "");
    assert_eq!(world.run(&["claude-term", "log"]).ok(), world.run(&["ct-log"]).ok());
}

#[test]
fn a_record_has_the_promised_fields() {
    let world = World::new();
    let end = End { stopped_by: Some(Caller::Person), output: b"ok 1\nok 2\n", ..exits(130) };
    start(&world, "make test", |start, _| start.cwd = "/work".as_ref()).finish(end);
    let id = records(&world, &[])[0]["id"].take();
    let mut record = world.run(&["ct-log", "show", id.as_str().unwrap(), "--json"]).json();
    for varying in ["id", "project", "started", "duration_ms"] {
        assert!(!record[varying].is_null());
        record[varying] = "…".into();
    }
    insta::assert_snapshot!(format!("{record:#}"));
    let shown = world.run(&["ct-log", "show", id.as_str().unwrap()]).ok();
    assert!(
        shown.contains("stopped by the person") && shown.ends_with("$ make test\nok 1\nok 2\n")
    );
}

#[test]
fn rows_fit_a_phone_and_cannot_move_the_cursor() {
    let world = World::new();
    start(&world, &format!("echo '\x1b[2J'\n{}", "日本語".repeat(30)), |_, _| {})
        .finish(exits(127));
    assert_eq!(world.run(&["ct-log"]).ok().lines().count(), 1);
    let screen = world.lasting_terminal((44, 10), &["ct-log"]).wait_for("…");
    let rows = Vec::from_iter(screen.lines());
    assert!(
        rows[0].contains("exit 127") && rows[1].starts_with("  echo '␛[2J' ↵ 日本"),
        "{screen}"
    );
    assert!(rows[1].ends_with('…'), "{screen}");
}

#[test]
fn following_prints_each_start_and_end_once() {
    let world = World::new();
    let earlier = start(&world, "earlier", |_, _| {});
    let follower = world.call(&["ct-log", "-f"]).start();
    follower.wait_for_stdout("running");
    start(&world, "elsewhere", |start, _| start.project = "/other".as_ref());
    let later = start(&world, "later", |_, _| {});
    follower.wait_for_stdout("later");
    earlier.finish(exits(4));
    later.finish(exits(5));
    let printed = follower.wait_for_stdout("exit 5");
    let last_words = printed.lines().filter_map(|line| line.rsplit(' ').next());
    assert_eq!(Vec::from_iter(last_words), ["earlier", "later", "earlier", "later"]);
}

#[test]
fn following_notices_a_writer_that_is_killed() {
    let world = World::new();
    let writer = world.call(&["sleep", "600"]).start();
    start(&world, "doomed", |_, _| {}).leave_to(writer.pid());
    let follower = world.call(&["ct-log", "-f"]).start();
    follower.wait_for_stdout("running");
    writer.signal(testkit::Signal::KILL);
    follower.wait_for_stdout("lost");
}

#[test]
fn following_starts_before_there_is_a_journal_and_ends_with_its_reader() {
    let world = World::new();
    let pipeline = world.call(&["sh", "-c", "ct-log -f --all --json | head -1"]).start();
    start(&world, "first", |_, _| {});
    assert_eq!(pipeline.finish().json()["command"], "first");
}

#[test]
fn bad_input_is_refused_with_the_next_step() {
    let world = World::new();
    assert_eq!(world.run(&["ct-log"]).ok(), "");
    world.run(&["ct-log", "show", "00000000000"]).exits(2).says("`ct-log --all` lists them");
    world.run(&["ct-log", "show", "../x"]).exits(2).says("11 letters and digits");
    world.run(&["ct-log", "--since", "soon"]).exits(2).says("such as 10m");
    world.write("home/.claude/claude-term/config.toml", "[journal]\nmax_days = 0\n");
    world.run(&["ct-log"]).exits(2).says("line 2");
}
