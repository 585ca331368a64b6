//! A pane's rows reach the page as the same text, with no control character and only web links.

use crate::input::{Input, Vocabulary};
use crate::nodes::assert_is_web_address;
use ct_console::render::terminal::{StyledRow, render};
use serde_json::json;

#[rustfmt::skip]
pub const WORDS: Vocabulary = &[
    "\x1b[31m", "\x1b[8m", "\x1b[m", "\x1b[38;2;1;2;3m", "\x1b]8;;", "\x1b\\", "\x0e", "\x0f", "\t", " ",
    "日", "e\u{301}", "👨‍👩‍👧‍👦", "http://a.test/", "https://", "javascript:", "x", ".", "(",
];
const VISIBLE: Vocabulary = &["a", " ", "\t", "日", "e\u{301}", "👨‍👩‍👧‍👦", "http://b", "<i>"];
const COLOURS: Vocabulary = &["", "\x1b[31m", "\x1b[1;48;5;8m", "\x1b[m"];

pub fn check(mut input: Input) {
    // tmux gives a family of four the two columns of one face.
    let width = |word: &str| match word {
        "\t" => 8,
        _ if word.is_ascii() => word.len() as u16,
        _ => 2,
    };
    let words = input.several(12, |input| (input.one_of(COLOURS), input.one_of(VISIBLE)));
    let row = String::from_iter(words.iter().flat_map(|(colour, word)| [*colour, word]));
    let plain = String::from_iter(words.iter().map(|(_, word)| *word));
    let columns = words.iter().map(|(_, word)| width(word)).sum::<u16>().max(1);
    let shown = render(&[&row], columns, None, std::slice::from_ref(&plain));
    assert!(text_of(&shown[0]).split_whitespace().eq(plain.split_whitespace()), "{row:?}");

    let columns = 1 + input.below(100);
    let text = input.text(WORDS);
    for row in wrapped(&text, columns) {
        assert!(!text_of(&row).contains(char::is_control), "{text:?}");
    }
}

/// One line, cut into rows of so many characters.
pub fn wrapped(line: &str, columns: usize) -> Vec<StyledRow> {
    let characters = Vec::from_iter(line.chars());
    let rows = Vec::from_iter(characters.chunks(columns).map(String::from_iter));
    render(&Vec::from_iter(&rows), columns as u16, Some((0, 0)), &[line.to_owned()])
}

fn text_of(row: &StyledRow) -> String {
    let text = |run| {
        let run = json!(run);
        run["href"].as_str().into_iter().for_each(assert_is_web_address);
        run["text"].as_str().unwrap().to_owned()
    };
    row.iter().map(text).collect()
}
