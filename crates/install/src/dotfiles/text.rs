//! Puts one line into a dotfile's bytes, and takes it out again. No I/O.

/// As a comment at the line's end, it also swallows the CR of a file with CRLF.
pub const MARK: &str = "# added by claude-term";

const BOM: &[u8] = "\u{feff}".as_bytes();

/// The line goes at the top, where no early `return` skips it and whatever the user sets overrides
/// it. An opening comment stays first, since it may be a `#!` line or an editor's.
pub fn with(text: &[u8], line: &str) -> Vec<u8> {
    let (mut at, mut is_continued) = (0, false);
    for own in lines(text).take_while(|own| own.ends_with(b"\n")) {
        if !(is_continued || own.starts_with(b"#") || own.starts_with(BOM)) {
            break;
        }
        (at, is_continued) = (at + own.len(), own.ends_with(b"\\\n"));
    }
    let at = if is_continued { 0 } else { at };
    let is_crlf = lines(text).next().is_some_and(|first| first.ends_with(b"\r\n"));
    let marked = format!("{line} {MARK}{}", if is_crlf { "\r\n" } else { "\n" });
    [&text[..at], marked.as_bytes(), &text[at..]].concat()
}

/// None if the line is not there. One that the user has indented may be all that a block holds,
/// so it counts as theirs.
pub fn without(text: &[u8], line: &str) -> Option<Vec<u8>> {
    let (marked, mut lines) = (format!("{line} {MARK}"), Vec::from_iter(lines(text)));
    let is_ours =
        |own: &&[u8]| own.strip_prefix(BOM).unwrap_or(own).trim_ascii_end() == marked.as_bytes();
    let at = lines.iter().position(is_ours)?;
    lines[at] = if lines[at].starts_with(BOM) { BOM } else { b"" };
    Some(lines.concat())
}

pub fn has_mark(text: &[u8]) -> bool {
    String::from_utf8_lossy(text).contains(MARK)
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b'\n')
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn the_line_follows_the_opening_comment() {
        for (before, after) in [
            ("", "OURS\n"),
            ("return", "OURS\nreturn"),
            ("# only", "OURS\n# only"),
            ("#!/bin/sh\n# a\n\n# b\nreturn\n", "#!/bin/sh\n# a\nOURS\n\n# b\nreturn\n"),
            ("\u{feff}# a\r\nb\r\n", "\u{feff}# a\r\nOURS\r\nb\r\n"),
            ("# a \\\nb\nc\n", "# a \\\nb\nOURS\nc\n"),
        ] {
            let after = after.replace("OURS", &format!("x {MARK}"));
            assert_eq!(String::from_utf8(with(before.as_bytes(), "x")).unwrap(), after);
        }
    }

    proptest! {
        #![proptest_config(testkit::seeded())]
        #[test]
        fn every_byte_comes_back(text in "[#x \\\\\r\n\u{feff}]{0,20}", later in "[a-z\n]{0,5}") {
            let edited = [with(text.as_bytes(), "x"), later.clone().into_bytes()].concat();
            prop_assert_eq!(without(&edited, "x"), Some((text + &later).into_bytes()));
        }
    }
}
