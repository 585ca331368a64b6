//! A real installation under the real Claude Code.

use crate::support::*;
use serde_json::json;
use testkit::{Model, Reply, World};

const WHERE: &str = "printenv CLAUDE_TERM";

/// Runs a session, and gives its tool results.
fn session(world: &mut World, model: &Model, flags: &[&str]) -> Vec<String> {
    world.use_claude(model);
    world.run(&[&["claude", "-p", "go", "--permission-mode", "manual"], flags].concat()).ok();
    model.wait_for_results(1)
}

#[test]
fn the_rule_and_the_skill_reach_the_model() {
    let mut world = installed_world(&json!({}), &[]);
    let model = Model::scripted(vec![Reply::tool("Skill", json!({"skill": "shared-terminals"}))]);
    session(&mut world, &model, &[]);
    let mut requests = model.requests().into_iter().filter(|request| request.offers_tools());
    let mut next = || requests.next().unwrap().0.to_string();
    let (first, second) = (next(), next());
    let rule = json!(world.read(RULE).trim().lines().last()).to_string();
    assert!(first.contains(rule.trim_matches('"')));
    assert!(first.contains("- shared-terminals: Work in tmux windows"));
    assert!(!first.contains("`ct-send NAME") && second.contains("`ct-send NAME"));
}

#[test]
fn a_routed_command_shows_in_its_window_and_only_the_safe_tools_go_unasked() {
    let mut world = installed_world(&json!({"permissions": {"deny": ["Bash(touch:*)"]}}), &[]);
    let calls = [
        "ct-use build && echo from the window",
        "ct-read build",
        "claude-term list",
        "ct-use build && touch denied",
        "ct-run build -- touch denied",
        "ct-send build 'touch denied' Enter",
    ];
    let results = session(&mut world, &Model::scripted(calls.map(Reply::bash).into()), &[]);
    assert_eq!(results[0], "from the window");
    world.wait_for_screen("claude:build", "echo from the window\nfrom the window");
    assert!(results[1].contains("echo from") && results[2].contains("build"), "{results:?}");
    assert!(
        results[3].contains("denied")
            && results[4..].iter().all(|result| result.contains("approval")),
        "{results:?}"
    );
    assert!(!world.path("project/denied").exists());
}

#[test]
fn the_former_prefix_sees_calls_and_hooks_as_before() {
    let helper = World::new();
    let audit =
        helper.script("audit", "#!/bin/sh\necho \"$2\" >> ~/audit.log\nexec bash -c \"$2\"\n");
    let hooks =
        json!({"PreToolUse": [{"hooks": [{"type": "command", "command": "true my-hook"}]}]});
    let env = json!({"CLAUDE_CODE_SHELL_PREFIX": format!("{} -v", audit.display())});
    let mut world = installed_world(&json!({"env": env, "hooks": hooks}), &[]);
    let model = Model::scripted(["echo plain", "ct-use w && echo routed"].map(Reply::bash).into());
    assert_eq!(session(&mut world, &model, &[]), ["plain", "routed"]);
    let log = world.read("home/audit.log");
    assert!(
        ["echo plain", "echo routed", "true my-hook"].iter().all(|line| log.contains(line)),
        "{log}"
    );
}

#[test]
fn off_and_on_reach_a_running_session() {
    let mut world = installed_world(&json!({}), &[]);
    let routed = format!("ct-use w && {WHERE}");
    let calls = ["claude-term off --project", &routed, "echo hidden", "claude-term on", &routed];
    let model = Model::scripted(calls.map(Reply::bash).into());
    let results = session(&mut world, &model, &["--allowedTools", "Bash"]);
    assert!(results[1].contains("nothing was run: claude-term is off"), "{results:?}");
    assert_eq!((&*results[2], &*results[4]), ("hidden", "1"));
}

#[test]
fn the_hooks_run_from_the_plugin() {
    let mut world = installed_world(&json!({}), &[]);
    world.installed(&["off"]).ok();
    let model = Model::scripted(["claude-term on", "pyenv shell 3"].map(Reply::bash).into());
    session(&mut world, &model, &["--allowedTools", "Bash"]);
    assert!(model.requests().pop().unwrap().0.to_string().contains("claude-term is off here"));
    assert!(world.screen("claude:env").contains("pyenv shell 3"));
}

#[test]
fn by_default_a_plain_call_is_shown_in_a_window() {
    let mut world = installed_world(&json!({}), &[]);
    let model = Model::scripted(vec![Reply::bash("echo plain call")]);
    assert_eq!(session(&mut world, &model, &[]), ["plain call"]);
    testkit::wait_for_text("echo plain call", || {
        world.run(&["tmux", "capture-pane", "-p", "-t", "claude:activity"]).stdout
    });
}

#[test]
fn a_running_session_outlives_an_uninstallation() {
    let mut world = installed_world(&json!({}), &[]);
    let calls = ["claude-term uninstall", "printenv CLAUDE_CODE_SHELL_PREFIX"];
    let model = Model::scripted(calls.map(Reply::bash).into());
    let results = session(&mut world, &model, &["--allowedTools", "Bash"]);
    assert!(results[0].contains("still need bin/ct-route"), "{results:?}");
    assert_eq!(results[1], world.path("home/.claude/bin/ct-route").to_str().unwrap());
    assert_eq!(world.read(SETTINGS), "{}\n");
    world.installed(&["uninstall"]).ok();
    for ours in ["bin", "claude-term", "rules", "skills"] {
        assert!(!world.path("home/.claude").join(ours).exists(), "{ours}");
    }
}
