//! ct-mirror on held sessions.

use crate::stage::{Stage, bash, last_prompt, steps};
use serde_json::json;
use testkit::{Run, eventually};

#[test]
fn a_held_session_takes_every_control() {
    let stage = Stage::new();
    let id = stage.keep(&["one"]);
    let mirror = |words: &[&str]| stage.run(&[&["ct-mirror", words[0], &id], &words[1..]].concat());
    assert_eq!(stage.sessions()[0]["driver"], "held");
    mirror(&["resume"]).exits(2).says("held already");
    mirror(&["mode", "sideways"]).exits(2).says("choose from");
    mirror(&["mode", "dontAsk"]).exits(2).says("does not offer");
    mirror(&["mode", "acceptEdits"]).ok();
    mirror(&["model", "sonnet"]).ok();
    let prompt = steps(json!([bash("touch made")]));
    mirror(&["prompt", &prompt]).ok();
    stage.model.wait_for_results(1);
    assert!(stage.path("project/made").exists());
    assert_eq!(last_prompt(&stage.last_request()), prompt);
    assert!(stage.last_request().0["model"].to_string().contains("sonnet"));
    assert_eq!(stage.read("home/.claude/settings.json"), "");
    stage.wait_for_status("idle");
    mirror(&["command", "/rename", "renamed"]).ok();
    testkit::wait_for_text("renamed", || stage.sessions()[0]["name"].to_string());
    mirror(&["command", "/nope"]).exits(1).says("no command /nope");
}

#[test]
fn an_interrupt_ends_the_run_and_the_next_prompt_is_whole() {
    let stage = Stage::new();
    let run = stage.call(&["claude-tmux", "--keep", &steps(json!([null]))]).start();
    stage.wait_for_prompt("DO [null]");
    let id = stage.wait_for_status("busy")["session_id"].as_str().unwrap().to_owned();
    stage.tmux_run(&["--resume", &id, "again"]).exits(2).says("is busy");
    stage.run(&["ct-mirror", "interrupt", &id]).ok();
    run.finish().exits(130);
    assert_eq!(stage.tmux_run(&["--resume", &id, "again"]).ok(), "heard again\n");
}

#[test]
fn an_interrupted_call_is_no_denial() {
    let stage = Stage::new();
    let prompt = steps(json!([bash("touch began; sleep 600")]));
    let run = stage
        .call(&["claude-tmux", "--output-format", "json", &prompt, "--allowedTools", "Bash"])
        .start();
    eventually(|| stage.path("project/began").exists().then_some(()).ok_or(String::new()));
    stage.run(&["ct-mirror", "interrupt", &stage.wait_for_status("busy")["pid"].to_string()]).ok();
    let result = run.finish().exits(130).json();
    assert_eq!(
        [&result["subtype"], &result["permission_denials"]],
        [&json!("error_during_execution"), &json!([])]
    );
}

#[test]
fn under_ask_a_person_answers_by_attaching() {
    let stage = Stage::new();
    let run = stage.call(&["claude-tmux", "--ask", &steps(json!([bash("touch made")]))]).start();
    run.wait_for_stderr("waits for a person");
    let pid = stage.wait_for_status("waiting")["pid"].to_string();
    stage.run(&["ct-mirror", "interrupt", &pid]).exits(2).says("a dialog is open");
    let terminal = stage.terminal((100, 40), &["ct-mirror", "attach", &pid]);
    terminal.wait_for("Do you want to proceed?");
    let made = stage.path("project/made");
    // A dialog ignores keys for a moment after it opens.
    eventually(|| {
        terminal.press(&["Enter"]);
        made.exists().then_some(()).ok_or(terminal.screen())
    });
    assert_eq!(run.finish().ok(), "done\n");
}

#[test]
fn under_ask_a_verdict_answers() {
    let stage = Stage::new();
    let hook = json!({"type": "command", "command": "ct-mirror", "args": ["hook"]});
    stage.write(
        "home/.claude/settings.json",
        json!({"hooks": {"PermissionRequest": [{"hooks": [hook]}]}}).to_string(),
    );
    let words =
        ["claude-tmux", "--ask", "--output-format", "json", &steps(json!([bash("touch made")]))];
    let run = stage.call(&words).start();
    let request = eventually(|| {
        stage.run(&["ct-mirror", "pending", "--json"]).json().get(0).cloned().ok_or(String::new())
    });
    let [id, request] = ["session_id", "request_id"].map(|name| request[name].as_str().unwrap());
    stage.run(&["ct-mirror", "verdict", id, request, "deny", "not now"]).ok();
    assert_eq!(run.finish().exits(0).json()["permission_denials"][0]["tool_name"], "Bash");
    assert_eq!(stage.model.wait_for_results(1), ["not now"]);
}

#[test]
fn a_session_is_resumed_only_once_its_terminal_has_closed() {
    let stage = Stage::new();
    let terminal = stage.terminal((100, 40), &["claude", "--permission-mode", "manual", "one"]);
    terminal.wait_for("heard one");
    let id = stage.wait_for_status("idle")["session_id"].as_str().unwrap().to_owned();
    stage.run(&["ct-mirror", "resume", &id]).exits(2).says("two drivers");
    stage.tmux_run(&["--resume", &id, "two"]).exits(2).says("two drivers");
    let path = stage.run(&["ct-mirror", "path", &id]).ok();
    testkit::wait_for_text("turn_duration", || stage.read(path.trim_end()));
    let pid = stage.sessions()[0]["pid"].as_u64().unwrap() as u32;
    terminal.tmux().arg("kill-server").run().ok();
    let process = base::process::Process::with_pid(pid);
    eventually(|| (!process.is_alive()).then_some(()).ok_or(String::new()));
    stage.call(&["ct-mirror", "resume", &id]).current_dir(stage.path("tmp")).run().ok();
    assert_eq!(stage.sessions()[0]["driver"], "held");
    stage.run(&["ct-mirror", "prompt", &id, "three"]).ok();
    stage.wait_for_prompt("three");
    assert_eq!(stage.last_request().turn(), 1);
}
