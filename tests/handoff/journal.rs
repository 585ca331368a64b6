//! What the journal keeps of a handoff.

use crate::support::*;
use serde_json::json;

#[test]
fn a_record_has_the_output_and_nothing_that_was_typed() {
    let world = world();
    let person = attend(&world);
    let call = ask(&world, "read -p 'Pin: ' a; read -sp 'Key: ' b; echo; echo got $a/$b.; exit 4");
    person.wait_for("\nPin:");
    person.press(&["7z", "Enter"]);
    person.wait_for("\nKey:");
    person.press(&["open sesame", "Enter"]);
    // The agent may be told a name that the screen showed, but not a password.
    assert!(call.finish().exits(4).stdout.contains("got 7z/[typed].\n"));

    let record = world.run(&["ct-log", "--json"]).json();
    assert_eq!((&record["via"], &record["exit_code"]), (&json!("handoff"), &json!(4)));
    let whole = world.run(&["ct-log", "show", record["id"].as_str().unwrap(), "--json"]).json();
    assert!(whole["output"].as_str().unwrap().contains("got [typed]/[typed]."), "{whole}");
    assert!(!whole["output"].to_string().contains("7z"));
    assert_stored_nowhere(&world, "sesame");
}

#[test]
fn the_persons_ctrl_c_is_recorded_as_theirs() {
    let world = world();
    let person = attend(&world);
    let call = ask(&world, "read -p 'Pin: ' a");
    person.wait_for("\nPin:");
    person.press(&["C-c"]);
    call.finish().exits(130);
    let record = world.run(&["ct-log", "--json"]).json();
    assert_eq!((&record["stopped_by"], &record["exit_code"]), (&json!("person"), &json!(130)));
}
