//! The command's text, from the arguments or stdin.

use anyhow::{Context, Result, ensure};
use std::io::{self, IsTerminal};
use windows::shell::{Command, LONGEST_COMMAND};

pub fn command(words: &[String], force: bool) -> Result<Command> {
    let text = if words.is_empty() {
        ensure!(
            !io::stdin().is_terminal(),
            "no command; give one after the window's name, or on stdin"
        );
        as_typed(&base::text::read_stdin(LONGEST_COMMAND).context("cannot take the command")?)
    } else {
        words.join(" ")
    };
    if let Some(limit) =
        std::env::var_os("CLAUDE_TERM_MAXLEN").filter(|limit| !limit.is_empty() && !force)
    {
        let limit = limit.to_str().and_then(|limit| limit.trim().parse::<usize>().ok());
        let limit =
            limit.context("CLAUDE_TERM_MAXLEN is not a number; set it to one, or unset it")?;
        let length = text.trim_end_matches('\n').chars().count();
        ensure!(
            length <= limit,
            "the command has {length} characters and CLAUDE_TERM_MAXLEN is {limit}; shorten it, or pass -f"
        );
    }
    Command::new(text)
}

/// A script saved on Windows means the same as a clean one.
fn as_typed(script: &str) -> String {
    let crlf = script.matches("\r\n").count() == script.matches('\n').count();
    if crlf { script.replace("\r\n", "\n") } else { script.to_owned() }
}
