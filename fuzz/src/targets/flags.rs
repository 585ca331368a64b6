//! The flags that claude-tmux passes on read as it read them, and text after `--` stays text.

use crate::input::{Input, Vocabulary};
use claude_tmux::Flag;
use claude_tmux::words::split;

#[rustfmt::skip]
pub const WORDS: Vocabulary = &[
    "\0", "\0-", "\0--", "\0--\0", "\0--model", "\0--tools", "\0--debug", "\0--resume", "\0--bare",
    "\0--tmux", "\0--keep", "\0--prompt", "\0--cwd", "\0--new", "\0-p", "\0-r", "\0-v", "\0hi", "é",
];

pub fn check(mut input: Input) {
    let words = words(&input.text(WORDS));
    let after = |first: &[&str], rest: &[String]| {
        let line: Vec<_> = first.iter().map(|word| word.to_string()).chain(rest.to_vec()).collect();
        split(&line, &mut |_| None).unwrap_or_else(|error| panic!("{words:?}: {error}"))
    };
    assert_eq!(after(&["--tools", "a", "--"], &words).others, words);

    let Ok(first) = split(&words, &mut |_| None) else { return };
    assert!(first.others.iter().all(|other| words.contains(other)), "{words:?}");
    let forwarded: Vec<_> = first.claudes.iter().flat_map(Flag::words).collect();
    let again = after(&["hi", "--"], &forwarded);
    assert_eq!((again.claudes, again.others), (first.claudes, vec!["hi".into()]), "{words:?}");
}

/// No argument can hold a NUL, so that separates them.
pub fn words(text: &str) -> Vec<String> {
    text.split('\0').skip(1).map(str::to_owned).collect()
}
