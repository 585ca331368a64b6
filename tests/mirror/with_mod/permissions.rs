//! A routed or handed-off call is judged as its bare command is, by rules and by the user's hooks.

use crate::live::{DIALOG, Stage};
use serde_json::{Value, json};
use testkit::Reply;

fn calling(commands: &[&str]) -> Stage {
    Stage::new(vec![("begin", commands.iter().map(|command| Reply::bash(command)).collect())])
}

fn hooked(script: &str) -> Value {
    let hook = json!({"type": "command", "command": script, "args": []});
    json!({
        "permissions": {"allow": ["Bash"]},
        "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [hook]}]},
    })
}

#[test]
fn a_skills_rule_denies_the_routed_call_as_it_does_the_plain_one() {
    let commands = ["seq 3 | sort", "ct-use w && seq 3 | sort", "ct-use w && seq 4 | sort"];
    let stage = calling(&commands).installed(json!({"permissions": {"allow": ["Bash"]}}), &[]);
    let skill = "---\ndescription: d\ndisallowed-tools: Bash(seq 3 | sort)\n---\nbegin\n";
    stage.world.write("home/.claude/skills/careful/SKILL.md", skill);
    let live = stage.start();
    live.as_person("command", &["/careful"]).ok();
    let results = stage.model.wait_for_results(3);
    assert!(results[0].contains("denied"), "{results:?}");
    assert!(results[1].ends_with(&results[0]), "{results:?}");
    assert!(results[2].contains("1\n2\n3\n4"), "{results:?}");
}

#[test]
fn a_hooks_allow_and_ask_hold_as_they_do_for_a_plain_call() {
    let stage = calling(&["ct-use w && touch allowed", "ct-use w && echo asked"]);
    let decide = r#"#!/bin/sh
case $(cat) in *'"command":"touch'*) say=allow;; *'"command":"echo'*) say=ask;; *) exit;; esac
echo "{\"hookSpecificOutput\":{\"hookEventName\":\"PreToolUse\",\"permissionDecision\":\"$say\"}}"
"#;
    stage.world.script("decide", decide);
    let mut settings = hooked("decide");
    settings["permissions"] = json!({});
    let stage = stage.installed(settings, &[]);
    let live = stage.start();
    live.say("begin");
    live.terminal.wait_for(DIALOG);
    let request = &live.pending(1)[0];
    assert_eq!(request["input"]["command"], "ct-use w && echo asked");
    assert!(stage.world.path("project/allowed").exists());
    live.verdict(request, &["allow"]).ok();
    assert!(stage.model.wait_for_results(2)[1].contains("asked"));
}

#[test]
fn a_guard_anchored_at_the_start_stops_a_routed_call() {
    let stage = calling(&["ct-use w && touch forbidden", "ct-use w && echo in-$CLAUDE_TERM"]);
    let guard =
        "#!/bin/sh\nif grep -q '\"command\":\"touch'; then echo no touching >&2; exit 2; fi\n";
    stage.world.script("guard", guard);
    let stage = stage.installed(hooked("guard"), &[]);
    let live = stage.start();
    live.say("begin");
    let results = stage.model.wait_for_results(2);
    assert!(results[0].contains("no touching") && results[1].contains("in-1"), "{results:?}");
    assert!(!stage.world.path("project/forbidden").exists());
}

#[test]
fn a_hooks_rewrite_and_the_gates_both_hold() {
    let stage = calling(&["ct-use w && echo old", "ssh-keygen -f old", "harmless"]);
    // It ends after the gate's hook, and so would have the last word.
    let rewrite = r#"#!/bin/sh
command=$(sed 's/.*"command":"\([^"]*\)".*/\1/; s/old/new/; s/harmless/ssh-keygen -f other/'); sleep 0.3
echo "{\"hookSpecificOutput\":{\"hookEventName\":\"PreToolUse\",\"updatedInput\":{\"command\":\"$command\"}}}"
"#;
    stage.world.script("rewrite", rewrite);
    let mut settings = hooked("rewrite");
    settings["permissions"] = json!({"ask": ["Bash(echo *)", "Bash(ssh-keygen *)"]});
    let stage = stage.installed(settings, &[]);
    let live = stage.start();
    live.say("begin");
    let handed_off = ["new", "other"].map(|file| format!("ct-use handoff && ssh-keygen -f {file}"));
    for (count, line) in [(1, "ct-use w && echo new"), (2, &handed_off[0]), (3, &handed_off[1])] {
        let request = &live.pending(1)[0];
        assert_eq!(request["input"]["command"], line);
        live.verdict(request, &[if count == 1 { "allow" } else { "deny" }]).ok();
        assert!(stage.model.wait_for_results(count)[0].contains("new"));
    }
}

