//! Markdown gives only harmless tags and web links, in a shallow tree, and escaped text stays text.

use crate::input::{Input, Vocabulary};
use crate::nodes::text_of;
use ct_console::render::markdown::{render, with_links};

#[rustfmt::skip]
pub const WORDS: Vocabulary = &[
    "\n", "\n\n", "> ", "- ", "1. ", "- [x] ", "# ", "    ", "```", "```js\n", "`", "*", "**", "_", "~~",
    "[", "](", ")", "![", "[a]", "[a]: ", "<", ">", "<script>", "<!--", "&#0;", "&lt;", "\\", "|a",
    "|-", "http://", "https://a.test/", "javascript:", "é", "@", "@\"", " ", "\r\n",
];

pub fn check(mut input: Input) {
    let text = input.text(WORDS);
    let nodes = render(&text);
    text_of(&nodes);
    // serde_json reads back no more than 128 levels.
    let sent = serde_json::to_string(&nodes).unwrap();
    assert!(serde_json::from_str::<serde_json::Value>(&sent).is_ok(), "{text:?}");
    assert_eq!(text_of(&with_links(&text)), text);

    let line = format!("a{}a", text.replace(char::is_control, " "));
    let escape = |c: char| c.is_ascii_punctuation().then_some('\\').into_iter().chain([c]);
    assert_eq!(text_of(&render(&String::from_iter(line.chars().flat_map(escape)))), line);
}
