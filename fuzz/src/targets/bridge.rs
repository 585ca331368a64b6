//! The bridge answers each question of the mod's, passes a call on whole, and never allows one.

use crate::input::{Input, Vocabulary};
use bridge::StandIn;
use claude::mods::{FromMod, Heard, HookResults};
use serde_json::{Value, json};

#[rustfmt::skip]
const EVENTS: Vocabulary = &[
    "start", "stand_in", "turn_start", "step", "chunk", "turn_end", "usage", "before_hooks", "after_hooks",
    "bare_input", "verdicts", "subagent_call", "done", "later",
];
#[rustfmt::skip]
const NAMES: Vocabulary = &[
    "allow", "ask", "deny", "updatedInput", "command", "additionalContext", "permissionDecision",
    "permissionDecisionReason", "id", "value", "timeout", "step", "turnId", "chunk", "é",
];
const PROMPT: Vocabulary =
    &["@", "@\"", "\"", "a", " ", "\n", "\r", "\x1b", "ultrathink", "é", "\u{85}"];

pub fn check(mut input: Input) {
    let (event, data) = (input.one_of(EVENTS), input.json(NAMES, 3));
    // JavaScript may write half of a character.
    let line = format!(r#"{{"id":7,"event":"{event}","data":{data},"more":"\ud83d"}}"#);
    assert_eq!(FromMod::parse(line.as_bytes()).id, Some(7), "{line}");

    let mut call = input.object(NAMES, 2);
    let command = input.phrase(PROMPT);
    for (name, value) in [("tool", "Bash"), ("tool_use_id", "t"), ("command", &command)] {
        call[name] = value.into();
    }
    let line = json!({"event": "before_hooks", "data": call}).to_string();
    let Some(Heard::BeforeHooks(heard)) = FromMod::parse(line.as_bytes()).heard else {
        panic!("{line}")
    };
    assert_eq!(json!(heard), call);

    if let Ok(mut results) = serde_json::from_value::<HookResults>(input.object(NAMES, 2)) {
        let before = json!(results);
        results.add(&json!({"hookSpecificOutput": input.object(NAMES, 2)}).to_string());
        let after = json!(results);
        let is_unchanged = |name: &&str| before[name] == after[name];
        let is_as_strict =
            after["deny"] != Value::Null || ["allow", "ask", "deny"].iter().all(is_unchanged);
        assert!(is_as_strict, "{before} became {after}");
    }

    let bytes = input.bytes(PROMPT);
    FromMod::parse(&bytes);
    let stand_in = StandIn::new(&String::from_utf8_lossy(&bytes));
    let line = stand_in.line();
    let has_id = StandIn::id_of(line).is_some_and(|id| u64::from_str_radix(id, 16).is_ok());
    assert!(has_id && !line.contains(char::is_control), "{line:?}");
}
