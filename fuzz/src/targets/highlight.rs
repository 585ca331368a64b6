//! Coloured code is the same text, in any language.

use crate::input::{Input, Vocabulary};
use crate::nodes::text_of;

#[rustfmt::skip]
pub const WORDS: Vocabulary =
    &["\"", "'", "`", "\\", "\\\"", "\n", " ", "//", "/*", "*/", "#", "--", "if", "f(", "1", "é", "😀"];

pub fn check(mut input: Input) {
    let language = input.one_of(&["rs", "js", "c", "py", "sh", "toml", "sql", ""]);
    let text = input.text(WORDS);
    assert_eq!(text_of(&ct_console::render::highlight::code(&text, language)), text, "{language}");
}
