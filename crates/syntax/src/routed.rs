//! The shape `ct-use NAME [OPTIONS] && CMD`.

use crate::parser::Scanner;
use crate::reader::Reader;

pub const PROGRAM: &str = "ct-use";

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
    let complete = !arguments.is_empty() && !without_leading_comments(command).is_empty();
    complete.then_some(Routed { arguments, command })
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
