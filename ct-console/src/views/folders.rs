//! Choosing a folder for a new session. A page can name only a folder that it was shown.

use crate::lock;
use crate::server::Console;
use anyhow::{Context, Result};
use serde::Serialize;
use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::sync::Mutex;

const RECENT_PROJECTS: usize = 12;
const MOST_LISTED: usize = 500;

#[derive(Default)]
pub struct FolderIds {
    hasher: RandomState,
    shown: Mutex<HashMap<String, PathBuf>>,
}

#[derive(Serialize)]
pub struct Listing {
    current: Option<Folder>,
    parent: Option<Folder>,
    folders: Vec<Folder>,
}

#[derive(Serialize)]
struct Folder {
    id: String,
    path: String,
}

impl FolderIds {
    pub fn path_of(&self, id: &str) -> Result<PathBuf> {
        lock(&self.shown).get(id).cloned().context("this list of folders is old; open it again")
    }

    fn show(&self, path: PathBuf) -> Folder {
        let id = format!("{:x}", self.hasher.hash_one(&path));
        let folder = Folder { id: id.clone(), path: path.to_string_lossy().into_owned() };
        lock(&self.shown).insert(id, path);
        folder
    }
}

pub fn list(console: &Console, inside: Option<&str>) -> Result<Listing> {
    let ids = &console.sources.folders;
    let current = inside.map(|id| ids.path_of(id)).transpose()?;
    let folders = match &current {
        None => recent(console),
        Some(path) => {
            let entries =
                path.read_dir().with_context(|| format!("cannot list {}", path.display()))?;
            let visible = entries
                .flatten()
                .filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
            let mut folders =
                Vec::from_iter(visible.map(|entry| entry.path()).filter(|path| path.is_dir()));
            folders.sort();
            folders
        }
    };
    Ok(Listing {
        parent: current.as_ref().and_then(|path| Some(ids.show(path.parent()?.to_owned()))),
        current: current.map(|path| ids.show(path)),
        folders: folders.into_iter().take(MOST_LISTED).map(|path| ids.show(path)).collect(),
    })
}

/// Where sessions run or ran, then where the console was started, then the home folder.
fn recent(console: &Console) -> Vec<PathBuf> {
    let running = console.sessions.live().into_iter().map(|session| session.cwd);
    let projects = console.sessions.by_project().into_iter().take(RECENT_PROJECTS);
    let past = projects.filter_map(|files| console.sources.summaries.of(&files[0]).cwd.clone());
    let ours = std::env::current_dir().ok().into_iter().chain(std::env::home_dir());
    let mut folders = Vec::new();
    for folder in running.chain(past.map(PathBuf::from)).chain(ours) {
        if folder.is_dir() && !folders.contains(&folder) {
            folders.push(folder);
        }
    }
    folders
}
