//! A subagent's request can be answered from outside for as long as its dialog is open.

use crate::live::{DIALOG, Stage, pick, subagent};
use serde_json::json;
use testkit::{Reply, wait_for_text};

fn delegating(commands: &[&str]) -> Stage {
    let chore = commands.iter().map(|command| Reply::bash(command)).collect();
    Stage::new(vec![("delegate", vec![subagent("chore")]), ("chore", chore)])
        .installed(json!({}), &[])
}

#[test]
fn a_verdict_closes_the_dialog_and_the_command_runs_once() {
    let stage = delegating(&["echo first >> log", "echo second >> log"]);
    let live = stage.start();
    let watch = live.watch(&[]);
    live.say("delegate");
    live.terminal.wait_for(DIALOG);
    let request = &live.pending(1)[0];
    assert!(request["answerable"] == true && request["agent_id"].is_string(), "{request}");
    live.verdict(request, &["allow"]).ok();
    live.terminal.wait_for("echo second");
    live.verdict(&live.pending(1)[0], &["deny", "one is enough"]).ok();
    stage.request_with("one is enough");
    watch.wait_for_stdout("one is enough");
    live.pending(0);
    assert_eq!(stage.world.read("project/log"), "first\n");
    let resolved = pick(&live.end(watch), "permission_resolved", &["behavior", "by"]);
    assert_eq!(resolved, json!([["allow", "hook"], ["deny", "hook"]]));
}

#[test]
fn after_a_yes_in_the_terminal_a_verdict_neither_stops_nor_repeats_the_command() {
    let stage = delegating(&["echo ran >> log; until [ -e go ]; do sleep 0.1; done"]);
    let live = stage.start();
    live.say("delegate");
    let request = &live.pending(1)[0];
    live.answer("Enter");
    wait_for_text("ran", || stage.world.read("project/log"));
    live.pending(0);
    live.verdict(request, &["allow"]).exits(2).says("answered in the terminal");
    stage.world.write("project/go", "");
    stage.request_with("finished chore");
    assert_eq!(stage.world.read("project/log"), "ran\n");
}
