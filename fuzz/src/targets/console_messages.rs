//! A page's message names a session by an id that is no path or option, and any reply is JSON.

use crate::input::{Input, Vocabulary};
use ct_console::protocol::{Action, Envelope, Keys, Request, reply};
use serde_json::{Value, json};
use std::path::{Component, Path};

#[rustfmt::skip]
const NAMES: Vocabulary = &[
    "watch", "unwatch", "type", "keys", "typed", "get", "act", "key", "action", "inbox", "sessions",
    "more", "conversation", "terminal", "window", "history", "within_hours", "rows", "session", "before",
];
const TEXT: Vocabulary = &["a", "1", "-", ".", "..", "/", "\"", "\\", "\n", "\0", "é", "}", " "];

pub fn check(mut input: Input) {
    let (id, text) = (input.below(200) as u64, input.phrase(TEXT));
    let read = |request: Value| {
        let sent = json!({"id": id, "request": request}).to_string();
        let envelope: Envelope = serde_json::from_str(&sent).expect("any request has an envelope");
        assert_eq!(envelope.id, id);
        serde_json::from_str::<Request>(envelope.request.get()).ok()
    };
    read(input.object(NAMES, 4));

    let typed = read(json!({"type": {"watch": 1, "keys": {"typed": text}}}));
    assert!(matches!(typed, Some(Request::Type { keys: Keys::Typed(keys), .. }) if keys == text));
    if let Some(Request::Act { action: Action::Resume(session), .. }) =
        read(json!({"act": {"key": "", "action": {"resume": text}}}))
    {
        let name = session.as_str();
        let is_file_name = Path::new(name).components().eq([Component::Normal(text.as_ref())]);
        let is_word = base::quote::posix(name) == name && !name.starts_with('-');
        assert!(is_file_name && is_word, "{text:?}");
    }

    let sent = |result| reply(id, result).parse::<Value>().unwrap();
    assert_eq!(sent(Ok(&text)), json!({"id": id, "ok": text}));
    let error = std::io::Error::other(text.clone());
    assert_eq!(sent(Err(error.into())), json!({"id": id, "error": text}));
}
