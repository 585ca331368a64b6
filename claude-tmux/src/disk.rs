//! Tells a full disk from a turn that was interrupted or has yet to begin.

use anyhow::{Result, anyhow};
use claude::sessions::Session;
use held::Held;
use std::io::Write;
use std::path::Path;

/// On a full disk Claude Code goes on without its files, which looks like an interrupt or a hang.
pub fn require_room(held: &Held, session: Option<&Session>) -> Result<()> {
    let transcript = session.and_then(Session::transcript);
    transcript.map_or(Ok(()), |file| require_room_for(&file, "transcript"))?;
    require_room_for(&held.status_file(), "status")
}

fn require_room_for(file: &Path, what: &str) -> Result<()> {
    let folder = file.ancestors().skip(1).find(|folder| folder.exists()).unwrap_or(file);
    let written = tempfile::tempfile_in(folder).and_then(|mut file| file.write_all(&[0; 16 << 10]));
    written.map_err(|error| {
        anyhow!(
            "Claude Code cannot write its {what} in {} ({error}), so the answer is lost; \
             make room there and run it again",
            folder.display()
        )
    })
}
