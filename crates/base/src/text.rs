//! Outside text: taking it in, and making it fit to show.

use anyhow::{Context, Result, ensure};
use std::io::Read;

/// All of stdin, less a byte order mark. Past `limit` bytes it refuses without reading on.
pub fn read_stdin(limit: usize) -> Result<String> {
    let mut bytes = Vec::new();
    std::io::stdin().take(limit as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() <= limit,
        "stdin is over {} MiB; put the text in a file, and send only its name",
        limit >> 20
    );
    let text = String::from_utf8(bytes).ok().context("stdin is not UTF-8; save it as UTF-8")?;
    Ok(text.strip_prefix('\u{feff}').map_or(text.clone(), str::to_owned))
}

/// Replaces control characters other than newline and tab with visible ones, so that shown text
/// cannot move the cursor or reprogram the terminal.
pub fn harmless(text: &str) -> String {
    let visible = |c: char| match c {
        '\n' | '\t' => c,
        '\0'..='\x1f' => char::from_u32(0x2400 + c as u32).unwrap_or(char::REPLACEMENT_CHARACTER),
        // These reorder the text around them.
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => char::REPLACEMENT_CHARACTER,
        _ if c.is_control() => char::REPLACEMENT_CHARACTER,
        _ => c,
    };
    text.chars().map(visible).collect()
}

/// The last `count` lines, the very last of which may lack its newline.
pub fn last_lines(text: &str, count: usize) -> &str {
    let length: usize = text.split_inclusive('\n').rev().take(count).map(str::len).sum();
    &text[text.len() - length..]
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_unfinished_line_counts() {
        assert_eq!(super::last_lines("a\nb\nc", 2), "b\nc");
        assert_eq!(super::last_lines("a\nb\n", 1), "b\n");
    }

    #[test]
    fn escapes_become_visible() {
        assert_eq!(super::harmless("a\x1b[2J\r\n\tb\u{9b}"), "a␛[2J␍\n\tb\u{fffd}");
    }
}
