//! The doctor names each setting that stops a part of claude-term, and Claude Code agrees with it.

use crate::support::*;
use serde_json::json;
use testkit::{Model, Reply};

/// Where Claude Code keeps an organisation's settings that it has fetched.
const MANAGED: &str = "home/.claude/remote-settings.json";

#[test]
fn a_disabled_plugin_fails_until_it_is_enabled_as_advised() {
    let mut world = installed_world(&json!({}), &[]);
    world.use_claude(&Model::scripted(Vec::new()));
    world.run(&["claude", "plugin", "disable", "claude-term@skills-dir"]).ok();
    let advice = "claude plugin enable claude-term@skills-dir";
    assert!(fails_with(&world, &["enabledPlugins", "no gate", advice]).contains("still working"));
    world.run(&Vec::from_iter(advice.split(' '))).ok();
    world.installed(&["doctor"]).ok();
}

#[test]
fn each_policy_is_named_with_the_effect_that_it_really_has() {
    let mut world = installed_world(&json!({}), &[]);
    let calls = ["ct-use w && printenv CLAUDE_TERM", "command -v ct-read", "pyenv shell 3"];
    let model = Model::scripted(calls.map(Reply::bash).into());
    world.use_claude(&model);
    for (setting, value, loads) in [
        ("strictKnownMarketplaces", json!([]), false),
        ("blockedMarketplaces", json!([{"source": "skills-dir"}]), false),
        ("strictPluginOnlyCustomization", json!(["hooks"]), false),
        ("allowManagedHooksOnly", json!(true), true),
    ] {
        let policy = json!({setting: value}).to_string();
        let flags = ["--permission-mode", "manual", "--allowedTools", "Bash"];
        world
            .run(&[&["claude", "-p", "go", "--managed-settings", &policy], &flags[..]].concat())
            .ok();
        let results = model.requests().pop().unwrap().tool_results();
        assert_eq!((&*results[0], results[1].ends_with("/ct-read")), ("1", loads), "{results:?}");
        assert!(!world.tmux(&["list-windows", "-a", "-F", "#W"]).lines().any(|name| name == "env"));

        world.write(MANAGED, policy);
        let effect = if loads { "no hook or mod runs" } else { "the plugin does not load" };
        let report = fails_with(&world, &[setting, MANAGED, effect, "administrator"]);
        assert!(report.contains("still working: plain calls are shown, `ct-use` calls are routed"));
        world.write(MANAGED, "{}");
    }
}

#[test]
fn rules_that_are_ignored_or_outranked_fail_and_a_harmless_policy_passes() {
    let world = installed_world(&json!({}), &[]);
    world.write(MANAGED, r#"{"allowManagedPermissionRulesOnly": true}"#);
    fails_with(&world, &["allowManagedPermissionRulesOnly", "needs approval"]);
    world.write(MANAGED, r#"{"permissions": {"deny": ["Bash(ct-*)"]}}"#);
    fails_with(&world, &["deny rule Bash(ct-*)", MANAGED]);

    let policy = json!({
        "allowManagedPermissionRulesOnly": true,
        "permissions": world.settings()["permissions"],
        "strictKnownMarketplaces": [{"source": "skills-dir"}],
        "pluginConfigs": {"cc-plugin-sec-default@builtin": {"options": {"allowManagedModsOnly": true}}},
    });
    world.write(MANAGED, policy.to_string());
    let report = world.installed(&["doctor"]).ok();
    assert!(report.contains("note  plugin: allowManagedModsOnly"), "{report}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_sandbox_that_is_enabled_but_cannot_start_stops_no_routing() {
    let mut world = installed_world(&json!({"sandbox": {"enabled": true}}), &[]);
    assert!(world.installed(&["doctor"]).ok().contains("not tried: `sandbox.enabled` is set"));

    let model = Model::scripted(vec![Reply::bash("ct-use w && printenv CLAUDE_TERM")]);
    world.use_claude(&model);
    let programs = std::env::split_paths(world.var("PATH")).flat_map(std::fs::read_dir).flatten();
    for program in programs.flatten().filter(|program| program.file_name() != "socat") {
        // The first of a name stays.
        let _ =
            std::os::unix::fs::symlink(program.path(), world.path("bin").join(program.file_name()));
    }
    world.set("PATH", world.path("bin"));
    let flags = ["--permission-mode", "manual", "--allowedTools", "Bash"];
    world.run(&[&["claude", "-p", "go"], &flags[..]].concat()).exits(0).says("Sandbox disabled");
    assert_eq!(model.wait_for_results(1), ["1"]);
    let report = world.installed(&["doctor"]).ok();
    assert!(report.contains("no sandbox without socat") && report.contains("ok    round trip"));
}
