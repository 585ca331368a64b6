//! `--keep`, and warm turns.

use crate::stage::{Stage, bash, last_prompt, steps, user_lines};
use serde_json::json;
use testkit::Run;

#[test]
fn a_kept_session_takes_turns_until_one_does_not_keep_it() {
    Stage::both().for_each(take_turns);
}

fn take_turns(stage: Stage) {
    let id = stage.keep(&["one"]);
    let pid = stage.sessions()[0]["pid"].clone();
    for prompt in ["two", "a\tlong line\n".repeat(60_000).trim_end(), " ends in \\"] {
        stage.call(&["claude-tmux", "--keep", "--resume", &id]).run_with(prompt).ok();
        assert!(last_prompt(&stage.last_request()) == prompt);
    }
    stage.tmux_run(&["--resume", &id, "/model"]).exits(2);
    assert_eq!(stage.sessions()[0]["pid"], pid);
    let last = stage.tmux_run(&["-c", "--output-format", "json", "last"]).exits(0).json();
    assert_eq!([&last["result"], &last["session_id"]], [&json!("heard last"), &json!(id)]);
    assert_eq!(last["usage"]["input_tokens"], 100);
    assert_eq!(stage.leftovers(), "");
}

#[test]
fn a_warm_turn_never_has_an_earlier_turns_permissions() {
    let stage = Stage::new();
    let id = stage.keep(&["one", "--allowedTools", "Bash"]);
    stage
        .tmux_run(&["--resume", &id, &steps(json!([bash("touch made")]))])
        .exits(0)
        .says("starts again");
    assert!(!stage.path("project/made").exists());
}

#[test]
fn limits_count_afresh_in_each_turn() {
    let stage = Stage::new();
    let prompt = steps(json!([bash("echo 1")]));
    let id = stage.keep(&["--max-turns", "2", &prompt]);
    assert_eq!(stage.tmux_run(&["--max-turns", "2", "--resume", &id, &prompt]).ok(), "done\n");
}

#[test]
fn an_idle_session_ends_by_itself() {
    let stage = Stage::new();
    stage.keep(&["one", "--idle-timeout", "1"]);
    stage.wait_until_clean();
}

#[test]
fn later_prompts_that_the_input_box_would_change_arrive_whole() {
    for stage in Stage::both() {
        let prompts =
            ["one", "!touch made", "three  ", "/nope four", "five @", "# six", "/etc/seven"];
        let words =
            ["claude-tmux", "--input-format", "stream-json", "--output-format", "stream-json"];
        stage.call(&words).run_with(user_lines(&prompts)).ok();
        assert_eq!(stage.model.requests().iter().map(last_prompt).collect::<Vec<_>>(), prompts);
        assert_eq!(stage.last_request().turn(), 6);
    }
}
