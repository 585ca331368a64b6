//! Merging into the user's settings, and giving them back.

use crate::support::*;
use serde_json::json;
use testkit::Run;

const USERS: &str = r#"{
    "model": "opus",
    "permissions": { "deny": ["Bash(rm:*)"], "defaultMode": "plan", "allow": ["Read"] },
    "env": {
        "EDITOR": "vi"
    },
    "sandbox": {"enabled": false}, "statusLine": {"type": "command", "command": "caf\u00e9"}
}
"#;

#[test]
fn only_our_entries_are_added_in_the_files_own_style() {
    let world = light_world();
    world.write(SETTINGS, USERS);
    let said = world.install().ok();
    let router = world.path("home/.claude/bin/ct-route");
    let prefix = format!("\"vi\",\n        \"CLAUDE_CODE_SHELL_PREFIX\": {router:?}");
    let rules = r#""Read", "Bash(ct-use:*)", "Bash(ct-read:*)", "Bash(claude-term list:*)""#;
    assert_eq!(world.read(SETTINGS), USERS.replace("\"vi\"", &prefix).replace("\"Read\"", rules));
    assert!(said.contains(r#"export PATH="$HOME/.claude/bin:$PATH""#), "{said}");
    assert!(said.contains("ssh HOST TOOL") && said.contains("~/.bashrc"), "{said}");
    for name in binaries() {
        let linked = world.path("home/.claude/skills/shared-terminals/bin").join(&name);
        assert_eq!(linked.canonicalize().unwrap(), router.with_file_name(name));
    }
}

#[test]
fn installing_twice_changes_nothing_and_uninstalling_gives_back_every_byte() {
    let world = light_world();
    let crlf = format!("\u{feff}{}", USERS.replace('\n', "\r\n"));
    let odd = r#"{"env":{"A":"\ud83d"},"env":{ },"permissions":{"allow":["Bash(ct-use:*)"]}}"#;
    for text in [None, Some(""), Some(" \n"), Some("{ }"), Some(USERS), Some(&crlf), Some(odd)] {
        text.map(|text| world.write(SETTINGS, text));
        let before = world.tree();
        world.install().ok();
        let installed = world.tree();
        assert!(world.install().ok().starts_with("Already installed"));
        assert!(world.installed(&["install"]).ok().starts_with("Already installed"));
        assert_eq!(world.tree(), installed);
        world.run(&["claude-term", "off"]).ok();
        world.installed(&["uninstall"]).ok();
        assert_eq!(world.tree(), before);
        assert!(world.uninstall().ok().contains("not installed"));
        assert_eq!(world.tree(), before);
    }
}

#[test]
fn what_the_user_changed_since_stays() {
    let world = light_world();
    world.install().ok();
    world.edit(SETTINGS, r#"list:*)""#, r#"list:*)", "Edit""#);
    world.edit(SETTINGS, "{", r#"{"model": "opus","#);
    world.write("home/.claude/claude-term/config.toml", "# mine\n");
    world.uninstall().ok();
    assert_eq!(world.settings(), json!({"model": "opus", "permissions": {"allow": ["Edit"]}}));
    assert_eq!(world.read("home/.claude/claude-term/config.toml"), "# mine\n");
}

#[test]
fn a_prefix_from_the_shell_is_chained_but_not_left_in_the_settings() {
    let mut world = light_world();
    world.write(SETTINGS, USERS);
    world.set("CLAUDE_CODE_SHELL_PREFIX", "/opt/audit");
    world.install().exits(0).says("/opt/audit keeps running");
    // As when the agent runs the installer.
    world.set("CLAUDE_CODE_SHELL_PREFIX", world.path("home/.claude/bin/ct-route"));
    world.install().ok();
    assert_eq!(world.settings()["env"]["CLAUDE_TERM_PREFIX"], "/opt/audit");
    world.uninstall().ok();
    assert_eq!(world.read(SETTINGS), USERS);
}

#[test]
fn a_prefix_set_after_the_installation_is_the_one_that_stays() {
    let world = light_world();
    for reinstall in [false, true] {
        world.write(SETTINGS, r#"{"env": {"CLAUDE_CODE_SHELL_PREFIX": "/old"}}"#);
        world.install().ok();
        world.edit(SETTINGS, world.path("home/.claude/bin/ct-route").to_str().unwrap(), "/new");
        if reinstall {
            world.install().exits(0).says("in place of /old");
            assert_eq!(world.settings()["env"]["CLAUDE_TERM_PREFIX"], "/new");
        }
        world.uninstall().ok();
        assert_eq!(world.settings(), json!({"env": {"CLAUDE_CODE_SHELL_PREFIX": "/new"}}));
    }
}

#[test]
fn the_route_lasts_through_upgrades_until_it_is_changed() {
    let world = light_world();
    assert!(world.install().ok().contains("Every Bash call is shown"));
    world.run(&["claude-term", "install", "--route", "named"]).ok();
    assert!(!world.install().ok().contains("Every Bash call is shown"));
    assert_eq!(world.settings()["env"]["CLAUDE_TERM_ROUTE"], "named");
    world.run(&["claude-term", "install", "--route", "all"]).ok();
    assert!(!world.read(SETTINGS).contains("CLAUDE_TERM_ROUTE"));
}

#[test]
fn the_mod_stays_out_through_upgrades_until_it_is_asked_for() {
    let world = light_world();
    let before = world.tree();
    let hooks = "home/.claude/skills/shared-terminals/hooks";
    for (flags, has_mod) in
        [(&[][..], true), (&["--no-mod"], false), (&[], false), (&["--mod"], true)]
    {
        assert_eq!(world.call(&["claude-term", "install"]).args(flags).run().exits(0).stderr, "");
        assert_eq!(world.path(hooks).join("register.js").exists(), has_mod);
        assert_eq!(world.read(&format!("{hooks}/hooks.json")).contains("register.js"), has_mod);
    }
    world.write("home/.claude/skills/shared-terminals/.claude-plugin/types/index.d.ts", "");
    world.uninstall().ok();
    assert_eq!(world.tree(), before);
}

#[test]
fn a_dry_run_shows_a_diff_without_keys_and_changes_nothing() {
    let world = light_world();
    let key = format!("ghp_{}", "a1B2".repeat(9));
    world.write(SETTINGS, USERS.replace("\"vi\"", &format!("{key:?}")));
    for (verb, sign) in [("install", '+'), ("uninstall", '-')] {
        let before = world.tree();
        let diff = world.run(&["claude-term", verb, "--dry-run"]).ok();
        assert!(diff.contains(&format!("\n{sign}        \"CLAUDE_CODE_SHELL_PREFIX\"")), "{diff}");
        assert!(diff.contains(&format!("\n{sign}# Shared terminals")), "{diff}");
        assert!(diff.contains("bin/ct-run") && !diff.contains(&key), "{diff}");
        assert_eq!(world.tree(), before);
        world.install().ok();
    }
    assert_eq!(world.run(&["claude-term", "install", "--dry-run"]).ok(), "");
}

#[test]
fn another_config_folder_is_made_and_removed() {
    let world = light_world();
    let before = world.tree();
    let call = |verb| world.call(&["claude-term", verb, "--config-dir", "../home/my work/"]);
    call("install").arg("--dry-run").run().ok();
    assert_eq!(world.tree(), before);
    call("install").run().ok();
    let router = world.path("home/my work/bin/ct-route");
    assert!(world.read("home/my work/settings.json").contains(&format!("{router:?}")));
    call("uninstall").run().ok();
    assert_eq!(world.tree(), before);
}
