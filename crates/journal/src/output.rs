//! What is kept of a command and its output: a bounded part, as text, with credentials masked.

use plain::{Masker, Size};

pub const KEPT_OUTPUT: usize = 8 << 10;
const KEPT_COMMAND: usize = 64 << 10;
/// A credential that is cut in two has lost the label that it is known by. So this much next to a
/// cut is masked with the rest and then dropped.
const MARGIN: usize = 2 << 10;
const CUT: &str = "[…]";

/// Holds enough of a stream's end for [`crate::End::output`].
#[derive(Default)]
pub struct Tail(Vec<u8>);

impl Tail {
    /// One byte more than is used shows that there was more.
    const HELD: usize = KEPT_OUTPUT + MARGIN + 1;

    pub fn push(&mut self, bytes: &[u8]) {
        self.0.extend(&bytes[bytes.len().saturating_sub(Tail::HELD)..]);
        if self.0.len() > 4 * Tail::HELD {
            self.0.drain(..self.0.len() - Tail::HELD);
        }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }
}

pub fn kept_output(bytes: &[u8]) -> String {
    let Some(dropped @ 1..) = bytes.len().checked_sub(KEPT_OUTPUT + MARGIN) else {
        return Masker::default().mask(&as_text(bytes));
    };
    let text = Masker::default().mask(&as_text(&bytes[dropped..]));
    let margin = text.floor_char_boundary(MARGIN);
    let start = text[..margin].rfind('\n').map_or(margin, |newline| newline + 1);
    format!("{CUT}\n{}", &text[start..])
}

pub fn kept_command(command: &str) -> String {
    let end = command.floor_char_boundary(KEPT_COMMAND + MARGIN);
    let mut masker = Masker::default();
    let text: String = simple_commands(&command[..end])
        .map(|part| masker.mask(&without_secret_options(part)))
        .collect();
    if end == command.len() {
        return text;
    }
    format!("{}{CUT}", &text[..text.floor_char_boundary(text.len().saturating_sub(MARGIN))])
}

fn as_text(bytes: &[u8]) -> String {
    let is_control = |byte: u8| byte < b' ' && byte != b'\n' && byte != b'\t';
    if !bytes.iter().fold(false, |found, &byte| found | is_control(byte)) {
        return String::from_utf8_lossy(bytes).into_owned();
    }
    // Output that went to a pipe lacks the carriage returns that a terminal adds.
    let lines = Vec::from_iter(bytes.split(|&byte| byte == b'\n'));
    plain::render(&lines.join(&b"\r\n"[..]), Size { columns: 200, rows: 50 })
}

/// In output these words are mostly a manual's, so only a command has their values masked.
fn without_secret_options(command: &str) -> String {
    const SECRET: [&str; 6] = ["password", "passwd", "passphrase", "token", "secret", "api-key"];
    let is_secret =
        |option: &str| option.starts_with("--") && SECRET.iter().any(|it| option.ends_with(it));
    let is_curl = command.contains("curl");
    let has_login = |option: &str| is_curl && matches!(option, "-u" | "--user");
    let (mut masked, mut previous, mut rest) = (String::new(), "", command);
    while !rest.is_empty() {
        let mut quote = None;
        let ends_word = |c: char| {
            quote = if quote.is_none() {
                matches!(c, '\'' | '"').then_some(c)
            } else {
                quote.filter(|open| *open != c)
            };
            c.is_whitespace() && quote.is_none()
        };
        let (word, after) = rest.split_at(rest.find(ends_word).unwrap_or(rest.len()));
        let kept = match word.split_once('=') {
            Some((option, _)) if is_secret(option) => Some(option.len() + 1),
            _ if is_secret(previous) => Some(0),
            _ => word.find(':').filter(|_| has_login(previous)).map(|colon| colon + 1),
        };
        // A reference to a secret, or the next option, is none.
        let is_literal =
            |value: &str| value.trim_start_matches('"').starts_with(|c| !"$`-<".contains(c));
        match kept.filter(|kept| is_literal(&word[*kept..])) {
            Some(kept) => masked.extend([&word[..kept], "[masked]"]),
            None => masked += word,
        }
        (previous, rest) = (word, after.trim_start());
        masked += &after[..after.len() - rest.len()];
    }
    masked
}

/// Cuts before each operator, so that a masked value never takes the next command with it. A heredoc
/// is data, in which a secret may hold any character.
fn simple_commands(command: &str) -> impl Iterator<Item = &str> {
    let code = command.find("<<").unwrap_or(command.len());
    let (mut quote, mut is_escaped) = (None, false);
    let is_operator = move |&(_, c): &(usize, char)| {
        match (std::mem::take(&mut is_escaped), quote, c) {
            (true, ..) => {}
            (_, None | Some('"'), '\\') => is_escaped = true,
            (_, None, '\'' | '"') => quote = Some(c),
            (_, None, _) => return matches!(c, ';' | '&' | '|'),
            _ => quote = quote.filter(|open| *open != c),
        }
        false
    };
    let ends = command[..code].char_indices().filter(is_operator).map(|(at, _)| at);
    ends.chain([command.len()])
        .scan(0, |start, end| Some(&command[std::mem::replace(start, end)..end]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_is_kept_as_the_screen_showed_it() {
        assert_eq!(kept_output(b"\x1b[31ma\x1b[m\n10%\r100%\r\nb"), "a\n100%\nb");
    }

    #[test]
    fn no_part_of_a_credential_is_kept_wherever_the_cut_falls() {
        let secret = format!("API_TOKEN={}", "Zq".repeat(30));
        for filler in [" ", "\n"] {
            for cut in 0..secret.len() + 2 {
                let output = secret.clone() + &filler.repeat(KEPT_OUTPUT + MARGIN - cut);
                assert!(!kept_output(output.as_bytes()).contains("Zq"), "{cut}");
            }
        }
        for cut in 0..secret.len() {
            assert!(
                !kept_command(&(" ".repeat(KEPT_COMMAND + MARGIN - cut) + &secret)).contains('Z')
            );
        }
    }

    #[test]
    fn a_mask_hides_no_command() {
        let kept = kept_command("API_TOKEN=abcdefgh&&ls;DB_PASSWORD='abc;defg';id");
        assert_eq!(kept, "API_TOKEN=[masked]&&ls;DB_PASSWORD='[masked]';id");
    }

    #[test]
    fn a_secret_that_is_given_as_an_option_is_masked() {
        let kept = kept_command(
            "curl -u bob:pw  x && db --password 'a b' --auth-token=t --token \"$T\" --password -v; run -u 1:1",
        );
        assert_eq!(
            kept,
            "curl -u bob:[masked]  x && db --password [masked] --auth-token=[masked] --token \"$T\" --password -v; run -u 1:1"
        );
    }

    #[test]
    fn a_tail_gives_what_the_whole_stream_would() {
        let stream: String = (0..50_000).map(|number| format!("{number}\n")).collect();
        for size in [1, 1000, 30_000, 1 << 20] {
            let mut tail = Tail::default();
            stream.as_bytes().chunks(size).for_each(|chunk| tail.push(chunk));
            assert_eq!(kept_output(tail.bytes()), kept_output(stream.as_bytes()));
        }
    }
}
