//! `jsonl-tail`.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::Stdio;
use testkit::{Ran, Run, Running, Signal, World};

fn append(world: &World, name: &str, text: impl AsRef<[u8]>) {
    let path = world.path("project").join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let mut file = fs::File::options().create(true).append(true).open(path).unwrap();
    file.write_all(text.as_ref()).unwrap();
}

fn numbers(range: std::ops::Range<u32>) -> String {
    range.map(|number| format!("{{\"n\": {number}}}\n")).collect()
}

fn start(world: &World, words: &str) -> Running {
    world.command("jsonl-tail").args(words.split(' ')).start()
}

fn tail(world: &World, words: &str) -> Ran {
    start(world, words).finish()
}

#[test]
fn it_prints_the_last_ten_or_as_many_as_asked() {
    let world = World::new();
    append(&world, "a", numbers(0..25) + "{\"half");
    append(&world, "b", "[1]\n[2]");
    assert_eq!(tail(&world, "a").says("line 26").ok(), numbers(15..25));
    assert_eq!(tail(&world, "--from-start a").ok(), numbers(0..25));
    assert_eq!(tail(&world, "-n 1 a b ./a").ok(), numbers(24..25) + "[2]\n");
    assert_eq!(tail(&world, "-n 0 a b").ok(), "");
    assert_eq!(tail(&world, "a missing").exits(2).says("add -f").stdout, "");
    tail(&world, ".").exits(2).says("not a regular file");
}

#[test]
fn a_bad_line_is_reported_with_its_place_and_the_rest_goes_on() {
    let world = World::new();
    append(&world, "a", b"\xef\xbb\xbf{\"a\":\"\\ud83d\"}\r\n\r\n{oops}\n\"\xff\"\n1 2\n 1e999 \n");
    let ran = tail(&world, "a").says("a: line 3, byte 21: not JSON").says("line 4").says("line 5");
    assert_eq!(ran.ok(), "{\"a\":\"\\ud83d\"}\n 1e999 \n");
}

#[test]
fn it_follows_through_absence_half_lines_truncation_and_rotation() {
    let world = World::new();
    append(&world, "other", "0\n");
    let following = start(&world, "--until end other deep/er/log");
    following.wait_for_stdout("0\n");
    append(&world, "deep/er/log", "1\n[2");
    following.wait_for_stdout("1\n");
    append(&world, "deep/er/log", "2]\n");
    following.wait_for_stdout("[22]\n");
    world.write("project/deep/er/log", "\"longer than before\"\n");
    following.wait_for_stdout("before");
    fs::rename(world.path("project/deep/er/log"), world.path("project/old")).unwrap();
    append(&world, "deep/er/log", "4\n");
    following.wait_for_stdout("4\n");
    append(&world, "old", "5\n");
    following.wait_for_stdout("5\n");
    fs::remove_dir_all(world.path("project/deep")).unwrap();
    append(&world, "deep/er/log", "\"end\"\n7\n");
    assert_eq!(following.finish().ok(), "0\n1\n[22]\n\"longer than before\"\n4\n5\n\"end\"\n");
}

#[test]
fn a_line_of_100_mb_comes_out_whole() {
    let world = World::new();
    let text = format!("1\n\"{}\"\n2\n", "x".repeat(100 << 20));
    append(&world, "a", &text);
    assert!(tail(&world, "-n 2 a").ok() == text[2..]);
}

#[test]
fn a_cursor_resumes_after_a_match_a_rotation_and_a_copy() {
    let world = World::new();
    append(&world, "log", numbers(0..5) + "{\"n\": ");
    assert_eq!(tail(&world, "-n 3 --cursor c --until 3 log").ok(), numbers(2..4));
    assert_eq!(tail(&world, "--from-start --cursor c log").ok(), numbers(4..5));
    append(&world, "log", "5}\n");
    fs::rename(world.path("project/log"), world.path("project/older")).unwrap();
    append(&world, "log", numbers(6..8));
    assert_eq!(tail(&world, "-n 0 --cursor c ./log").ok(), numbers(5..8));
    append(&world, "log", numbers(8..9));
    fs::copy(world.path("project/log"), world.path("project/log.1")).unwrap();
    world.write("project/log", numbers(9..20));
    assert_eq!(tail(&world, "--cursor c log").ok(), numbers(8..20));
    assert_eq!(
        tail(&world, "--cursor c --until x -t 0.1 log").exits(124).says("out of time").stdout,
        ""
    );
    tail(&world, "--cursor log log").exits(2).says("not a cursor");
}

