//! What `ct-run` leaves in the journal.

use crate::support::*;
use serde_json::Value;
use testkit::World;

fn last_record(world: &World) -> Value {
    let id = world.run(&["ct-log", "-n", "1", "--json"]).json()["id"].clone();
    world.run(&["ct-log", "show", id.as_str().unwrap(), "--json"]).json()
}

in_shells!(a_command_is_recorded_without_what_was_typed: bash zsh fish dash);
fn a_command_is_recorded_without_what_was_typed(shell: &str) {
    let world = world(shell);
    world.ct("echo a; false").exits(1);
    let record = last_record(&world);
    assert_eq!((&record["output"], &record["exit_code"]), (&"a\n".into(), &1.into()), "{record}");

    world.ct("sh -c 'printf \"Name: \"; read name; echo done'").exits(124);
    assert!(last_record(&world)["exit_code"].is_null());
    world.keys(&["private", "Enter"]);
    world.run(&["ct-read", "w", "--wait"]).ok();
    let record = last_record(&world);
    assert_eq!(
        (&record["output"], &record["exit_code"]),
        (&"done\n".into(), &0.into()),
        "{record}"
    );

    let call = world.ct_in_background(&[], GATE);
    world.keys(&["# typed ahead", "Enter"]);
    world.shows("typed ahead");
    open_gate(&world);
    call.finish().ok();
    assert!(!last_record(&world).to_string().contains("typed ahead"));
}
