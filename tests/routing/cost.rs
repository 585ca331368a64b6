//! Work that plain Claude Code can do costs no more dialogs or bytes of results with claude-term.
//! `cargo xtask day` compares a whole day.

use crate::support::*;
use serde_json::json;
use testkit::{Model, Reply};

/// Each call as it is written without windows, and what goes in front of it with them.
const CALLS: [(&str, &str); 6] = [
    ("echo looked", ""),
    ("sh allowed", ""),
    ("sh asks", ""),
    ("sh allowed", "ct-use build && "),
    ("sh asks", "ct-use build && "),
    ("sh asks; exit 3", "ct-use build && "),
];

/// Gives the number of dialogs, and the length of each result.
fn cost(is_installed: bool) -> (usize, Vec<usize>) {
    let call = |(command, route): (&str, &str)| {
        Reply::bash(&format!("{}{command}", if is_installed { route } else { "" }))
    };
    let model = Model::scripted(CALLS.map(call).into());
    let mut world = world("zsh");
    world.use_claude(&model);
    world.write("project/allowed", "seq 3");
    world.write("project/asks", "echo changed; echo warned >&2");
    let allow = json!({"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}});
    let person = format!("echo >> ~/dialogs; echo '{}'", json!({"hookSpecificOutput": allow}));
    let settings = json!({
        "permissions": {"allow": ["Bash(sh allowed)"]},
        "hooks": {"PermissionRequest": [{"hooks": [{"type": "command", "command": person}]}]},
    });
    world.write("home/.claude/settings.json", settings.to_string());
    if is_installed {
        world.run(&["claude-term", "install"]).ok();
    }
    let _claude = world.terminal((120, 40), &["claude", "--permission-mode", "manual", "go"]);
    let results = model.wait_for_results(CALLS.len());
    assert!(results[5].contains("warned"), "{results:?}");
    (world.read("home/dialogs").len(), results.iter().map(String::len).collect())
}

#[test]
fn the_same_calls_cost_the_same() {
    let plain = cost(false);
    assert_eq!(plain.0, 3);
    assert_eq!(cost(true), plain);
}
