//! Any rows give events that are one line of strict JSON each, in any batches and any spacing.

use crate::input::{Input, Vocabulary};
use claude::transcript;
use follow::Line;
use serde_json::Value;
use sessions::stream::{Event, Mapper};

#[rustfmt::skip]
pub const WORDS: Vocabulary = &[
    r#"{"type":"user""#, r#"{"type":"assistant""#, r#"{"type":"system""#, r#"{"type":"attachment""#,
    r#"{"type":"queue-operation","operation":"enqueue""#, r#"{"type":"call-started","toolUseId":"t""#,
    r#"{"type":"custom-title","customTitle":"c""#, r#"{"type":"relocated","relocatedCwd":"/""#,
    "}\n", r#","uuid":"u""#, r#","sessionId":"s""#, r#","agentId":"a""#, r#","cwd":"/c""#,
    r#","content":"x""#, r#","message":{"content":"x"}"#, r#","message":{"id":"m","content":["#,
    r#"],"usage":{"output_tokens":1e30},"stop_reason":"end"}"#, "]}", r#"{"type":"text","text":"x"}"#,
    r#"{"type":"thinking","thinking":"x"}"#, r#"{"type":"tool_use","id":"t","name":"n","input":{}}"#,
    r#"{"type":"tool_result","tool_use_id":"t","content":"x"}"#, r#","subtype":"turn_duration""#,
    r#","subtype":"compact_boundary""#, r#","isCompactSummary":true"#, r#","isMeta":true"#,
    r#","isApiErrorMessage":true"#, r#","origin":{"kind":"peer"}"#, r#","origin":"channel""#,
    r#","toolDenialKind":"user-rejected","toolDenialBeforeRun":true"#,
    r#","permissionDecision":{"source":"hook","decision":"allow"}"#,
    r#","attachment":{"type":"queued_command","prompt":"x"}"#,
    r#","attachment":{"type":"hook_permission_decision","toolUseID":"t","decision":"deny"}"#,
    "<command-name>", "[Request interrupted by user", "<channel a>", "</channel>",
    r"Another Claude session sent a message\n", r"\ud83d", r"\ude00", r"\\", "null", "é",
];

pub fn check(mut input: Input) {
    let batch = 1 + input.below(3);
    let bytes = input.bytes(WORDS);
    let shown = bytes.escape_ascii();
    let rows = rows(&bytes);
    let events = map(&rows, usize::MAX);
    assert_eq!(map(&rows, batch), events, "in batches of {batch}: {shown}");
    // A space keeps a row off the quick path that reads only its type.
    let spaced: Vec<_> = rows.iter().map(|row| [b" ", &row[..]].concat()).collect();
    assert_eq!(map(&spaced, usize::MAX), events, "spaced: {shown}");
    for event in events {
        let line = event.strip_suffix(b"\n").filter(|line| !line.contains(&b'\n'));
        let value: Value = serde_json::from_slice(line.expect("one line"))
            .unwrap_or_else(|error| panic!("{error} in {}: {shown}", event.escape_ascii()));
        assert!(value["event"].is_string(), "{shown}");
    }
}

/// The lines that are JSON. The mapper would report the others on stderr, so they are only parsed.
pub fn rows(bytes: &[u8]) -> Vec<Vec<u8>> {
    let is_json = |line: &&[u8]| {
        let text = transcript::repaired(line);
        assert_eq!(transcript::repaired(text.as_bytes()), text);
        let _ = transcript::parse(&text);
        serde_json::from_str::<Value>(&text).is_ok()
            && (transcript::parse(&text).is_ok() || Line::from(*line).check().is_ok())
    };
    bytes.split(|&byte| byte == b'\n').filter(is_json).map(Vec::from).collect()
}

pub fn map(rows: &[Vec<u8>], batch: usize) -> Vec<Vec<u8>> {
    let (mut mapper, mut events) = (Mapper::default(), Vec::new());
    let mut sink = |event: &Event| {
        let mut line = Vec::new();
        event.write_to(&mut line)?;
        events.push(line);
        Ok(())
    };
    let lines: Vec<Line> = rows.iter().map(|row| row[..].into()).collect();
    lines.chunks(batch).for_each(|lines| mapper.lines(lines, &"rows", &mut sink).unwrap());
    mapper.finish(&mut sink).unwrap();
    events
}
