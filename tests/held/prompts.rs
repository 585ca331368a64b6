//! Prompts reach the model without the mod too, and whatever the user's key bindings are.

use crate::stage::{Stage, last_prompt, steps};
use serde_json::{Value, json};
use testkit::Run;

#[test]
fn without_the_mod_a_terminal_log_is_sent_as_its_plain_text() {
    let (never_installed, left_out) = (Stage::new(), Stage::installed());
    let log = b"\x1b[1;31merror\x1b[0m: \xff\r\n 10%\r100%\n";
    for (stage, flag) in [(never_installed, "-p"), (left_out, "--setting-sources=project")] {
        stage.write("project/log", log);
        stage
            .run(&["sh", "-c", &format!("cat log | claude-tmux {flag} why")])
            .exits(0)
            .says("plain text");
        assert_eq!(last_prompt(&stage.last_request()), "why\nerror: \u{fffd}\n100%\n");
    }
}

#[test]
fn bytes_that_are_not_utf8_reach_the_model_as_from_claude_p() {
    let stage = Stage::new();
    stage.write("project/diff", b"-caf\xe9\n+caf\xc3\xa9 \xe2\x82\n");
    let sent_by = |program: &str| {
        stage.run(&["sh", "-c", &format!("cat diff | {program} -p why")]).exits(0);
        last_prompt(&stage.last_request())
    };
    assert_eq!(sent_by("claude-tmux"), sent_by("claude"));
    stage.write("project/wide", b"\xff\xfea\0");
    stage.tmux_run(&["--input-file", "wide"]).exits(2).says("UTF-16");
}

fn bind(stage: &Stage, bindings: Value) {
    let file = json!({"bindings": [{"context": "Chat", "bindings": bindings}]});
    stage.write("home/.claude/keybindings.json", file.to_string());
}

/// Sends each kind of prompt to a kept session, and tells whether Claude Code was started again.
fn restarts_for_turns(stage: &Stage) -> bool {
    stage.write("project/.claude/commands/greet.md", "Greet $ARGUMENTS");
    stage.write("project/notes.txt", "in the file");
    let id = stage.keep(&["one"]);
    let pid = stage.sessions()[0]["pid"].clone();
    for (prompt, answer) in [("two", "two"), ("/greet Bo", "Bo"), ("see @notes.txt now", "now")] {
        let ran = stage.tmux_run(&["--keep", "--resume", &id, prompt]);
        assert_eq!(ran.ok(), format!("heard {answer}\n"));
    }
    assert_eq!(stage.last_request().turn(), 3);
    assert!(stage.last_request().0.to_string().contains("in the file"));
    stage.sessions()[0]["pid"] != pid
}

#[test]
fn warm_turns_use_the_keys_that_the_users_bindings_leave() {
    for stage in Stage::both() {
        bind(&stage, json!({"ctrl+g": null, "enter": "chat:newline"}));
        assert!(!restarts_for_turns(&stage));
    }
    let stage = Stage::new();
    bind(&stage, json!({"ctrl+x": "chat:stash", "enter": null, "alt+enter": "chat:submit"}));
    assert!(!restarts_for_turns(&stage));
}

#[test]
fn with_no_usable_key_the_session_starts_again() {
    for stage in Stage::both() {
        bind(&stage, json!({"ctrl+g": null, "ctrl+x ctrl+e": null}));
        assert!(restarts_for_turns(&stage));
    }
}

#[test]
fn a_mod_that_is_installed_but_never_starts_is_done_without() {
    let stage = Stage::installed();
    stage.write(
        "home/.claude/skills/shared-terminals/hooks/register.js",
        "export const register = () => {}",
    );
    assert_eq!(stage.tmux_run(&["\x1b[1mbold"]).exits(0).says("plain text").stdout, "heard bold\n");
    stage.tmux_run(&["exit"]).exits(2).says("would quit");
    assert_eq!(stage.leftovers(), "");
}

#[test]
fn an_interrupt_does_not_need_the_escape_key() {
    let stage = Stage::new();
    bind(&stage, json!({"escape": null}));
    let run = stage.call(&["claude-tmux", &steps(json!([null]))]).start();
    stage.wait_for_prompt("DO [null]");
    stage.run(&["ct-mirror", "interrupt", &stage.wait_for_status("busy")["pid"].to_string()]).ok();
    run.finish().exits(130);
}
