//! The command's cursor: the place reached in each file. Noting one file's place costs the same
//! however many there are, and so little that it can follow every write.

use anyhow::Result;
use follow::{Cursor, Position};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// The cursor is written afresh once it is this long, and a kibibyte more for each file.
const LONGEST: usize = 1 << 20;

/// By each file's [`full_name`]. An amendment has the same form.
#[derive(Default, Serialize, Deserialize)]
struct Saved {
    files: BTreeMap<String, Vec<Position>>,
}

pub struct Places {
    cursor: Cursor,
    saved: Saved,
    pub is_new: bool,
}

impl Places {
    pub fn open(path: PathBuf) -> Result<Places> {
        let (cursor, states) = Cursor::with_amendments::<Saved>(path)?;
        let is_new = states.is_empty();
        let files = states.into_iter().flat_map(|state| state.files).collect();
        Ok(Places { cursor, saved: Saved { files }, is_new })
    }

    pub fn has(&self, name: &str) -> bool {
        self.saved.files.contains_key(name)
    }

    pub fn of(&self, name: &str) -> &[Position] {
        self.saved.files.get(name).map_or(&[], Vec::as_slice)
    }

    /// Writes the whole cursor, with these places in it.
    pub fn save(&mut self, places: impl Iterator<Item = (String, Vec<Position>)>) -> Result<()> {
        self.saved.files.extend(places);
        self.cursor.save(&self.saved)
    }

    /// Notes one file's place in a cursor that has been saved.
    pub fn note(&mut self, name: &str, positions: Vec<Position>) -> Result<()> {
        if self.of(name) == positions {
            return Ok(());
        }
        let change = Saved { files: BTreeMap::from([(name.to_owned(), positions)]) };
        let length = self.cursor.amend(&change)?;
        self.saved.files.extend(change.files);
        if length > LONGEST + (self.saved.files.len() << 10) {
            self.cursor.save(&self.saved)?;
        }
        Ok(())
    }
}

/// The same from any directory. The file itself may be a link that rotation points elsewhere.
pub fn full_name(path: &Path) -> Result<String> {
    let path = std::path::absolute(path)?;
    let resolved = path
        .ancestors()
        .skip(1)
        .find_map(|dir| Some(dir.canonicalize().ok()?.join(path.strip_prefix(dir).ok()?)));
    Ok(resolved.unwrap_or(path).to_string_lossy().into_owned())
}
