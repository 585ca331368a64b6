//! `ct-log --since` takes any text for a time or refuses it, and an age is never in the future.

use crate::input::{Input, Vocabulary};
use ct_log::since::parse;
use std::time::SystemTime;

#[rustfmt::skip]
const WORDS: Vocabulary = &[
    "0", "1", "30", "9999", "99999999999", "-", "+", ":", ".", " ", "s", "m", "h", "d", "w", "mo", "y",
    " ago", "P", "T", "Z", "2027-01-31", "-009999-01-02", "9999-12-31", "23:59:60", "[UTC]", "today",
];
const AGE: Vocabulary = &["1", "30", "9999", "-", "+", " ", "s", "m", "h", "d", "y", " ago"];

pub fn check(mut input: Input) {
    let age = format!("{}{}", input.phrase(AGE), input.one_of(&["1s", "2 days ago", "h"]));
    assert!(parse(&age).ok().is_none_or(|time| time <= SystemTime::now()), "{age:?}");
    for text in [input.phrase(WORDS), input.text(WORDS)] {
        assert_eq!(parse(&format!(" {text}\r\n")).is_ok(), parse(&text).is_ok(), "{text:?}");
    }
}
