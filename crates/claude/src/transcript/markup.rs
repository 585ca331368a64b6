//! The tags that Claude Code puts around a slash or `!` command and its output.

const OUTPUT_TAGS: [&str; 4] =
    ["local-command-stdout", "local-command-stderr", "bash-stdout", "bash-stderr"];

/// The text of a [`Body::Command`](super::Body::Command): the line as it was typed, or its output.
pub fn command_text(markup: &str) -> String {
    let inside = |tag: &str| {
        let (_, rest) = markup.split_once(&format!("<{tag}>"))?;
        Some(rest.rsplit_once(&format!("</{tag}>")).map_or(rest, |(text, _)| text).trim())
    };
    let text = match (inside("command-name"), inside("bash-input")) {
        (Some(name), _) => format!("{name} {}", inside("command-args").unwrap_or_default()),
        (None, Some(line)) => format!("! {line}"),
        (None, None) => Vec::from_iter(OUTPUT_TAGS.into_iter().filter_map(inside)).join("\n"),
    };
    text.trim().to_owned()
}
