use super::Mapper;
use crate::stream::Event;
use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::{Value, json};

fn map_lines(lines: impl IntoIterator<Item = Vec<u8>>) -> Vec<Value> {
    let (mut mapper, mut events) = (Mapper::default(), Vec::new());
    let mut sink = |event: &Event| {
        events.push(serde_json::from_str(&serde_json::to_string(event)?)?);
        Ok(())
    };
    let lines: Vec<_> = lines.into_iter().collect();
    let lines: Vec<_> = lines.iter().map(|line| line[..].into()).collect();
    mapper.lines(&lines, &"rows", &mut sink).unwrap();
    mapper.finish(&mut sink).unwrap();
    events
}

/// Each event as its values in order, less the stamp.
fn map(rows: &[Value]) -> Value {
    let values = |event: Value| {
        let stamp = ["session_id", "uuid", "timestamp", "v"];
        let fields = event.as_object().unwrap().iter().filter(|(key, _)| !stamp.contains(&&***key));
        fields.map(|(_, value)| value.clone()).collect::<Value>()
    };
    map_lines(rows.iter().map(|row| row.to_string().into())).into_iter().map(values).collect()
}

fn with(mut row: Value, more: Value) -> Value {
    row.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    row
}

fn user(content: impl Into<Value>) -> Value {
    json!({"type": "user", "message": {"content": content.into()}})
}

fn reply(id: &str, output_tokens: u64, block: Value) -> Value {
    let usage = json!({"input_tokens": 3, "output_tokens": output_tokens});
    json!({"type": "assistant", "message": {"id": id, "model": "m", "content": [block], "usage": usage}})
}

fn result(id: &str, content: Value) -> Value {
    user(json!([{"type": "tool_result", "tool_use_id": id, "content": content}]))
}

#[test]
fn tokens_are_counted_once_for_each_message_and_agent() {
    let rows = [
        reply("a", 1, json!({"type": "thinking", "thinking": ""})),
        with(reply("s", 5, json!({"type": "redacted_thinking"})), json!({"agentId": "sub"})),
        result("t", json!([{"type": "text", "text": "x"}, {"type": "image"}, {"text": "y"}])),
        reply("a", 9, json!({"type": "tool_use", "id": "u", "name": "Bash", "input": {"k": 1}})),
        reply("b", 2, json!({"type": "text", "text": "hi"})),
        json!({"type": "system", "subtype": "turn_duration", "durationMs": 7}),
        reply("a", 9, json!({"type": "novel"})),
    ];
    let expected = json!([
        ["thinking", "", "a"],
        ["tool_result", "t", "x\ny", false, false],
        ["tool_use", "u", "Bash", {"k": 1}],
        ["usage", "a", "m", 3, 9, 0, 0],
        ["text", "hi", "b"],
        ["usage", "b", "m", 3, 2, 0, 0],
        ["turn_end", "done", 7, 0],
        ["usage", "s", "m", 3, 5, 0, 0, "sub"],
    ]);
    assert_eq!(map(&rows), expected);
}

#[test]
fn only_prompts_are_prompts() {
    let wrapped =
        "Another Claude session sent a message:\nmine\n\nThis came from another Claude session.";
    let rows = [
        with(user("caveat"), json!({"isMeta": true})),
        with(user("copy"), json!({"type": "api-request-blob"})),
        user("<command-name>/model</command-name>"),
        with(user("once"), json!({"uuid": "1"})),
        with(user("once"), json!({"uuid": "1"})),
        with(user(wrapped), json!({"isMeta": true, "origin": {"kind": "peer"}})),
        json!({"type": "attachment", "attachment": {"type": "queued_command", "prompt": "also"}}),
        result("t", json!("[Request interrupted by user]")),
        user(json!([{"type": "text", "text": "[Request interrupted by user]"}])),
        with(user("[Request interrupted by user]?"), json!({"origin": {"kind": "human"}})),
    ];
    let expected = json!([
        ["command", "<command-name>/model</command-name>"],
        ["prompt", "once", null, false],
        ["prompt", "mine", "peer", false],
        ["prompt", "also", null, true],
        ["tool_result", "t", "[Request interrupted by user]", false, false],
        ["turn_end", "interrupted", null, 0],
        ["prompt", "[Request interrupted by user]?", "human", false],
    ]);
    assert_eq!(map(&rows), expected);
}

#[test]
fn errors_compactions_rulings_and_changes_of_the_session_are_events() {
    let boundary = json!({"type": "system", "subtype": "compact_boundary", "content": "x",
        "compactMetadata": {"trigger": "auto"}});
    let mode = json!({"type": "permission-mode", "permissionMode": "plan", "sessionId": "s"});
    let ruled = json!({"type": "hook_permission_decision", "decision": "deny", "toolUseID": "t"});
    let rows = [
        mode.clone(),
        mode,
        with(
            user("API Error"),
            json!({"type": "assistant", "isApiErrorMessage": true, "apiErrorStatus": 500}),
        ),
        boundary.clone(),
        with(user("summary"), json!({"isCompactSummary": true})),
        json!({"type": "attachment", "attachment": ruled}),
        with(result("t", json!("no")), json!({"toolDenialKind": "permission-rule"})),
        json!({"type": "relocated", "relocatedCwd": "/new"}),
        boundary,
    ];
    let expected = json!([
        ["session", null, null, null, "plan"],
        ["error", "API Error", 500],
        ["turn_end", "error", null, 0],
        ["compact", "auto", "summary"],
        ["permission_resolved", null, "t", "deny", "hook"],
        ["tool_result", "t", "no", false, true],
        ["session", "/new", null, null, "plan"],
        ["compact", "auto", ""],
    ]);
    assert_eq!(map(&rows), expected);
}

