//! The shape `ct-use NAME [OPTIONS] && CMD`.

use crate::parser::Scanner;
use crate::reader::Reader;

pub const PROGRAM: &str = "ct-use";
/// With this option it routes nothing, and is a program like any other.
const STOP: &str = "--stop";

#[derive(Debug, PartialEq, Eq)]
pub struct Routed<'a> {
    /// The words after `ct-use`, without their quotes. There is at least one.
    pub arguments: Vec<String>,
    /// Everything after the `&&` and the white space that follows it, verbatim.
    pub command: &'a str,
}

/// Nothing unless the text begins with `ct-use`, literal words and `&&`, and goes on from there.
/// Comment lines may stand before it.
pub fn split(text: &str) -> Option<Routed<'_>> {
    let text = without_leading_comments(text);
    let mut reader = Reader::shallow();
    let mut scanner = Scanner::new(text, &mut reader);
    scanner.eat_any(&["ct-use ", "ct-use\t"])?;
    let mut arguments = Vec::new();
    loop {
        scanner.skip_to_token();
        if scanner.eat("&&") {
            break;
        }
        arguments.push(scanner.word().ok().filter(|word| !word.expands)?.text);
    }
    while scanner.eat_any(&[" ", "\t", "\n", "\\\n"]).is_some() {}
    let command = &text[scanner.at..];
    let complete = !arguments.is_empty()
        && !arguments.iter().any(|word| word == STOP)
        && !without_leading_comments(command).is_empty();
    complete.then_some(Routed { arguments, command })
}

/// Whether the text runs a `ct-use` that expects to route what follows it. An error means that the
/// text names one and cannot all be read.
pub fn has_stray_use(text: &str) -> crate::Result<bool> {
    if !mentions_use(text) {
        return Ok(false);
    }
    let stands_alone =
        |word: &crate::Word| matches!(&*word.text, STOP | "--help" | "-h" | "--version" | "-V");
    let mut found = false;
    let coverage = crate::calls(text, |call| {
        found |= call.program == PROGRAM && !call.arguments.iter().any(stands_alone)
    })?;
    if found || coverage == crate::Coverage::Whole {
        Ok(found)
    } else {
        Err(crate::Unreadable::Malformed)
    }
}

/// Also through quotes and backslashes, as a shell would read the word.
pub fn mentions_use(text: &str) -> bool {
    text.replace("\\\n", "").replace(['\'', '"', '\\'], "").contains(PROGRAM)
}

/// The words of a text in which neither bash nor zsh would expand, redirect or run anything.
pub fn literal_words(text: &str) -> Option<Vec<String>> {
    let mut reader = Reader::shallow();
    let (mut scanner, mut words) = (Scanner::new(text, &mut reader), Vec::new());
    loop {
        while scanner.eat(" ") {}
        if scanner.peek().is_none() {
            return Some(words);
        }
        let start = scanner.at;
        let word = scanner.word().ok().filter(|word| !word.expands)?;
        let written = &text[start..scanner.at];
        let is_enclosed = |quote| {
            written.len() > 1
                && written.starts_with(quote)
                && written[1..].find(quote) == Some(written.len() - 2)
        };
        let is_bare = written.chars().all(|c| c.is_alphanumeric() || "_-./:@+,%".contains(c));
        (!written.is_empty() && (is_bare || is_enclosed('\'') || is_enclosed('"'))).then_some(())?;
        words.push(word.text);
    }
}

/// The call that runs `command` in a window. `window` must need no quotes.
pub fn join(window: &str, command: &str) -> String {
    // Claude Code asks about `a && # comment`, even where it would run the command unasked.
    format!("{PROGRAM} {window} && {}", without_leading_comments(command))
}

/// The text from its first command on.
pub fn without_leading_comments(mut text: &str) -> &str {
    loop {
        text = text.trim_start_matches([' ', '\t', '\n']);
        text = match text.strip_prefix("\\\n") {
            Some(rest) => rest,
            None if text.starts_with('#') => text.split_once('\n').map_or("", |(_, rest)| rest),
            None => return text,
        };
    }
}
