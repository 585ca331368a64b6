//! The window's folder and the socket in it. If they are removed under a live window, they are put
//! back from a copy in memory, with the variables and scripts that were kept there.

use anyhow::{Context, Result};
use base::log::OrLog;
use ipc::Listener;
use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use tmux::PaneId;
use windows::lasting::Anchor;
use windows::protocol::VERSION;
use windows::store::{self, Entry};

const LARGEST_COPIED: u64 = 1 << 20;
/// These stand for something under way, which must not come back later.
const PASSING: [&str; 7] = [
    "offer",
    "offer.new",
    crate::scripts::offer::LONG_TEXT,
    "claim",
    "launch",
    crate::allowance::AFTER_RUN,
    crate::farewell::HEARD,
];
const RETRY_AFTER: Duration = Duration::from_secs(1);

pub struct Folder {
    path: PathBuf,
    pub listener: Listener,
    anchor: Anchor,
    copies: HashMap<PathBuf, Saved>,
    failed_at: Option<Instant>,
}

struct Saved {
    /// The inode and the time of the last change.
    version: (u64, i64, i64),
    content: Content,
}

enum Content {
    File(Vec<u8>),
    Link(PathBuf),
}

impl Folder {
    pub fn open(path: &Path) -> Result<Folder> {
        let listener = Listener::bind(&path.join(store::SOCKET), VERSION)?;
        let (anchor, path) = (Anchor::new(path)?, path.to_owned());
        store::announce_change(&path).or_log("tell viewers of the window");
        let mut folder = Folder { path, listener, anchor, copies: HashMap::new(), failed_at: None };
        folder.copy();
        Ok(folder)
    }

    pub fn deadline(&self) -> Instant {
        self.anchor.deadline()
    }

    /// Call it at every turn of the loop. `may_have_changed`: the copy should be brought up to date.
    pub fn keep(&mut self, pane: &PaneId, may_have_changed: bool) {
        if Instant::now() >= self.deadline() {
            self.anchor.renew().or_log("keep the folder from ageing");
        }
        if self.listener.is_reachable() && self.path.join(store::RECORD).exists() {
            if may_have_changed {
                self.copy();
            }
        } else if self.failed_at.is_none_or(|at| at.elapsed() > RETRY_AFTER) {
            let restored = self.restore(pane).or_log("restore the folder");
            self.failed_at = (restored != Some(true)).then(Instant::now);
        }
    }

    fn copy(&mut self) {
        let mut known = std::mem::take(&mut self.copies);
        let mut folders = vec![self.path.clone()];
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                let (path, Ok(file)) = (entry.path(), entry.metadata()) else { continue };
                if PASSING.iter().chain([&store::RECORD]).any(|name| entry.file_name() == *name) {
                    continue;
                }
                if file.is_dir() {
                    folders.push(path);
                    continue;
                }
                let version = (file.ino(), file.mtime(), file.mtime_nsec());
                let saved =
                    known.remove(&path).filter(|saved| saved.version == version).or_else(|| {
                        let content = match file.is_file() && file.len() <= LARGEST_COPIED {
                            true => Content::File(fs::read(&path).ok()?),
                            false => Content::Link(path.read_link().ok()?),
                        };
                        Some(Saved { version, content })
                    });
                self.copies.extend(saved.map(|saved| (path, saved)));
            }
        }
    }

    /// Says whether the window is still there.
    fn restore(&mut self, pane: &PaneId) -> Result<bool> {
        // tmux has the record as it is now. A window that is being closed is no longer there.
        let server = store::server_of(&self.path)?.until(Instant::now() + RETRY_AFTER * 5);
        let Ok(pane) = server.pane(pane) else { return Ok(false) };
        let record = serde_json::from_str(&pane.note).context("the pane has no note")?;
        self.anchor.renew()?;
        for (path, saved) in self.copies.iter().filter(|(path, _)| path.symlink_metadata().is_err())
        {
            base::files::private_dir(path.parent().unwrap_or(path)).or_log("restore a folder");
            match &saved.content {
                Content::File(bytes) => base::files::write_atomically(path, bytes)?,
                Content::Link(target) => std::os::unix::fs::symlink(target, path)?,
            }
        }
        Entry { dir: self.path.clone(), record }.save()?;
        if !self.listener.is_reachable() {
            self.listener = Listener::bind(&self.path.join(store::SOCKET), VERSION)?;
        }
        base::log::write("restored the window's folder, which had been removed");
        store::announce_change(&self.path)?;
        Ok(true)
    }
}
