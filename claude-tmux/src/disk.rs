//! Tells a transcript that could not be written from a turn that was interrupted.

use anyhow::{Result, anyhow};
use claude::sessions::Session;
use std::io::Write;

/// On a full disk Claude Code goes on without its transcript, which looks like an interrupt.
pub fn require_room(session: &Session) -> Result<()> {
    let transcript = session.transcript();
    let mut folders = transcript.iter().flat_map(|file| file.ancestors().skip(1));
    let folder = folders.find(|folder| folder.exists()).unwrap_or(&session.config);
    let written = tempfile::tempfile_in(folder).and_then(|mut file| file.write_all(&[0; 16 << 10]));
    written.map_err(|error| {
        anyhow!(
            "Claude Code cannot write its transcript in {} ({error}), so the answer is lost; \
             make room there and run it again",
            folder.display()
        )
    })
}
