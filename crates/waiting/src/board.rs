//! A folder of items, one file each. An item counts only while the process that owns it lives, so a
//! kill leaves nothing false behind.

use crate::{Item, Location};
use anyhow::Result;
use base::log::OrLog;
use base::process::Process;
use serde::{Deserialize, Serialize};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

#[derive(Clone)]
pub struct Board(PathBuf);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Post {
    pub item: Item,
    pub location: Location,
    /// More than the summary says, such as the last lines of a job that failed. Masked.
    pub detail: String,
    pub owner: Process,
}

impl Board {
    pub fn at(folder: PathBuf) -> Board {
        Board(folder)
    }

    pub fn folder(&self) -> &Path {
        &self.0
    }

    pub fn post(&self, post: &Post) -> Result<()> {
        base::files::private_dir(&self.0)?;
        base::files::write_atomically(&self.file(&post.item.id), &serde_json::to_vec(post)?)
    }

    /// Also true of a post that was hidden. Its owner posts it again if the folder was cleared away.
    pub fn has(&self, id: &str) -> bool {
        self.file(id).exists()
    }

    /// Takes another process's post out of sight, and leaves an empty file for that one to remove.
    pub fn hide(&self, id: &str) -> Result<()> {
        if self.has(id) { base::files::write_atomically(&self.file(id), b"") } else { Ok(()) }
    }

    pub fn remove(&self, id: &str) {
        match fs::remove_file(self.file(id)) {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            removed => drop(removed.or_log("take an item off the board")),
        }
    }

    /// The posts whose owners live. It clears away the others.
    pub fn read(&self) -> Vec<Post> {
        let files = fs::read_dir(&self.0).into_iter().flatten().flatten().map(|file| file.path());
        let read = |file: PathBuf| {
            file.extension().filter(|&extension| extension == "json")?;
            serde_json::from_slice::<Post>(&fs::read(file).ok()?).ok()
        };
        let (live, dead): (Vec<_>, _) =
            files.filter_map(read).partition(|post| post.owner.is_alive());
        dead.iter().for_each(|post| self.remove(&post.item.id));
        live
    }

    fn file(&self, id: &str) -> PathBuf {
        self.0.join(format!("{}.json", id.replace('/', "_")))
    }
}