#[test]
fn odd_shapes_and_broken_text_cost_no_more_than_themselves() {
    let odd = br#"{"type":"user","uuid":7,"origin":[],"isMeta":"?","message":{"content":[3,{"text":"a\ud83d"}]}}"#;
    let events = map_lines([
        odd.to_vec(),
        b"{\"type\":\"user\",\"message\":{\"content\":\"b\xff\"}}".to_vec(),
    ]);
    assert_eq!([&events[0]["text"], &events[1]["text"]], ["a\u{fffd}", "b\u{fffd}"]);
}

#[test]
fn a_batch_shared_between_threads_keeps_its_order() {
    let row = |number| {
        let half = if number % 7 == 0 { "\\ud83d" } else { "" };
        format!(r#"{{"type":"user","message":{{"content":"{number:0200}{half}"}}}}"#).into_bytes()
    };
    let number = |event: &Value| event["text"].as_str().unwrap()[..200].parse::<u32>().unwrap();
    assert!(map_lines((0..1000).map(row)).iter().map(number).eq(0..1000));
}

/// JSON of any shape, mostly in the words that transcripts use.
fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        any::<String>().prop_map(Value::from),
        "text|thinking|tool_use|tool_result|turn_duration|compact_boundary|queued_command|peer|deny"
            .prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 40, 5, |inner| {
        prop_oneof![vec(inner.clone(), 0..4).prop_map(Value::from), any_object(inner)]
    })
}

fn any_object(values: impl Strategy<Value = Value>) -> impl Strategy<Value = Value> {
    let key = "type|subtype|message|content|text|id|input|usage|input_tokens|uuid|agentId|origin|\
               kind|isMeta|isApiErrorMessage|isCompactSummary|attachment|prompt|durationMs";
    vec((key, values), 0..6).prop_map(Value::from_iter)
}

fn any_row() -> impl Strategy<Value = Value> {
    let kind = "user|assistant|system|attachment|queue-operation|relocated|novel";
    (kind, any_object(any_json()), any_object(any_json())).prop_map(|(kind, row, message)| {
        with(with(json!({"message": message}), row), json!({"type": kind}))
    })
}

proptest! {
    #![proptest_config(testkit::seeded())]

    #[test]
    fn rows_of_any_shape_never_cost_the_next_prompt(rows in vec(any_row(), 0..8)) {
        let rows = rows.into_iter().chain([user("the last")]);
        let events = map_lines(rows.map(|row| row.to_string().into_bytes()));
        let last = events.iter().rfind(|event| event["event"] == "prompt");
        prop_assert_eq!(&last.unwrap()["text"], "the last");
    }

    #[test]
    fn however_agents_interleave_each_message_is_counted_once(
        rows in vec((0..3usize, any::<bool>(), 1..100u64), 0..30),
    ) {
        let (mut latest, mut expected) = ([0; 3], std::collections::BTreeMap::new());
        let rows = rows.into_iter().map(|(agent, is_new, tokens)| {
            latest[agent] += usize::from(is_new);
            let id = format!("{agent}-{}", latest[agent]);
            let most = expected.entry(id.clone()).or_insert(0);
            *most = tokens.max(*most);
            let agent = (agent > 0).then(|| agent.to_string());
            with(reply(&id, tokens, json!({"text": "x"})), json!({"agentId": agent})).to_string().into_bytes()
        });
        let usage = map_lines(rows).into_iter().filter(|event| event["event"] == "usage");
        let mut counted: Vec<_> = usage
            .map(|event| (event["message_id"].as_str().unwrap().to_owned(), event["output_tokens"].as_u64().unwrap()))
            .collect();
        counted.sort();
        prop_assert_eq!(counted, Vec::from_iter(expected));
    }

    #[test]
    fn damaged_rows_give_no_panic_and_only_valid_json(
        damage in vec((any::<prop::sample::Index>(), prop_oneof![
            vec(any::<u8>(), 0..4),
            r#"\\u[dD][89c]3d|\\|"|\[|null|é"#.prop_map(String::into_bytes),
        ]), 0..40),
    ) {
        let rows = [reply("a", 1, json!({"type": "text", "text": "é\n"})), result("t", json!("r")), user("p")];
        let damaged = damage.iter().zip(rows.iter().cycle()).map(|((at, bytes), row)| {
            let mut line = row.to_string().into_bytes();
            let at = at.index(line.len());
            line.splice(at..=at, bytes.iter().copied());
            line
        });
        for event in map_lines(damaged.chain(damage.iter().map(|(_, bytes)| bytes.clone()))) {
            prop_assert!(event["event"].is_string());
        }
    }
}