#[test]
fn a_signal_repeats_nothing_and_a_kill_skips_nothing() {
    let world = World::new();
    append(&world, "log", numbers(0..3));
    let following = start(&world, "-f --cursor calm log");
    following.wait_for_stdout("2}");
    following.signal(Signal::INT);
    following.finish().exits(130);
    assert_eq!(tail(&world, "--cursor calm log").ok(), "");

    let all = numbers(0..400_000);
    world.write("project/log", &all);
    let mut command = world.call(&["jsonl-tail", "--from-start", "--cursor", "killed", "log"]);
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let (mut pipe, mut before) = (BufReader::new(child.stdout.take().unwrap()), String::new());
    while before.len() < all.len() / 2 {
        pipe.read_line(&mut before).unwrap();
    }
    child.kill().unwrap();
    child.wait().unwrap();
    pipe.read_to_string(&mut before).unwrap();
    let after = tail(&world, "--cursor killed log").ok();
    assert!(all.starts_with(&before) && all.ends_with(&after));
    let repeated = (before.len() + after.len()).checked_sub(all.len());
    assert!(repeated.is_some_and(|bytes| bytes <= 4096) && before.ends_with('\n'), "{repeated:?}");
}

#[test]
#[cfg(target_os = "linux")]
fn a_kill_while_the_reader_lags_repeats_nothing() {
    let (world, all) = (World::new(), numbers(0..50_000));
    world.write("project/log", &all);
    let mut command = world.call(&["jsonl-tail", "--from-start", "--cursor", "c", "log"]);
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let (mut pipe, mut before) = (BufReader::new(child.stdout.take().unwrap()), String::new());
    pipe.read_line(&mut before).unwrap();
    // Once it has begun to print, it sleeps only on a full pipe.
    testkit::wait_for_text(") S ", || world.read(&format!("/proc/{}/stat", child.id())));
    child.kill().unwrap();
    child.wait().unwrap();
    pipe.read_to_string(&mut before).unwrap();
    // What a full disk would leave.
    append(&world, "c", "{\"files\":{\"/");
    assert!(before + &tail(&world, "--cursor c log").ok() == all);
    assert_eq!(world.read("project/c").lines().count(), 1);
}

#[test]
fn one_cursor_serves_more_files_than_the_soft_limit_allows() {
    let world = World::new();
    let run = || world.run(&["sh", "-c", "ulimit -Sn 64; jsonl-tail --cursor c 1*"]).ok();
    for round in [0, 1000] {
        (100..200).for_each(|n| append(&world, &n.to_string(), numbers(round + n..round + n + 1)));
        assert_eq!(run(), numbers(round + 100..round + 200));
    }
    assert_eq!(run(), "");
}

#[test]
fn it_ends_when_its_reader_does() {
    let world = World::new();
    append(&world, "log", "1\n");
    let ran = world.run(&["sh", "-c", "jsonl-tail -f log | head -n 1"]);
    assert_eq!((&*ran.stdout, &*ran.stderr), ("1\n", ""));
}

#[test]
fn a_link_and_its_target_are_one_file_until_they_part() {
    let world = World::new();
    append(&world, "app-1", "1\n");
    world.run(&["ln", "-s", "app-1", "current"]).ok();
    assert_eq!(tail(&world, "--from-start --cursor k current app-1").ok(), "1\n");
    let running = start(&world, "-f current app-1");
    running.wait_for_stdout("1\n");
    append(&world, "app-1", "2\n");
    append(&world, "app-2", "3\n");
    running.wait_for_stdout("2\n");
    world.run(&["ln", "-sfn", "app-2", "current"]).ok();
    assert_eq!(running.wait_for_stdout("3\n"), "1\n2\n3\n");
    assert_eq!(tail(&world, "--cursor k app-1 current app-2").ok(), "2\n3\n");
}

#[test]
fn a_signal_saves_the_whole_cursor_even_if_it_was_removed() {
    let world = World::new();
    append(&world, "a", "1\n");
    let running = start(&world, "-f --cursor k a");
    running.wait_for_stdout("1\n");
    fs::remove_file(world.path("project/k")).unwrap();
    append(&world, "a", "2\n");
    running.wait_for_stdout("2\n");
    running.signal(Signal::TERM);
    running.finish();
    append(&world, "a", "3\n");
    assert_eq!(tail(&world, "--cursor k a").ok(), "3\n");
}
