//! Keeps two callers from starting sessions on one conversation.

use crate::protocol::IN_USE;
use anyhow::{Context, Result, ensure};
use std::path::Path;

/// The right to start a session on a conversation. It bridges the time in which the new session
/// has no status file yet, and so would not be seen by a second starter.
pub struct Claim {
    _lock: std::fs::File,
}

impl Claim {
    pub fn take(transcript: &Path) -> Result<Claim> {
        let lock = std::fs::File::open(transcript)
            .with_context(|| format!("cannot read {}", transcript.display()))?;
        let is_taken = matches!(lock.try_lock(), Err(std::fs::TryLockError::WouldBlock));
        ensure!(!is_taken, "{IN_USE}");
        Ok(Claim { _lock: lock })
    }
}
