//! A file that remembers how far a reader got. Save it after the output is flushed: a kill in
//! between then repeats lines, and never skips any.

use anyhow::{Context, Result, anyhow};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::io::ErrorKind;
use std::path::PathBuf;

pub struct Cursor {
    path: PathBuf,
    saved: Vec<u8>,
}

impl Cursor {
    /// Gives what was saved too, unless the file is missing or empty.
    pub fn open<T: DeserializeOwned>(path: impl Into<PathBuf>) -> Result<(Cursor, Option<T>)> {
        let path = path.into();
        let shown = path.display();
        let saved = match std::fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            read => read.with_context(|| format!("cannot read the cursor {shown}"))?,
        };
        let state = (!saved.trim_ascii().is_empty()).then(|| serde_json::from_slice(&saved));
        let state = state.transpose().map_err(|error| {
            anyhow!("{shown} is not a cursor of this tool ({error}); name another, or remove it")
        })?;
        Ok((Cursor { path, saved }, state))
    }

    /// Writes only a change, since the write may itself wake the caller's watcher.
    pub fn save(&mut self, state: &impl Serialize) -> Result<()> {
        let mut text = serde_json::to_vec(state)?;
        text.push(b'\n');
        if text != self.saved {
            base::files::write_atomically(&self.path, &text)?;
            self.saved = text;
        }
        Ok(())
    }
}
