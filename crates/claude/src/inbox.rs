//! Posts a message to a session's inbox. Nothing comes back: only the transcript shows its fate.

use serde_json::json;
use std::io::{self, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;

/// Claude Code drops a line of more UTF-16 units than about this.
const LONGEST_LINE: usize = 1_000_000;

/// When a busy session reads a message.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Timing {
    AfterRunningTool,
    /// In a turn of its own.
    AfterTurn,
}

fn line(text: &str, timing: Timing) -> String {
    let mut message = json!({"type": "user", "message": {"role": "user", "content": text}});
    if timing == Timing::AfterTurn {
        message["priority"] = "later".into();
    }
    format!("{message}\n")
}

pub fn fits(text: &str) -> bool {
    line(text, Timing::AfterTurn).encode_utf16().count() <= LONGEST_LINE
}

pub fn post(inbox: &Path, text: &str, timing: Timing, patience: Duration) -> io::Result<()> {
    let mut socket = base::socket::at(inbox, |path| UnixStream::connect(path))?;
    socket.set_write_timeout(Some(patience))?;
    socket.write_all(line(text, timing).as_bytes())
}

/// Whether a notice says that a message waits for the person's approval.
pub fn is_held_notice(text: &str) -> bool {
    text.starts_with("Held peer message")
}

/// Whether a transcript shows the text that was sent. Claude Code defuses its own markup in a
/// message, and what looks like it, so only letters and digits count.
pub fn is_same_message(sent: &str, shown: &str) -> bool {
    let kept = |c: &char| c.is_alphanumeric();
    sent.chars().filter(kept).eq(shown.chars().filter(kept))
}
