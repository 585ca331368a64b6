//! Cursors as an earlier release stored them, spelled out, so that a change of format fails here.

use crate::live::{events, pick};
use serde_json::json;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use testkit::World;

const SESSION: &str = "11111111-1111-4111-8111-111111111111";

const TAIL_0_1: &str =
    r#"{"files":{"PATH":[{"inode":INODE,"offset":4,"lines":2,"checksum":1776384097}]}}"#;
const WATCH_0_1: &str = r#"{"process":null,"since":null,"current":{"id":"SESSION","files":{"":[
    {"inode":INODE,"offset":108,"lines":1,"checksum":2305198719}]}},"previous":null,"requests":{},
    "mapper":{"session_id":"SESSION","about":{"cwd":null,"path":"PATH","name":null,"mode":null},
    "told":true,"turn":"Prompted","usage":{"open":[]},"compaction":null,"rulings":{"asked":{}}}}"#;

fn store(world: &World, cursor: &str, file: &Path) {
    let inode = file.metadata().unwrap().ino().to_string();
    let cursor = cursor.replace("INODE", &inode).replace("SESSION", SESSION);
    world.write("project/cursor", cursor.replace("PATH", file.to_str().unwrap()));
}

#[test]
fn jsonl_tail_goes_on_from_a_cursor_of_0_1() {
    let world = World::new();
    store(&world, TAIL_0_1, &world.write("project/a", "1\n2\n3\n"));
    assert_eq!(world.run(&["jsonl-tail", "--cursor", "cursor", "a"]).ok(), "3\n");
}

#[test]
fn watch_goes_on_from_a_cursor_of_0_1() {
    let world = World::new();
    let rows = ["one", "two"].map(|text| {
        let row = json!({"type": "user", "uuid": text, "sessionId": SESSION, "message": {"content": text}});
        format!("{row}\n")
    });
    let transcript = format!("home/.claude/projects/p/{SESSION}.jsonl");
    store(&world, WATCH_0_1, &world.write(&transcript, rows.concat()));
    let printed = world.run(&["ct-mirror", "watch", SESSION, "--cursor", "cursor"]).ok();
    assert_eq!(pick(&events(&printed), "prompt", &["text"]), json!([["two"]]));
}
