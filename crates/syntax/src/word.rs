//! One word of a command, and what its text alone shows.

use std::ops::Range;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Word {
    /// Without quotes. A variable stays as written, and unknown output becomes `$_`.
    pub text: String,
    /// The shell would change it further: it holds a variable, a substitution or a pattern.
    pub expands: bool,
    /// It has quotes or escapes, so it is taken to stay one word.
    pub(crate) quoted: bool,
    /// What can be read from a `<(…)`, where the text shows it, or an array's elements as written.
    pub(crate) content: Option<String>,
    /// Where in `text` a variable is named. Any other `$` was quoted or escaped.
    pub(crate) references: Vec<Range<usize>>,
}

impl Word {
    pub fn literal(text: &str) -> Word {
        Word { text: text.to_owned(), ..Word::default() }
    }
}

/// Stands for what a substitution prints, where the text does not show that.
pub const UNKNOWN: &str = "$_";

/// Whether the text starts with `NAME=`, `NAME+=` or `NAME[…]=`.
pub fn is_assignment(text: &str) -> bool {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
    let named = text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
    let indexed = || rest.starts_with('[') && (rest.contains("]=") || rest.contains("]+="));
    named && (rest.starts_with('=') || rest.starts_with("+=") || indexed())
}

/// The name and default value in `${NAME:-default}` or `${NAME:=default}`, with or without the colon.
pub fn defaulted(text: &str) -> Option<(&str, &str)> {
    let (name, default) = text.strip_prefix("${")?.strip_suffix('}')?.split_once(['-', '='])?;
    let name = name.strip_suffix(':').unwrap_or(name);
    name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_').then_some((name, default))
}

/// The program that a command's first word names, without its folder.
pub fn program_name(text: &str) -> &str {
    let path = defaulted(text).map_or(text, |(_, default)| default);
    path.rsplit('/').next().unwrap_or(path)
}
