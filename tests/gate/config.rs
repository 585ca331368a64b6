//! The `[gate]` table of the user's config file.

use crate::{CONFIG, answer, answer_to, routed_world, verdict};
use serde_json::json;

#[test]
fn an_allow_pattern_hands_off_only_a_command_that_it_matches_whole() {
    let world = routed_world();
    world.write(CONFIG, "[gate]\nallow = ['corp login( --\\w+)*|enrol']");
    let rewritten = answer(&world, "# sign in\ncorp login --sso\n");
    assert_eq!(rewritten["updatedInput"]["command"], "ct-use handoff && corp login --sso\n");
    assert_eq!(verdict(&world, "enrol"), "handoff");
    for other in ["corp login; rm x", "corp login\nrm x", "echo enrol"] {
        assert_eq!(verdict(&world, other), "pass", "{other}");
    }
}

#[test]
fn deny_wins_over_rules_and_allow_patterns_however_the_call_is_spelt() {
    let world = routed_world();
    world.write(CONFIG, "[gate]\nallow = ['.*rm.*']\ndeny = ['^sudo rm', 'prod']");
    for denied in ["sudo rm x", "cd a && /bin/sudo  'rm' x", "rm prod", "su # prod"] {
        assert_eq!(verdict(&world, denied), "pass", "{denied}");
        assert!(answer(&world, denied).is_null());
    }
    assert_eq!(verdict(&world, "sudo ls"), "handoff");
}

#[test]
fn a_rule_that_is_off_leaves_the_others_on() {
    let world = routed_world();
    world.write(CONFIG, "\u{feff}[gate]\r\n\r\noff = [\"sudo\", \"nvm\"]\r\n");
    assert_eq!(verdict(&world, "sudo ls; nvm use"), "pass");
    assert_eq!(verdict(&world, "sudo passwd"), "handoff");
}

#[test]
fn a_broken_file_names_its_line_and_hands_off_nothing() {
    let world = routed_world();
    for (broken, cause) in [
        ("deny = ['(']", "bad regular expression"),
        ("allow = ['a)|(b']", "bad regular expression"),
        ("denny = ['a']", "unknown field `denny`"),
        ("off = ['sodo']", "no rule is named `sodo`"),
        ("deny = 'a'", "expected a sequence"),
        ("[gates]", "unknown field `gates`"),
        ("deny = [a", ""),
        ("deny = [“a”]", "U+201C"),
        ("deny\u{a0}= []", "U+00A0"),
    ] {
        world.write(CONFIG, format!("[gate]\n\n{broken}"));
        let checked = world.run(&["handoff-gate", "check", "su"]).exits(2);
        checked.says("config.toml, line 3: ").says(cause);
        let warned = answer_to(&world, json!({"command": "su"}));
        assert!(warned["systemMessage"].as_str().unwrap().contains("line 3"));
        assert!(warned["hookSpecificOutput"]["updatedInput"].is_null());
        assert!(answer(&world, "ls").is_null());
    }
}

#[test]
fn a_dead_link_is_not_an_empty_file() {
    let world = routed_world();
    let config = world.write(CONFIG, "");
    std::fs::remove_file(&config).unwrap();
    std::os::unix::fs::symlink("gone", config).unwrap();
    world.run(&["handoff-gate", "check", "su"]).exits(2).says("cannot read");
}
