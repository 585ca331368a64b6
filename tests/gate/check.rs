//! `handoff-gate check`.

use crate::verdict;
use serde_json::json;
use testkit::World;

#[test]
fn it_prints_the_verdict_and_then_the_call_that_caused_it() {
    let printed = World::new().run(&["handoff-gate", "check", "--", "cd a &&", "gh auth", "login"]);
    assert_eq!(printed.ok(), "handoff\n`gh auth login` needs a person to log in\n");
}

#[test]
fn json_names_the_call_the_rule_and_the_window() {
    let world = World::new();
    let check = |command| world.run(&["handoff-gate", "check", "--json", "--", command]).json();
    let expected = json!({
        "verdict": "window", "reason": "`nvm use 20` needs a shell that lasts",
        "call": "nvm use 20", "rule": "nvm", "window": "env",
    });
    assert_eq!(check("nvm use 20 && npm test"), expected);
    assert_eq!(check("ct-use aws && aws login")["window"], "aws");
    assert_eq!(check("su '")["reason"], "the command is not valid shell syntax");
    assert_eq!(check("ls")["call"], json!(null));
}

#[test]
fn a_mebibyte_is_read_and_more_is_let_through() {
    let world = World::new();
    let after_heredoc = |bytes: usize| format!("cat <<E\n{}\nE\nsu", "a".repeat(bytes));
    assert_eq!(verdict(&world, &after_heredoc(1 << 20)), "handoff");
    assert_eq!(verdict(&world, &after_heredoc(2 << 20)), "pass");
}
