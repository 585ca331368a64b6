//! Makes any text one word of a shell line.

fn is_plain(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|b| b.is_ascii_alphanumeric() || b"_-./:@+".contains(&b))
}

/// For sh, bash, zsh and ksh. It never writes `''` inside a word, which zsh's `RC_QUOTES` reads
/// as a quote.
pub fn posix(text: &str) -> String {
    if is_plain(text) {
        return text.to_owned();
    }
    if text.is_empty() {
        return "''".to_owned();
    }
    let quoted = |part: &str| if part.is_empty() { String::new() } else { format!("'{part}'") };
    text.split('\'').map(quoted).collect::<Vec<_>>().join("\\'")
}

pub fn fish(text: &str) -> String {
    format!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sh_reads_back_what_was_quoted() {
        for text in ["", "a", "it's", "''", "$(x) `y` {a,b} ~ =z !!", "a\nb\\", "'"] {
            let script = format!("printf %s {}", posix(text));
            let echoed = std::process::Command::new("sh").args(["-c", &script]).output().unwrap();
            assert_eq!(echoed.stdout, text.as_bytes());
        }
    }
}
