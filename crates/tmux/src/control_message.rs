//! What tmux writes to a control-mode client. No I/O.

use anyhow::Result;

#[derive(Debug, PartialEq)]
pub enum Message {
    /// The lines that a command of ours printed.
    Reply(Vec<String>),
    Refusal(Vec<String>),
    /// To the attach itself, or to one of the user's hooks.
    OthersReply,
    Output {
        pane: String,
        bytes: usize,
    },
    SessionChanged,
    Exit,
    Other,
}

impl Message {
    /// Takes no line of the message after it.
    pub fn read(mut next_line: impl FnMut() -> Result<String>) -> Result<Message> {
        let line = next_line()?;
        let (word, rest) = line.split_once(' ').unwrap_or((&line, ""));
        Ok(match word {
            "%begin" => reply(rest, next_line)?,
            "%output" => {
                let pane = rest.split(' ').next().unwrap_or_default().to_owned();
                Message::Output { pane, bytes: rest.len() }
            }
            "%session-changed" => Message::SessionChanged,
            "%exit" => Message::Exit,
            _ => Message::Other,
        })
    }
}

/// Captured text may look like `%end`, so the numbers of the `%begin` line must match too.
fn reply(numbers: &str, mut next_line: impl FnMut() -> Result<String>) -> Result<Message> {
    let (end, error) = (format!("%end {numbers}"), format!("%error {numbers}"));
    let is_ours = numbers.ends_with(" 1");
    let mut lines = Vec::new();
    loop {
        match next_line()? {
            line if line != end && line != error => lines.push(line),
            _ if !is_ours => return Ok(Message::OthersReply),
            line if line == end => return Ok(Message::Reply(lines)),
            _ => return Ok(Message::Refusal(lines)),
        }
    }
}
