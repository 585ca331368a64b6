//! Finding sessions, and what can be done to them.

use crate::live::Stage;
use serde_json::{Value, json};
use testkit::eventually;

#[test]
fn a_session_is_found_by_any_of_its_names_until_it_is_killed() {
    let stage = Stage::new(vec![("hello", vec![])]);
    let (live, other) = (stage.start(), stage.start_with(&["--name", "other one"]));
    let listed = live.listed();
    let (id, name) = (listed["session_id"].as_str().unwrap(), listed["name"].as_str().unwrap());
    assert_eq!(listed["cwd"], json!(stage.world.path("project")));
    assert_eq!((&listed["driver"], &listed["waiting_for"]), (&json!("mirror"), &Value::Null));
    let table = stage.world.run(&["ct-mirror", "list"]).ok();
    assert!(table.contains(id) && table.contains("other one"), "{table}");

    let foretold = live.mirror("path", &[]).ok();
    live.say("hello");
    testkit::wait_for_text("finished hello", || stage.world.read(foretold.trim()));
    let path = |name: &str| stage.world.run(&["ct-mirror", "path", name]);
    for name in [id, &id[..8], &id.to_uppercase(), name] {
        assert_eq!(path(name).ok(), foretold);
    }
    assert_eq!(path("other one").ok(), other.mirror("path", &[]).ok());
    path("nobody").exits(2).says("ct-mirror list");
    path("").exits(2);

    live.kill();
    eventually(|| if live.listed().is_null() { Ok(()) } else { Err("still listed".into()) });
    assert_eq!(other.listed()["status"], "idle");
    assert_eq!(path(id).ok(), foretold);
    stage.world.run(&["ct-mirror", "prompt", id, "hi"]).exits(2).says("has ended");
    let history = stage.world.run(&["ct-mirror", "watch", id, "--from-start"]).ok();
    assert!(history.contains("finished hello") && history.contains("exited"), "{history}");
}

#[test]
#[cfg(target_os = "linux")]
fn a_status_file_whose_pid_went_to_another_process_is_not_listed() {
    let world = testkit::World::new();
    let pid = std::process::id();
    let stale = json!({"pid": pid, "sessionId": "stale", "procStart": "1", "status": "idle"});
    world.write(&format!("home/.claude/sessions/{pid}.json"), stale.to_string());
    world.write("home/.claude/sessions/1.json", "{\"pid\":");
    assert_eq!(world.run(&["ct-mirror", "list", "--json"]).ok(), "[]\n");
}

#[test]
fn a_mirrored_session_refuses_the_controls_that_it_lacks() {
    let stage = Stage::new(vec![]);
    let live = stage.start();
    let controls = live.mirror("controls", &["--json"]).json();
    let (has, lacks): (Vec<_>, Vec<_>) =
        controls.as_array().unwrap().iter().partition(|one| one["available"] == true);
    let names = |list: &[&Value]| list.iter().map(|one| one["control"].clone()).collect::<Value>();
    assert_eq!(names(&has), json!(["watch", "prompt", "verdict"]));
    assert_eq!(names(&lacks), json!(["interrupt", "mode", "model", "command", "attach", "resume"]));
    let arguments: [&[&str]; 6] = [&[], &["plan"], &["opus"], &["/clear"], &[], &[]];
    for (control, arguments) in lacks.iter().zip(arguments) {
        let refusal = live.mirror(control["control"].as_str().unwrap(), arguments);
        refusal.exits(2).says(control["reason"].as_str().unwrap()).says("mirrored");
    }
    stage.world.write("home/.claude/settings.json", "{}");
    assert!(live.mirror("controls", &[]).ok().contains("claude-term install"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_bare_session_has_no_inbox_and_no_hooks() {
    let stage = Stage::new(vec![]);
    let live = stage.start_with(&["--bare"]);
    let controls = live.mirror("controls", &[]).ok();
    assert!(controls.contains("no inbox") && controls.contains("--bare keeps"), "{controls}");
    live.mirror("prompt", &["hi"]).exits(2).says("no inbox");
}
