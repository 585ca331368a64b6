//! `ct-mirror events` as a filter in a pipe.

use crate::live::{events, pick};
use serde_json::json;
use testkit::{Run, World};

#[test]
fn a_file_and_a_pipe_give_the_same_events_however_the_rows_were_saved() {
    let world = World::new();
    let row = |text: &str| json!({"type": "user", "sessionId": "s", "message": {"content": text}});
    let (one, two) = (row("one"), row("two"));
    world.write("project/clean", format!("{one}\n{two}\n"));
    let clean = world.run(&["ct-mirror", "events", "clean"]).ok();
    assert_eq!(pick(&events(&clean), "prompt", &["text"]), json!([["one"], ["two"]]));
    let odd = format!("\u{feff}{one}\r\n\r\n{{\"type\":\"user\",\n[1]\n{two}");
    let piped = world.call(&["ct-mirror", "events"]).run_with(odd).says("stdin: line 3");
    assert_eq!(piped.stderr.lines().count(), 1);
    assert_eq!(piped.ok(), clean);
    world.run(&["ct-mirror", "events", "missing"]).exits(2).says("cannot read missing");
}

#[test]
fn events_come_out_while_the_pipe_is_open() {
    let world = World::new();
    world.write("project/log", "{\"type\":\"user\",\"message\":{\"content\":\"early\"}}\n");
    let line = "jsonl-tail --until stop log | ct-mirror events";
    let pipeline = world.call(&["sh", "-c", line]).start();
    pipeline.wait_for_stdout("early");
    world.write("project/log", "\"stop\"\n");
    pipeline.finish().ok();
}
