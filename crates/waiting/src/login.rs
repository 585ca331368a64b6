//! Spots the lines with which a program sends a person to a browser.

use regex_lite::Regex;
use std::sync::LazyLock;

/// A program that prints more lines than this after a login line is not waiting on it.
pub const LINES_AFTER_LOGIN: usize = 12;
/// Longer lines are data, not a request.
const LONGEST_LINE: usize = 4096;

static LOGIN_URL: LazyLock<Regex> = LazyLock::new(|| {
    let words = "(device)?log-?in|sign-?in|o?auth2?|authorize|device|activate|sso|user_code";
    Regex::new(&format!(r"(?i)https://\S*\b({words})\b")).expect("the pattern is valid")
});

static DEVICE_CODE: LazyLock<Regex> = LazyLock::new(|| {
    let code = r"\b[A-Z0-9]{4,5}-[A-Z0-9]{4,5}\b";
    let labelled =
        r"(?i:enter the code|(one-time|device|user|verification) code):? +[A-Z0-9]{6,}\b";
    Regex::new(&format!(r"(?i:code).*{code}|^[A-Z]{{4}}-[A-Z]{{4}}$|{labelled}"))
        .expect("the pattern is valid")
});

/// The last lines of `text` that hold a login URL or a device code, joined; none if none does.
pub fn login_line(text: &str) -> Option<String> {
    let asks = |line: &&str| {
        // Most lines are passed over without compiling a pattern.
        let may_hold_code = line.len() == 9 || line.contains("code") || line.contains("Code");
        line.len() <= LONGEST_LINE
            && ((line.contains("https://") && LOGIN_URL.is_match(line))
                || (may_hold_code && DEVICE_CODE.is_match(line)))
    };
    let newest = text.lines().rev().take(LINES_AFTER_LOGIN).map(str::trim);
    let open = newest.take_while(|line| asks(line) || !reports_success(line));
    let mut lines: Vec<_> = open.filter(asks).take(3).collect();
    // A notification is cut short, and the code is what cannot be guessed.
    lines.sort_by_key(|line| line.len());
    (!lines.is_empty()).then(|| lines.join(" "))
}

/// For a command that is known to log in: whether `output` still looks like its start.
pub fn may_be_logging_in(output: &str) -> bool {
    output.lines().count() <= LINES_AFTER_LOGIN && !output.lines().any(reports_success)
}

fn reports_success(line: &str) -> bool {
    let line = line.to_ascii_lowercase();
    ["success", "logged in", "signed in", "complete."].iter().any(|words| line.contains(words))
}

#[cfg(test)]
mod tests {
    use super::login_line;

    #[test]
    fn login_urls_and_device_codes_are_found() {
        for line in [
            "! First copy your one-time code: 1A2B-3C4D",
            "https://device.sso.eu-west-1.amazonaws.com/",
            "WXYZ-BCDF",
            "open the page https://microsoft.com/devicelogin and enter the code F7GH2KL9P",
            "https://accounts.google.com/o/oauth2/auth?response_type=code",
            "Visit https://example.com/activate",
        ] {
            assert_eq!(login_line(&format!("a\n  {line}\nb\n")).as_deref(), Some(line));
        }
    }

    #[test]
    fn a_login_that_is_over_is_not() {
        assert_eq!(login_line("https://example.com/activate\nSuccessfully logged in\n"), None);
    }

    #[test]
    fn everyday_output_is_not() {
        let text = "exit code 1\nhttps://example.com/authors\nhttp://localhost:3000/login\n\
            2024-2025\nerror code: ECONNRESET\n";
        assert_eq!(login_line(text), None);
    }
}
