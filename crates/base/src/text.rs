//! Outside text on its way to a terminal.

/// Replaces control characters other than newline and tab with visible ones, so that shown text
/// cannot move the cursor or reprogram the terminal.
pub fn harmless(text: &str) -> String {
    let visible = |c: char| match c {
        '\n' | '\t' => c,
        '\0'..='\x1f' => char::from_u32(0x2400 + c as u32).unwrap_or(char::REPLACEMENT_CHARACTER),
        _ if c.is_control() => char::REPLACEMENT_CHARACTER,
        _ => c,
    };
    text.chars().map(visible).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn escapes_become_visible() {
        assert_eq!(super::harmless("a\x1b[2J\r\n\tb\u{9b}"), "a␛[2J␍\n\tb\u{fffd}");
    }
}
