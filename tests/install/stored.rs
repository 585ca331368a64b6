//! What an earlier release stored, spelled out, so that a change of format fails here.

use crate::support::*;
use std::fs;

const OWN_SETTINGS: &str = r#"{"env": {"CLAUDE_CODE_SHELL_PREFIX": "/bin/logged"}, "permissions": {"allow": ["Bash(ct-read:*)"]}}"#;
const SETTINGS_OF_0_1: &str = r#"{"env": {"CLAUDE_CODE_SHELL_PREFIX": "ROOT/bin/ct-route", "CLAUDE_TERM_PREFIX": "/bin/logged"}, "permissions": {"allow": ["Bash(ct-read:*)", "Bash(ct-use:*)", "Bash(claude-term list:*)"]}}"#;
/// The digests are those of empty files.
const RECEIPT_OF_0_1: &str = r#"{
  "files": {"bin/ct-route": ["2d06800538d394c2"], "rules/claude-term.md": ["2d06800538d394c2"]},
  "displaced": {"rules/claude-term.md": "claude-term/kept/rules/claude-term.md"},
  "folders": ["bin"],
  "settings": {"no_file": false, "blank": null, "empty": {}, "rules": ["Bash(ct-read:*)"],
    "route": null, "former_was_exported": false}
}"#;

const RULE: &str = "home/.claude/rules/claude-term.md";
const KEPT_RULE: &str = "home/.claude/claude-term/kept/rules/claude-term.md";

#[test]
fn an_installation_of_0_1_upgrades_and_uninstalls_whole() {
    for upgrade in [false, true] {
        let world = light_world();
        world.write(SETTINGS, OWN_SETTINGS);
        world.write(RULE, "mine\n");
        let before = world.tree();
        let root = world.path("home/.claude");
        world.write(SETTINGS, SETTINGS_OF_0_1.replace("ROOT", root.to_str().unwrap()));
        world.write("home/.claude/claude-term/installed.json", RECEIPT_OF_0_1);
        world.write("home/.claude/bin/ct-route", "");
        world.write(KEPT_RULE, "mine\n");
        world.write(RULE, "");
        if upgrade {
            world.install().ok();
        }
        world.uninstall().ok();
        assert_eq!(world.tree(), before);
    }
}

#[test]
fn a_kept_edit_that_is_back_in_use_outlives_another_uninstall() {
    let world = light_world();
    world.install().ok();
    world.write(RULE, "edited\n");
    world.uninstall().ok();
    fs::create_dir_all(world.path("home/.claude/rules")).unwrap();
    std::os::unix::fs::symlink(world.path(KEPT_RULE), world.path(RULE)).unwrap();
    world.uninstall().ok();
    assert_eq!(world.read(RULE), "edited\n");
}
