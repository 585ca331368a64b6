//! Edits JSON as text, so that every byte outside an edit stays. Removing what was added gives
//! back the text as it was.

use anyhow::{Result, bail};
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

/// A valid document. A path names keys from its root; of two equal keys the last counts.
pub struct Document {
    text: String,
    /// The items of each container that was read since the last edit.
    known: RefCell<HashMap<Range<usize>, Rc<[Item]>>>,
}

/// A member of an object or an element of an array.
#[derive(Clone)]
struct Item {
    key: Option<String>,
    start: usize,
    value: Range<usize>,
}

pub fn literal(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

pub fn string(literal: &str) -> Option<String> {
    serde_json::from_str(literal).ok()
}

impl Document {
    pub fn parse(text: String) -> Result<Document> {
        let root: &RawValue = serde_json::from_str(text.trim_start_matches('\u{feff}'))?;
        if !root.get().starts_with('{') {
            bail!("it is not an object");
        }
        Ok(Document { text, known: RefCell::default() })
    }

    pub fn into_text(self) -> String {
        self.text
    }

    /// A value as it is written.
    pub fn get(&self, path: &[&str]) -> Option<&str> {
        self.find(path).map(|span| &self.text[span])
    }

    pub fn is_empty(&self, path: &[&str]) -> bool {
        self.find(path).is_some_and(|span| self.items(&span).is_empty())
    }

    pub fn contains(&self, array: &[&str], element: &str) -> bool {
        let items = self.find(array).map(|span| self.items(&span)).unwrap_or_default();
        items.iter().any(|item| self.is_string(item, element))
    }

    /// Replaces a value, or adds it last, with the objects that lead to it.
    pub fn set(&mut self, path: &[&str], value: &str) {
        if let Some(span) = self.find(path) {
            return self.replace(span, value);
        }
        let Some((key, parent)) = path.split_last() else { return };
        let colon = if self.is_minified() { ":" } else { ": " };
        self.append(parent, "{}", &format!("{}{colon}{value}", literal(key)));
    }

    pub fn push(&mut self, array: &[&str], element: &str) {
        self.append(array, "[]", &literal(element));
    }

    /// Whether there was such a member. Its namesakes go too, or the next would take its place.
    pub fn remove(&mut self, path: &[&str]) -> bool {
        let Some((key, parent)) = path.split_last() else { return false };
        let found = self.find(path).is_some();
        while self.remove_last(parent, |_, item| item.key.as_deref() == Some(key)) {}
        found
    }

    pub fn remove_element(&mut self, array: &[&str], element: &str) -> bool {
        self.remove_last(array, |document, item| document.is_string(item, element))
    }

    fn append(&mut self, path: &[&str], empty: &str, item: &str) {
        if self.find(path).is_none() {
            self.set(path, empty);
        }
        let Some(span) = self.find(path) else { return };
        let (at, text) = match &self.items(&span)[..] {
            [] => (span.start + 1..span.end - 1, self.alone_in(&span, item)),
            [only] if !self.space_before(only.start).contains('\n') => {
                let space = if self.is_minified() { "" } else { " " };
                (only.value.end..only.value.end, format!(",{space}{item}"))
            }
            [.., last] => {
                let space = self.space_before(last.start);
                (last.value.end..last.value.end, format!(",{space}{item}"))
            }
        };
        self.replace(at, &text);
    }

    /// The inside of a container with one item: on a line of its own, unless the file is one line.
    fn alone_in(&self, container: &Range<usize>, item: &str) -> String {
        let lead = self.first_member().map_or("\n  ", |first| self.space_before(first.start));
        let Some((_, step)) = lead.rsplit_once('\n') else { return item.to_owned() };
        let newline = if self.text.contains("\r\n") { "\r\n" } else { "\n" };
        let line = self.text[..container.start].rsplit('\n').next().unwrap_or_default();
        let indent = &line[..line.len() - line.trim_start_matches([' ', '\t']).len()];
        format!("{newline}{indent}{step}{item}{newline}{indent}")
    }

    fn remove_last(&mut self, path: &[&str], wanted: impl Fn(&Self, &Item) -> bool) -> bool {
        let Some(span) = self.find(path) else { return false };
        let items = self.items(&span);
        let Some(index) = items.iter().rposition(|item| wanted(self, item)) else { return false };
        let cut = match (index, items.get(1)) {
            (0, None) => span.start + 1..span.end - 1,
            (0, Some(next)) => items[0].start..next.start,
            _ => items[index - 1].value.end..items[index].value.end,
        };
        self.replace(cut, "");
        true
    }

    fn is_string(&self, item: &Item, text: &str) -> bool {
        string(&self.text[item.value.clone()]).is_some_and(|found| found == text)
    }

    fn is_minified(&self) -> bool {
        self.first_member().is_some_and(|first| self.space_before(first.value.start).is_empty())
    }

    fn first_member(&self) -> Option<Item> {
        self.items(&self.find(&[])?).first().cloned()
    }

    /// The white space before `at`, less any blank lines.
    fn space_before(&self, at: usize) -> &str {
        let space = &self.text[self.text[..at].trim_end().len()..at];
        let last_break =
            space.rfind('\n').map(|end| space[..end].strip_suffix('\r').map_or(end, str::len));
        &space[last_break.unwrap_or(0)..]
    }

    fn find(&self, path: &[&str]) -> Option<Range<usize>> {
        let root = self.span_of(self.text.trim_start_matches('\u{feff}').trim());
        path.iter().try_fold(root, |span, key| {
            let items = self.items(&span);
            Some(items.iter().rfind(|item| item.key.as_deref() == Some(key))?.value.clone())
        })
    }

    fn replace(&mut self, span: Range<usize>, text: &str) {
        self.text.replace_range(span, text);
        self.known.get_mut().clear();
    }

    fn items(&self, container: &Range<usize>) -> Rc<[Item]> {
        let mut known = self.known.borrow_mut();
        known.entry(container.clone()).or_insert_with(|| self.read_items(container)).clone()
    }

    fn read_items(&self, container: &Range<usize>) -> Rc<[Item]> {
        let text = &self.text[container.clone()];
        let item = |key: Option<&RawValue>, value: &RawValue| Item {
            key: key.and_then(|key| string(key.get())),
            start: self.span_of(key.unwrap_or(value).get()).start,
            value: self.span_of(value.get()),
        };
        if let Ok(members) = serde_json::Deserializer::from_str(text).deserialize_map(Members) {
            return members.into_iter().map(|(key, value)| item(Some(key), value)).collect();
        }
        let elements: Vec<&RawValue> = serde_json::from_str(text).unwrap_or_default();
        elements.into_iter().map(|value| item(None, value)).collect()
    }

    /// Where a slice of the text lies in it.
    fn span_of(&self, part: &str) -> Range<usize> {
        let start = part.as_ptr().addr() - self.text.as_ptr().addr();
        start..start + part.len()
    }
}

/// Reads an object as slices of its text, in order and with repeated keys.
struct Members;

impl<'a> Visitor<'a> for Members {
    type Value = Vec<(&'a RawValue, &'a RawValue)>;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Self::Value, M::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeated_key_is_gone_once_it_is_removed() {
        let mut document = Document::parse(r#"{"a":1,"b":2,"a":3}"#.to_owned()).unwrap();
        assert!(document.remove(&["a"]));
        assert_eq!(document.into_text(), r#"{"b":2}"#);
    }

    #[test]
    fn additions_take_the_files_own_style() {
        for (before, after) in [
            ("{}", "{\n  \"p\": {\n    \"a\": [\n      \"x\"\n    ]\n  }\n}"),
            (r#"{"m":1}"#, r#"{"m":1,"p":{"a":["x"]}}"#),
            (r#"{ "p": { "a": ["w"] } }"#, r#"{ "p": { "a": ["w", "x"] } }"#),
            (
                "\u{feff}{\r\n\r\n\t\"p\": {}\r\n}",
                "\u{feff}{\r\n\r\n\t\"p\": {\r\n\t\t\"a\": [\r\n\t\t\t\"x\"\r\n\t\t]\r\n\t}\r\n}",
            ),
            (r#"{"p":{},"\u0070":{"a":[1, 2]}}"#, r#"{"p":{},"\u0070":{"a":[1, 2, "x"]}}"#),
        ] {
            let mut document = Document::parse(before.to_owned()).unwrap();
            document.push(&["p", "a"], "x");
            assert_eq!(document.into_text(), after);
        }
    }
}
