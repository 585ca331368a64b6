//! Text from a transcript. It stays as JSON until someone needs to read it, so that passing a
//! large result on costs neither time nor a copy.

use serde::{Serialize, Serializer};
use serde_json::value::RawValue;
use std::borrow::Cow;

#[derive(Clone, Debug)]
pub struct Text<'a>(Form<'a>);

#[derive(Clone, Debug)]
enum Form<'a> {
    /// A JSON string, quotes and all.
    Json(&'a RawValue),
    Plain(String),
}

impl<'a> Text<'a> {
    pub(super) fn of(value: &'a RawValue) -> Option<Text<'a>> {
        value.get().starts_with('"').then_some(Text(Form::Json(value)))
    }

    /// The parts, with a newline between them.
    pub(super) fn joined(mut parts: Vec<Text<'a>>) -> Text<'a> {
        match parts.len() {
            1 => parts.remove(0),
            _ => parts.iter().map(Text::decoded).collect::<Vec<_>>().join("\n").into(),
        }
    }

    pub fn decoded(&self) -> Cow<'_, str> {
        match &self.0 {
            Form::Json(value) => string(value).unwrap_or_default(),
            Form::Plain(text) => text.into(),
        }
    }

    /// `prefix` must need no escapes in JSON.
    pub(super) fn starts_with(&self, prefix: &str) -> bool {
        match &self.0 {
            Form::Json(value) if !value.get().starts_with("\"\\u") => {
                value.get()[1..].starts_with(prefix)
            }
            _ => self.decoded().starts_with(prefix),
        }
    }
}

impl Default for Text<'_> {
    fn default() -> Self {
        String::new().into()
    }
}

impl From<String> for Text<'_> {
    fn from(text: String) -> Self {
        Text(Form::Plain(text))
    }
}

impl Serialize for Text<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0 {
            Form::Json(value) => value.serialize(serializer),
            Form::Plain(text) => serializer.serialize_str(text),
        }
    }
}

pub(super) fn string(value: &RawValue) -> Option<Cow<'_, str>> {
    let inner = value.get().strip_prefix('"')?.strip_suffix('"')?;
    match memchr::memchr(b'\\', inner.as_bytes()) {
        None => Some(inner.into()),
        Some(_) => serde_json::from_str::<String>(value.get()).ok().map(Cow::Owned),
    }
}

/// JSON as JavaScript writes it, made fit for strict readers: broken UTF-8 and the escapes of
/// half a surrogate pair become U+FFFD.
pub fn repaired(json: &[u8]) -> Cow<'_, str> {
    let mut text = simdutf8::basic::from_utf8(json)
        .map_or_else(|_| String::from_utf8_lossy(json), Cow::Borrowed);
    let bytes = text.as_bytes();
    let unit = |at: usize| {
        let digits = bytes.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(std::str::from_utf8(digits).ok()?, 16).ok()
    };
    let (mut lone, mut pair_end) = (Vec::new(), 0);
    static ESCAPE: std::sync::LazyLock<memchr::memmem::Finder> =
        std::sync::LazyLock::new(|| memchr::memmem::Finder::new(b"\\u"));
    for at in ESCAPE.find_iter(bytes) {
        let Some(half @ 0xd800..=0xdfff) = unit(at).filter(|_| at >= pair_end) else { continue };
        if bytes[..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1 {
            continue;
        }
        match (half, unit(at + 6)) {
            (..0xdc00, Some(0xdc00..=0xdfff)) => pair_end = at + 12,
            _ => lone.push(at),
        }
    }
    for at in lone {
        text.to_mut().replace_range(at..at + 6, "\\ufffd");
    }
    text
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_lone_halves_are_replaced() {
        let json = br#""\ud83d\ude00 \ud83d \\ud83d \uDE00\ud83d\ud83d\ude00""#;
        let text: String = serde_json::from_str(&super::repaired(json)).unwrap();
        assert_eq!(text, "😀 \u{fffd} \\ud83d \u{fffd}\u{fffd}😀");
    }
}
