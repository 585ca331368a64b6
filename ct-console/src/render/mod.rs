//! Shapes outside text for the page: Markdown, code, diffs, tool calls and terminal rows. No I/O.
//!
//! The result is a tree of [`Node`]s and never HTML. Tags and classes are our own constants, so
//! outside text can only ever be text, or the address of an http(s) link.

pub mod conceal;
pub mod diff;
pub mod highlight;
pub mod markdown;
pub mod terminal;
pub mod tool;

use serde::Serialize;

/// More than servers take. Each row of a wrapped link carries the whole address.
const LONGEST_ADDRESS: usize = 16 << 10;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Node {
    Text(String),
    /// `tag` or `tag.class`, and the children.
    Element(&'static str, Vec<Node>),
    Link {
        href: WebAddress,
        children: Vec<Node>,
    },
    NumberedList {
        start: u64,
        children: Vec<Node>,
    },
}

impl Node {
    pub fn text_in(tag: &'static str, text: impl Into<String>) -> Node {
        Node::Element(tag, vec![Node::Text(text.into())])
    }
}

/// An http or https address.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct WebAddress(String);

impl WebAddress {
    pub fn parse(text: &str) -> Option<WebAddress> {
        let rest = text.strip_prefix("https://").or(text.strip_prefix("http://"))?;
        let is_plain = !rest.is_empty() && !rest.contains(|c: char| c.is_control() || c == ' ');
        (is_plain && text.len() <= LONGEST_ADDRESS).then(|| WebAddress(text.to_owned()))
    }

    /// The addresses in running text, each with where it starts.
    pub fn all_in(text: &str) -> impl Iterator<Item = (usize, WebAddress)> {
        let mut taken = 0;
        text.match_indices("http").filter_map(move |(start, _)| {
            let rest = &text[start..];
            if start < taken || !["http://", "https://"].iter().any(|s| rest.starts_with(s)) {
                return None;
            }
            let word = rest.split(|c: char| !c.is_ascii_graphic() || "<>\"`".contains(c)).next()?;
            taken = start + word.len();
            let closes_its_own = word.contains('(');
            let is_punctuation = |c| ".,;:!?']".contains(c) || c == ')' && !closes_its_own;
            Some((start, WebAddress::parse(word.trim_end_matches(is_punctuation))?))
        })
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// The start of `text`, at most `bytes` long.
pub fn clipped(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// The first line that says something, short enough for a list.
pub fn headline(text: &str) -> String {
    let line = text.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or_default();
    base::text::harmless(clipped(line, 200))
}
