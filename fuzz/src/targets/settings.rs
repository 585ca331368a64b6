//! An edit of JSON text means what the same edit of its value would, and can be taken back.

use crate::input::{Input, Vocabulary};
use install::json::{Document, literal};
use serde_json::{Value, json};

#[rustfmt::skip]
const WORDS: Vocabulary = &[
    r#""a":"#, r#""b": "#, r#""\u0061":"#, r#""a":{}"#, r#""b":[]"#, r#""a":{"b":["x"]}"#, r#""c":1,"#,
    r#""x""#, r#""x","#, "{}", "[]", "null", "\n  ", "\r\n\t", "\u{a0}", "é", r"\ud83d", r#"\""#,
];

pub fn check(input: Input) {
    is_edited(input);
}

/// False if the input is no document that the installer would edit, so that nothing was checked.
pub fn is_edited(mut input: Input) -> bool {
    let path = input.one_of(&[&["a"][..], &["b"], &["a", "b"], &["a", "a", "b"]]);
    let (opening, closing) = input.one_of(&[("{", "}"), ("\u{feff}{", "}\r\n"), ("", "")]);
    let text = [opening, &input.text(WORDS), closing].concat();
    let element = input.text(WORDS);
    let open = || Document::parse(text.clone());
    let (Ok(document), Some(mut wanted)) = (open(), value(&text)) else { return false };
    let pointer = format!("/{}", path.join("/"));
    let before = wanted.pointer(&pointer).cloned();
    let shown = format!("{pointer} in {text:?}");
    assert_eq!(document.get(path).and_then(value), before, "{shown}");

    // The installer refuses a file in which a container has another type.
    let Some(place) = path.iter().try_fold(&mut wanted, |parent, key| {
        let members = parent.as_object_mut()?;
        Some(members.entry(*key).or_insert(json!({})))
    }) else {
        return false;
    };
    let mut document = open().unwrap();
    let pushes = before.as_ref().is_some_and(Value::is_array);
    match place.as_array_mut() {
        Some(array) => array.push(json!(element)),
        None => *place = json!(element),
    }
    let written = document.get(path).map(str::to_owned);
    let parent = &path[..path.len() - 1];
    let container = if pushes { path } else { parent };
    // The space within an empty container is the receipt's to keep.
    let exact = document.get(container).is_some() && !document.is_empty(container);
    if pushes {
        document.push(path, &element)
    } else {
        document.set(path, &literal(&element))
    }
    let edited = document.into_text();
    assert_eq!(value(&edited), Some(wanted), "{shown} became {edited:?}");

    let mut document = Document::parse(edited).unwrap();
    match written {
        _ if pushes => assert!(document.remove_element(path, &element), "{shown}"),
        Some(written) => document.set(path, &written),
        None => assert!(document.remove(path), "{shown}"),
    }
    assert_eq!(document.get(path).and_then(value), before, "{shown}");
    assert!(!exact || document.into_text() == text, "{shown}");

    let mut document = open().unwrap();
    document.remove(path);
    assert_eq!(document.get(path), None, "{shown}");
    assert!(value(&document.into_text()).is_some(), "{shown}");
    true
}

fn value(text: &str) -> Option<Value> {
    serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()
}