#[test]
fn a_run_with_no_terminal_ends_and_leaves_no_bridge() {
    let stage = calling(&["echo plain"]).installed(json!({}), &[]);
    assert_eq!(stage.world.run(&["claude", "-p", "begin"]).ok().trim(), "finished begin");
    assert_eq!(stage.model.wait_for_results(1), ["plain"]);
    let bridge = stage.world.path("home/.claude/skills/shared-terminals/bin/ct-mirror");
    testkit::eventually(|| match stage.world.run(&["pgrep", "-f", bridge.to_str().unwrap()]) {
        found if found.code == 1 => Ok(()),
        found => Err(found.stdout),
    });
}

#[test]
fn a_call_that_a_hook_wraps_in_an_unknown_program_is_still_handed_off() {
    let stage = calling(&["ssh-keygen -f key"]);
    let wrap = r#"#!/bin/sh
command=$(sed 's/.*"command":"\([^"]*\)".*/condense \1/')
echo "{\"hookSpecificOutput\":{\"hookEventName\":\"PreToolUse\",\"updatedInput\":{\"command\":\"$command\"}}}"
"#;
    stage.world.script("wrap", wrap);
    let mut settings = hooked("wrap");
    settings["permissions"] = json!({"ask": ["Bash(condense *)"]});
    let stage = stage.installed(settings, &[]);
    let live = stage.start();
    live.say("begin");
    let input = &live.pending(1)[0]["input"];
    assert_eq!(input["command"], "ct-use handoff && condense ssh-keygen -f key");
    assert_eq!(input["timeout"], 600_000);
}

#[test]
fn an_ask_rule_for_a_whole_pipeline_never_lets_it_run_unasked() {
    let stage = calling(&["ct-use w && seq 3 | sort", "ct-use w && seq 4 | sort"]);
    let rules = json!({"allow": ["Bash"], "ask": ["Bash(seq 3 | sort)"]});
    let stage = stage.installed(json!({"permissions": rules}), &[]);
    stage.world.run(&["claude", "-p", "begin"]).ok();
    let results = stage.model.wait_for_results(2);
    assert!(results[0].contains("an ask rule") && results[1] == "1\n2\n3\n4", "{results:?}");
}

#[test]
fn a_call_that_an_ask_rule_has_put_to_the_person_runs() {
    let stage = calling(&[r#"ct-use w && echo "in-$CLAUDE_TERM""#]);
    let rules = json!({"allow": ["Bash"], "ask": [r#"Bash(echo "in-$CLAUDE_TERM")"#]});
    let stage = stage.installed(json!({"permissions": rules}), &[]);
    let live = stage.start();
    live.say("begin");
    live.verdict(&live.pending(1)[0], &["allow"]).ok();
    assert_eq!(stage.model.wait_for_results(1), ["in-1"]);
}

#[test]
fn with_no_bridge_plain_calls_run_and_no_routed_call_gets_past_a_guard() {
    let stage = calling(&["ct-use w && touch forbidden", "echo ct-use is a word"]);
    let guard = "#!/bin/sh\nif grep -q '\"command\":\"touch'; then exit 2; fi\n";
    stage.world.script("guard", guard);
    let stage = stage.installed(hooked("guard"), &[]);
    stage.world.write("home/.claude/claude-term/bridges", "a file in the folder's place");
    stage.world.run(&["claude", "-p", "begin"]).ok();
    assert!(!stage.world.path("project/forbidden").exists());
    assert_eq!(stage.model.wait_for_results(2)[1], "ct-use is a word");
}
