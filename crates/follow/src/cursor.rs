//! A file that remembers how far a reader got. Save it after the output is flushed: a kill in
//! between then repeats lines, and never skips any.

use anyhow::{Context, Result, bail};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

pub struct Cursor {
    path: PathBuf,
    /// What the file holds.
    saved: Vec<u8>,
    appending: Option<File>,
}

impl Cursor {
    /// Gives what was saved, and then each amendment. A file that is missing or empty has none.
    pub fn with_amendments<T: DeserializeOwned>(path: PathBuf) -> Result<(Cursor, Vec<T>)> {
        let shown = path.display();
        let saved = match std::fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            read => read.with_context(|| format!("cannot read the cursor {shown}"))?,
        };
        let mut states = Vec::new();
        for state in serde_json::Deserializer::from_slice(&saved).into_iter() {
            match state {
                Ok(state) => states.push(state),
                // A full disk cut the last amendment short.
                Err(error) if error.is_eof() && !states.is_empty() => {}
                Err(error) => bail!(
                    "{shown} is not a cursor of this tool ({error}); name another, or remove it"
                ),
            }
        }
        Ok((Cursor { path, saved, appending: None }, states))
    }

    /// Writes only a change, since the write may itself wake the caller's watcher.
    pub fn save(&mut self, state: &impl Serialize) -> Result<()> {
        let mut text = serde_json::to_vec(state)?;
        text.push(b'\n');
        if text != self.saved {
            base::files::write_atomically(&self.path, &text)?;
            (self.saved, self.appending) = (text, None);
        }
        Ok(())
    }

    /// Adds to what [`Cursor::save`] wrote, in one system call, and gives the file's new length.
    pub fn amend(&mut self, change: &impl Serialize) -> Result<usize> {
        let start = self.saved.len();
        serde_json::to_writer(&mut self.saved, change)?;
        self.saved.push(b'\n');
        let open = || File::options().append(true).create(true).open(&self.path);
        let file = self.appending.take().map_or_else(open, Ok);
        file.and_then(|file| self.appending.insert(file).write_all(&self.saved[start..]))
            .with_context(|| format!("cannot write {}", self.path.display()))?;
        Ok(self.saved.len())
    }
}
