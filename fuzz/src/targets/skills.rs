//! A skill's front matter gives the same rules in each of YAML's forms, and its body gives none.

use crate::input::{Input, Vocabulary};
use claude::settings::forbidden_in;

const COMMAND: Vocabulary = &["a", " | b", "'", "\"", "\\", "$(c)", ":*", ",", "]", "é", "-"];
const TEXT: Vocabulary =
    &["---\n", "disallowed-tools:", "Bash(", "(", ")", "\n", "- ", "'", "\"", "é"];

pub fn check(mut input: Input) {
    let (start, newline) = (input.one_of(&["", "\u{feff}", "\n"]), input.one_of(&["\n", "\r\n"]));
    let key = input.one_of(&["disallowed-tools", "disallowedTools"]);
    let rules = input.several(3, |input| format!("Bash({})", input.phrase(COMMAND)));
    let quoted = Vec::from_iter(rules.iter().map(|rule| match input.below(2) {
        0 => format!("'{}'", rule.replace('\'', "''")),
        _ => serde_json::to_string(rule).unwrap(),
    }));
    let value = match input.below(3) {
        0 => format!(" Edit, {}", rules.join(", ")),
        1 => format!(" [Edit, {}]", quoted.join(",\n  ")),
        _ => String::from_iter(quoted.iter().map(|rule| format!("\n\n  - {rule}"))),
    };
    let body = input.text(TEXT);
    let front = format!("---\nname: n\n{key}:{value}\nallowed-tools: Bash(other)\n---\n");
    let file = format!("{start}{front}{body}").replace('\n', newline);
    assert_eq!(forbidden_in(&file), rules, "{file:?}");
    for rule in forbidden_in(&format!("---\n{key}:{body}")) {
        assert!(rule.starts_with("Bash(") && rule.ends_with(')'), "{body:?}");
    }
}
