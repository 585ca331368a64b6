//! claude-tmux and ct-mirror after a real `claude-term install`.

use crate::stage::{Stage, bash, steps};
use serde_json::{Value, json};
use testkit::{Run, Signal, eventually};

/// Allows the next request.
fn allow(stage: &Stage) {
    let request = eventually(|| {
        stage.run(&["ct-mirror", "pending", "--json"]).json().get(0).cloned().ok_or(String::new())
    });
    let [id, request] = ["session_id", "request_id"].map(|name| request[name].as_str().unwrap());
    let controls = stage.run(&["ct-mirror", "controls", id, "--json"]).json();
    let has_verdict = |one: &Value| one["control"] == "verdict" && one["available"] == true;
    assert!(controls.as_array().unwrap().iter().any(has_verdict), "{controls}");
    stage.run(&["ct-mirror", "verdict", id, request, "allow"]).ok();
}

#[test]
fn the_plugins_hook_takes_a_verdict_for_a_terminals_session() {
    let stage = Stage::installed();
    let prompt = steps(json!([bash("ct-use w && touch made")]));
    let terminal = stage.terminal((100, 40), &["claude", "--permission-mode", "manual", &prompt]);
    terminal.wait_for("Do you want to proceed?");
    allow(&stage);
    stage.model.wait_for_results(1);
    assert!(stage.path("project/made").exists());
    stage.wait_for_screen("claude:w", "touch made");
}

#[test]
fn the_plugins_hook_takes_a_verdict_under_ask() {
    let stage = Stage::installed();
    let run = stage.call(&["claude-tmux", "--ask", &steps(json!([bash("touch made")]))]).start();
    allow(&stage);
    assert_eq!(run.finish().ok(), "done\n");
    assert!(stage.path("project/made").exists());
}

#[test]
fn an_unattended_run_routes_and_denies_as_print_mode_does() {
    let calls =
        ["ct-use w && printenv CLAUDE_TERM", "ct-use w && touch made", "ct-use handoff && echo hi"];
    let prompt = steps(calls.map(bash).into());
    let [theirs, ours] = [&["claude", "-p"][..], &["claude-tmux"]].map(|program| {
        let stage = Stage::installed();
        let flags = ["--output-format", "json", &prompt, "--allowedTools", "Bash(printenv:*)"];
        let result = stage.call(program).args(flags).run().exits(0).json();
        eventually(|| {
            let windows = stage.run(&["claude-term", "list", "--json"]).json();
            (windows["windows"] == json!([])).then_some(()).ok_or(windows.to_string())
        });
        assert!(!stage.path("project/made").exists());
        assert_eq!(stage.leftovers(), "");
        let results = stage.model.wait_for_results(3);
        assert_eq!(results[0], "1");
        assert!(results[2].starts_with("Exit code 2"), "{results:?}");
        let denials = result["permission_denials"].as_array().unwrap().iter();
        (Vec::from_iter(denials.map(|one| one["tool_input"].clone())), results[2].clone())
    });
    assert_eq!(ours, theirs);
}

#[test]
fn lines_are_not_held_back_for_pieces_once_the_bridge_has_died() {
    let stage = Stage::installed();
    stage.run(&["mkfifo", "gate"]).ok();
    let mut calls = vec![bash("cat gate")];
    calls.extend((1..=20).map(|step| bash(&format!("printf 'step-%s' {step}"))));
    calls.push(bash("cat gate"));
    let flags = ["--output-format=stream-json", "--verbose", "--include-partial-messages"];
    let prompt = steps(calls.into());
    let run = stage.call(&["claude-tmux", &prompt, "--allowedTools", "Bash"]).args(flags).start();
    run.wait_for_stdout("message_stop");
    let bridges = stage.processes("", "home/.claude/.*/ct-mirror bridge");
    assert_eq!(bridges.len(), 1);
    stage.kill(&bridges[0]);
    stage.run(&["sh", "-c", ": >gate"]).ok();
    run.wait_for_stdout("step-20");
    run.signal(Signal::TERM);
    run.finish().exits(130);
}
