//! The shell line in which Claude Code wraps a Bash call before it gives it to the shell prefix:
//! `SETUP && eval 'CMD' < /dev/null && pwd -P >| FILE`. The set-up can hold any text, so the line
//! is decoded from its end.

use std::path::PathBuf;

const QUOTE: &str = r#"'"'"'"#;

const LISTING_VARIABLES: &str = r#"\builtin echo; if \builtin test -n "${ZSH_VERSION-}"; then \builtin typeset +x; else \builtin compgen -e || \builtin export -p | while IFS== \builtin read -r line _; do case $line in 'declare -'*|'export '*) \builtin echo "${line##* }";; esac; done; fi && \builtin echo '--- claude-code-env-keys ---'"#;

#[derive(Debug, PartialEq, Eq)]
pub struct Wrapper<'a> {
    /// Shell text that loads the user's aliases and options. It ends in `&& `, or is empty.
    pub setup: &'a str,
    /// From `eval` to the end.
    pub rest: &'a str,
    pub command: String,
    /// Claude Code moves the session to the directory that it finds in this file.
    pub cwd_file: PathBuf,
}

impl Wrapper<'_> {
    pub fn decode(line: &str) -> Option<Wrapper<'_>> {
        let (before, cwd_file) = last_word(line)?;
        let before = before.strip_suffix(" && pwd -P >| ")?;
        let (before, command) = last_word(before.strip_suffix(" < /dev/null").unwrap_or(before))?;
        let setup = before
            .strip_suffix("eval ")
            .filter(|setup| setup.is_empty() || setup.ends_with(" && "))?;
        Some(Wrapper { setup, rest: &line[setup.len()..], command, cwd_file: cwd_file.into() })
    }

    /// Whether Claude Code makes this call for itself, to learn the names of the sandbox's variables.
    pub fn is_claudes_own(&self) -> bool {
        self.command == LISTING_VARIABLES
    }

    /// The line that this call would have been for another command.
    pub fn around(&self, command: &str) -> String {
        line(self.setup, command, &self.cwd_file.to_string_lossy())
    }
}

/// A line of that shape for `command`, with no set-up, to try a prefix without Claude Code.
pub fn sample(command: &str) -> String {
    line("", command, "/dev/null")
}

fn line(setup: &str, command: &str, cwd_file: &str) -> String {
    let quoted = |text: &str| format!("'{}'", text.replace('\'', QUOTE));
    format!("{setup}eval {} < /dev/null && pwd -P >| {}", quoted(command), quoted(cwd_file))
}

/// The text before the last word, and that word without its quotes.
fn last_word(text: &str) -> Option<(&str, String)> {
    let Some(mut rest) = text.strip_suffix('\'') else {
        let start = text.rfind(' ')? + 1;
        let is_bare = |c: char| c.is_alphanumeric() || "_./:=@+,%-".contains(c);
        let word =
            Some(&text[start..]).filter(|word| !word.is_empty() && word.chars().all(is_bare))?;
        return Some((&text[..start], word.to_owned()));
    };
    let mut pieces = Vec::new();
    loop {
        let quote = rest.rfind('\'')?;
        pieces.push(&rest[quote + 1..]);
        match rest[..=quote].strip_suffix(QUOTE) {
            Some(before) => rest = before,
            None => {
                pieces.reverse();
                return Some((&rest[..quote], pieces.join("'")));
            }
        }
    }
}

/// The bytes that `command` takes of the one argument that carries it: without a prefix, and with
/// one. A prefix means a second round of quoting, which makes 17 bytes of each `'`.
pub fn quoted_lengths(command: &str) -> (usize, usize) {
    let quotes = command.matches('\'').count();
    (command.len() + 4 * quotes, command.len() + 16 * quotes)
}

/// Claude Code's own folder for temporary files, which the sandbox may write to.
pub fn temporary_folder() -> PathBuf {
    let chosen = std::env::var_os("CLAUDE_CODE_TMPDIR").map(PathBuf::from);
    let default = if cfg!(target_os = "macos") { "/tmp".into() } else { std::env::temp_dir() };
    let (folder, own) =
        (chosen.unwrap_or(default), format!("claude-{}", rustix::process::getuid().as_raw()));
    // Inside the sandbox, the variables name the folder itself.
    if folder.ends_with(&own) { folder } else { folder.join(own) }
}

/// The folder with the output file of each of this session's running calls.
pub fn outputs_folder() -> Option<PathBuf> {
    Some(PathBuf::from(std::env::var_os("CLAUDE_CODE_CHILD_NOTES_DIR")?).with_file_name("tasks"))
}

/// Whether the prefix was called for the agent, and not for a hook, status line or MCP server.
pub fn is_agents_call() -> bool {
    std::env::var("AI_AGENT")
        .is_ok_and(|agent| agent.starts_with("claude-code") && agent.ends_with("_agent"))
}

/// A prefix setting's program and its arguments, which start at the last ` -` and are shell text.
pub fn split_prefix(prefix: &str) -> (&str, &str) {
    prefix.rfind(" -").map_or((prefix, ""), |at| (&prefix[..at], &prefix[at + 1..]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    const TRICKY: &str = r#"('|"|'"'"'|\\| && eval '| && pwd -P >\| | < /dev/null|[a é\n])*"#;

    #[test]
    fn other_lines_are_not_wrappers() {
        for line in [
            "",
            "echo 'a'",
            "eval 'a' && pwd -P >| $x",
            "x; eval 'a' && pwd -P >| f",
            "a && eval \"b\" && pwd -P >| f",
        ] {
            assert_eq!(Wrapper::decode(line), None, "{line}");
        }
    }

    proptest! {
        #![proptest_config(testkit::seeded())]

        #[test]
        fn decoding_inverts_the_quoting(setup in TRICKY, command in TRICKY, file in TRICKY, stdin: bool, bare: bool) {
            let quoted = |text: &str| format!("'{}'", text.replace('\'', QUOTE));
            let (file, word) = if bare { ("/t/c-1".to_owned(), "/t/c-1".to_owned()) } else { (file.clone(), quoted(&file)) };
            let setup = format!("{setup} && ");
            let rest = format!("eval {}{} && pwd -P >| {word}", quoted(&command), if stdin { " < /dev/null" } else { "" });
            let line = format!("{setup}{rest}");
            let wanted = Wrapper { setup: &setup, rest: &rest, command, cwd_file: file.into() };
            prop_assert_eq!(Wrapper::decode(&line), Some(wanted));
        }

        #[test]
        fn no_line_panics(line in TRICKY) {
            prop_assert!(Wrapper::decode(&line).is_none_or(|wrapper| line.ends_with(wrapper.rest)));
        }
    }
}
