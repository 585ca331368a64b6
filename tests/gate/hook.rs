//! The hook, given JSON directly and in the real Claude Code.

use crate::{answer, answer_to, routed_world};
use serde_json::{Value, json};
use testkit::{Model, Reply, Request, Run, World};

#[test]
fn a_handoff_keeps_the_other_keys_and_leaves_the_decision_to_the_users_rules() {
    let input = json!({"command": "cd a && su", "description": "d", "timeout": 5, "new": [1]});
    let answer = &answer_to(&routed_world(), input)["hookSpecificOutput"];
    let command = "ct-use handoff && cd a && su";
    let expected = json!({"command": command, "description": "d", "timeout": 600_000, "new": [1]});
    assert_eq!(answer["updatedInput"], expected);
    assert_eq!(answer["hookEventName"], "PreToolUse");
    assert!(answer["permissionDecision"].is_null());
    let told = answer["additionalContext"].as_str().unwrap();
    assert!(told.starts_with("`su` ") && !told.contains('\n'), "{told}");
    assert!(told.contains("attach handoff") && told.contains("empty passphrase"), "{told}");
}

#[test]
fn a_window_command_goes_to_env_without_its_leading_comments() {
    let answer = answer(&routed_world(), "#!/bin/bash\n\n  # node\nnvm use # 20\nnode -v");
    assert_eq!(answer["updatedInput"], json!({"command": "ct-use env && nvm use # 20\nnode -v"}));
}

#[test]
fn a_command_aimed_at_a_window_stays_there() {
    let world = routed_world();
    let told = answer(&world, "ct-use aws && aws sso login");
    assert!(told["updatedInput"].is_null());
    assert!(told["additionalContext"].as_str().unwrap().contains("claude-term attach aws"));
    for quiet in ["ct-use web && nvm use", "ct-use web && ls", "cd a && ct-use b && su", "ls"] {
        assert!(answer(&world, quiet).is_null(), "{quiet}");
    }
}

#[test]
fn without_routing_the_call_is_denied_with_the_command_to_run() {
    let mut world = World::new();
    for prefix in ["", "/bin/other", "/ct-route/other", "/bin/other -x /bin/ct-route"] {
        world.set("CLAUDE_CODE_SHELL_PREFIX", prefix);
        for (call, command) in [("cd a\nsu", "cd a\nsu"), ("ct-use a && b; su", "b; su")] {
            let answer = answer(&world, call);
            assert_eq!(answer["permissionDecision"], "deny");
            let reason = answer["permissionDecisionReason"].as_str().unwrap();
            assert!(reason.ends_with(&format!("\n{command}")) && !reason.contains('!'), "{reason}");
        }
        assert!(answer(&world, "ls").is_null());
    }
}

#[test]
fn without_routing_no_part_of_a_call_that_asks_for_a_window_runs() {
    let world = World::new();
    for call in ["ct-use a && b; c", "rm x; ct-use a && b", "(ct-use a && su)", "ct-use $A && b"] {
        let answer = answer(&world, call);
        assert_eq!(answer["permissionDecision"], "deny", "{call}");
        assert!(answer["permissionDecisionReason"].as_str().unwrap().contains("without `ct-use"));
    }
    for quiet in
        ["ct-use --help | head", "echo 'ct-use a && b'", "which ct-use", "conda deactivate"]
    {
        assert!(answer(&world, quiet).is_null(), "{quiet}");
    }
}

#[test]
fn bad_input_lets_the_call_through() {
    let world = routed_world();
    let bash = |command: String| json!({"tool_name": "Bash", "tool_input": {"command": command}});
    let inputs = [
        json!([]),
        json!({"tool_name": "Bash", "tool_input": {"command": 1}}),
        json!({"tool_name": "Other", "tool_input": {"command": "su"}}),
        bash("su; 'a".to_owned()),
        bash("su;".to_owned() + &")".repeat(20_000)),
        bash("su;".to_owned() + &"$(".repeat(100_000)),
        bash("su;".to_owned() + &" ".repeat(12 << 20) + "a"),
    ];
    let junk = [&b""[..], b"{", b"\xff\0", &b"[".repeat(100_000)].map(<[u8]>::to_vec);
    for input in inputs.map(|input| input.to_string().into_bytes()).into_iter().chain(junk) {
        assert_eq!(world.command("handoff-gate").run_with(input).ok(), "");
    }
}

/// Has the real Claude Code, with the hook, make one Bash call; gives the model's last request.
fn in_claude_code(mut world: World, command: &str, mut settings: Value) -> Request {
    let model = Model::scripted(vec![Reply::bash(command)]);
    world.use_claude(&model);
    let hook = json!({"type": "command", "command": world.which("handoff-gate"), "args": []});
    settings["hooks"] = json!({"PreToolUse": [{"matcher": "Bash", "hooks": [hook]}]});
    world.write("home/.claude/settings.json", settings.to_string());
    world.script("gh", "#!/bin/sh\necho gh has run\n");
    world.run(&["claude", "-p", "--permission-mode", "default", "go"]).ok();
    model.requests().into_iter().rfind(|request| !request.tool_results().is_empty()).unwrap()
}

#[test]
fn claude_code_gives_the_model_the_denial() {
    let request =
        in_claude_code(World::new(), "gh auth login", json!({"permissions": {"allow": ["Bash"]}}));
    let result = &request.tool_results()[0];
    assert!(result.contains("in a terminal") && result.contains("\ngh auth login"), "{result}");
    assert!(!result.contains("gh has run"));
}

#[test]
fn claude_code_judges_and_runs_the_rewritten_call() {
    let request_with = |permissions: Value| {
        let world = World::new();
        // Stand-ins that only show what Claude Code hands to the prefix.
        let prefix = world.script("ct-route", "#!/bin/sh\nexec bash -c \"$1\"\n");
        world.script("ct-use", "#!/bin/sh\necho \"aimed at $1\"\n");
        let env = json!({"CLAUDE_CODE_SHELL_PREFIX": prefix});
        let settings = json!({"env": env, "permissions": permissions});
        in_claude_code(world, "# sign in\ngh auth login", settings)
    };
    let allowed = request_with(json!({"allow": ["Bash(ct-use:*)", "Bash(gh:*)"]}));
    assert!(allowed.tool_results()[0].starts_with("aimed at handoff\ngh has run"), "{allowed:?}");
    assert!(allowed.0.to_string().contains("do not dodge the prompt"));
    let denied = request_with(json!({"allow": ["Bash"], "deny": ["Bash(gh auth:*)"]}));
    assert!(denied.tool_results()[0].contains("denied"), "{:?}", denied.tool_results());
}
