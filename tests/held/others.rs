//! Someone else prompts the session during a run.

use crate::scenario::ID;
use crate::stage::{Stage, bash, last_prompt, steps};
use serde_json::{Value, json};
use testkit::{Run, eventually};

/// Gives the run's output. The other prompt comes while a call runs, where it could join the turn.
fn run_with_another_prompt(stage: &Stage, flags: &[&str], sender: &[&str]) -> String {
    let name = fastrand::u32(..).to_string();
    let call = format!("touch {name}.began; until test -e {name}.go; do sleep 0.05; done");
    let prompt = steps(json!([bash(&call), "own answer"]));
    let run = stage.call(&["claude-tmux", &prompt, "--allowedTools", "Bash"]).args(flags).start();
    let began = stage.path(&format!("project/{name}.began"));
    eventually(|| began.exists().then_some(()).ok_or(String::new()));
    let id = stage.wait_for_status("busy")["session_id"].as_str().unwrap().to_owned();
    let other = steps(json!([format!("other answer {name}")]));
    stage.run(&[sender, &["ct-mirror", "prompt", &id, &other]].concat()).ok();
    stage.write(&format!("project/{name}.go"), "");
    let printed = run.finish().ok();
    eventually(|| {
        let mut prompts = stage.model.requests().into_iter().map(|request| last_prompt(&request));
        prompts
            .any(|prompt| prompt.contains(&other))
            .then_some(())
            .ok_or("it got no turn".to_owned())
    });
    printed
}

#[test]
fn the_result_answers_the_runs_own_prompt_and_the_other_is_not_lost() {
    for stage in Stage::both() {
        assert_eq!(run_with_another_prompt(&stage, &[], &[]), "own answer\n");
        let json =
            run_with_another_prompt(&stage, &["--output-format", "json"], &["env", "CLAUDECODE=1"]);
        assert_eq!(serde_json::from_str::<Value>(&json).unwrap()["result"], "own answer");
        let lines =
            run_with_another_prompt(&stage, &["--keep", "--output-format", "stream-json"], &[]);
        assert!(
            !lines.contains("other answer") && lines.matches(r#""type":"result""#).count() == 1,
            "{lines}"
        );
    }
}

#[test]
fn a_turn_that_never_ends_does_not_cost_the_run_its_result() {
    let stage = Stage::new();
    let prompt =
        steps(json!([bash("touch began; until test -e go; do sleep 0.05; done"), "own answer"]));
    let run = stage
        .call(&["claude-tmux", "--no-progress-timeout", "8000", &prompt, "--allowedTools", "Bash"])
        .start();
    eventually(|| stage.path("project/began").exists().then_some(()).ok_or(String::new()));
    let pid = stage.wait_for_status("busy")["pid"].to_string();
    stage.run(&["ct-mirror", "prompt", &pid, &steps(json!([null]))]).ok();
    stage.write("project/go", "");
    assert_eq!(run.finish().ok(), "own answer\n");
}

#[test]
fn an_agent_cannot_send_a_turn_to_a_session_that_a_person_has_open() {
    let stage = Stage::new();
    let id = stage.keep(&["one"]);
    let terminal = stage.terminal((100, 40), &["ct-mirror", "attach", &id]);
    terminal.wait_for("heard one");
    let words = ["claude-tmux", "--keep", "--resume", &id, "two"];
    // The second marks a window that the agent can type into.
    for mark in ["CLAUDECODE", "CLAUDE_TERM"] {
        stage.call(&words).env(mark, "1").run().exits(2).says("would read as theirs");
    }
    // The tmux server has no agent among its ancestors, even when an agent runs the tests.
    let variables = stage.run(&["env", "-0"]).ok();
    let call =
        Vec::from_iter(variables.split_terminator('\0').chain(words).map(base::quote::posix));
    stage.write("project/script", format!("env -i {} >out 2>&1", call.join(" ")));
    let line = format!("cd {}; sh script", stage.path("project").display());
    terminal.tmux().args(["run-shell", &line]).run().ok();
    assert_eq!(stage.read("project/out"), "heard two\n");
}

#[test]
fn an_agent_sends_turns_only_to_a_session_that_an_agent_keeps() {
    let stage = Stage::new();
    let as_agent = |words: &[&str]| {
        stage.call(&["claude-tmux", "--keep"]).args(words).env("CLAUDECODE", "1").run()
    };
    as_agent(&["one", "--session-id", ID]).ok();
    assert_eq!(as_agent(&["--resume", ID, "two"]).ok(), "heard two\n");

    let line = format!("claude-tmux --keep --resume {ID} three; echo code $?");
    stage.lasting_terminal((100, 40), &["sh", "-c", &line]).wait_for("heard three\ncode 0");
    for words in [&["--resume", ID, "four"][..], &["--continue", "four"]] {
        as_agent(words).exits(2).says("a person keeps session");
    }
    assert_eq!((stage.model.requests().len(), stage.sessions().len()), (3, 1));
}
