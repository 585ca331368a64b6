//! A prompt as it was given, and as it is sent to a session that has no mod.

use anyhow::Result;
use bridge::StandIn;
use claude::interactive::prompt;

/// What programs print to move the cursor, colour text or ring the bell.
const TERMINAL_CODES: [char; 5] = ['\x1b', '\r', '\x08', '\x07', '\x0c'];

/// A pipe has no width, so no line is taken to have wrapped.
const UNWRAPPED: plain::Size = plain::Size { columns: u16::MAX, rows: 200 };

pub struct Prompt<'a> {
    pub exact: &'a str,
    plain: String,
    is_log: bool,
}

impl Prompt<'_> {
    /// Refuses what not even the mod can send.
    pub fn new(exact: &str) -> Result<Prompt<'_>> {
        prompt::check_any_way(exact)?;
        let mut plain = prompt::with_plain_line_ends(exact);
        let first_code = plain.find(TERMINAL_CODES);
        if let Some(at) = first_code {
            // The lines before are left out of it, so that a log that clears the screen cannot
            // erase the question.
            let log = plain.split_off(plain[..at].rfind('\n').map_or(0, |end| end + 1));
            plain += &prompt::without_lost_characters(&rendered(&log));
        }
        Ok(Prompt { exact, plain, is_log: first_code.is_some() })
    }

    /// The text for the input box or stdin. It fails if that would lose something.
    pub fn plain(&self) -> Result<&str> {
        prompt::check(&self.plain).map(|()| self.plain.as_str())
    }

    pub fn needs_mod(&self) -> bool {
        // The mod would drop a typed prompt that looks like a stand-in.
        StandIn::is_one(self.exact) || !self.plain().is_ok_and(|plain| plain == self.exact)
    }

    /// What to tell the user when the plain text is sent.
    pub fn note(&self) -> Option<&'static str> {
        match (self.is_log, self.exact.contains('\r')) {
            (true, _) => Some("the prompt has terminal codes, so it is sent as its plain text"),
            (false, true) => Some("the prompt's CRLF line ends are sent as LF"),
            (false, false) => None,
        }
    }
}

/// What a terminal would show in the end.
fn rendered(log: &str) -> String {
    // A terminal's driver makes CRLF of each newline.
    let mut text = plain::render(log.replace('\n', "\r\n").as_bytes(), UNWRAPPED);
    if !log.ends_with('\n') {
        text.truncate(text.trim_end_matches('\n').len());
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prompt_that_looks_like_a_stand_in_gets_one_of_its_own() {
        assert!(Prompt::new(StandIn::new("").line()).unwrap().needs_mod());
        assert!(!Prompt::new("why").unwrap().needs_mod());
    }

    #[test]
    fn a_log_becomes_what_a_terminal_shows() {
        for (given, sent) in [
            ("why\n\x1b[31merror\x1b[0m:\tx\n 10%\r100%\ndone\n", "why\nerror:\tx\n100%\ndone\n"),
            ("why\n\x1b[H\x1b[2J\x1b[3Jlast\x07", "why\nlast"),
            ("\x1b]8;;url\x1b\\a\u{200b}\0b\x1b]8;;\x1b\\\r\n", "ab\n"),
            ("\u{feff}why\n\u{feff}a\r\nb", "why\na\nb"),
        ] {
            assert_eq!(Prompt::new(given).unwrap().plain().unwrap(), sent);
        }
        let long = format!("{}\n", "word ".repeat(500));
        assert_eq!(Prompt::new(&format!("\x1b[1m{long}")).unwrap().plain().unwrap(), long);
    }
}
