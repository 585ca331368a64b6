//! The files on disk. A project's lines go to `current.jsonl`, which is renamed when it is full or
//! a new day has begun. Only whole files are ever removed.

use crate::Journal;
use anyhow::Result;
use std::fs::{self, File, Metadata, TryLockError};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// It sorts after the renamed files, which are named by a time in digits.
const CURRENT: &str = "current.jsonl";
const LARGEST_FILE: u64 = 2 << 20;
const DAY: u64 = 86_400;

/// One project's folder. It need not exist.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Folder(pub PathBuf);

impl Folder {
    pub fn current(&self) -> PathBuf {
        self.0.join(CURRENT)
    }

    /// Oldest first.
    pub fn files(&self) -> Vec<PathBuf> {
        let mut files = entries(&self.0);
        files.sort_unstable();
        files
    }

    /// The files before and after the one that `open` is, whatever that is called by now.
    pub fn files_around(&self, open: &File) -> Option<(Vec<PathBuf>, Vec<PathBuf>)> {
        let mut before = self.files();
        let after = before.split_off(before.iter().rposition(|path| is_same(path, open))? + 1);
        before.pop();
        Some((before, after))
    }

    /// The current file, and the paths of those before it.
    pub fn open_current(&self) -> (Option<File>, Vec<PathBuf>) {
        let current = File::open(self.current()).ok();
        let around = current.as_ref().and_then(|current| self.files_around(current));
        // If it was renamed during the listing, a new listing has it, and it must not be read twice.
        around.map_or_else(|| (None, self.files()), |(before, _)| (current, before))
    }

    /// True for one of the writers that have `file` open; the others write to it once more. A second
    /// renaming could give the next file an earlier name, and so put an end before its start.
    fn claim_renaming(&self, file: &File) -> bool {
        !matches!(file.try_lock(), Err(TryLockError::WouldBlock)) && is_same(&self.current(), file)
    }

    fn open(&self) -> std::io::Result<File> {
        File::options().append(true).create(true).mode(0o600).open(self.current())
    }
}

pub fn is_same(path: &Path, open: &File) -> bool {
    path.metadata().is_ok_and(|named| open.metadata().is_ok_and(|open| open.ino() == named.ino()))
}

pub fn last_write(file: &Metadata) -> SystemTime {
    file.modified().unwrap_or(UNIX_EPOCH)
}

impl Journal {
    pub(crate) fn folder(&self, project: &Path) -> Folder {
        let hash = base::hash::stable(project.as_os_str().as_bytes());
        Folder(self.root.join(format!("{hash:016x}")))
    }

    pub(crate) fn folders(&self) -> Vec<Folder> {
        entries(&self.root).into_iter().map(Folder).collect()
    }

    pub(crate) fn append(&self, folder: &Folder, line: &[u8]) -> Result<()> {
        let create = || -> Result<File> {
            self.sweep();
            base::files::private_dir(&self.root)?;
            base::files::private_dir(&folder.0)?;
            Ok(folder.open()?)
        };
        // Another writer's sweep may remove the new folder while it is still empty.
        let mut file = folder.open().or_else(|_| create()).or_else(|_| create())?;
        let (found, now) = (file.metadata()?, SystemTime::now().duration_since(UNIX_EPOCH)?);
        let is_full = found.len() >= LARGEST_FILE.min(self.largest_size() / 16);
        let is_due = is_full || found.mtime() as u64 / DAY < now.as_secs() / DAY;
        if is_due && folder.claim_renaming(&file) {
            let _ =
                fs::rename(folder.current(), folder.0.join(format!("{}.jsonl", now.as_nanos())));
            file = create()?;
        }
        // One call, since the rest of a short write could land inside another writer's line.
        Ok(file.write(line).map(drop)?)
    }

    /// Removes the files that are past the limit on age, and the oldest that pass the one on size.
    pub fn sweep(&self) {
        let folders = self.folders();
        let described = |path: PathBuf| Some((path.metadata().ok()?, path));
        let mut files =
            Vec::from_iter(folders.iter().flat_map(Folder::files).filter_map(described));
        files.sort_by_key(|(file, _)| last_write(file));
        // The file that is about to be filled needs room too.
        let mut room = self.largest_size() - self.largest_size() / 16;
        for (file, path) in files.iter().rev() {
            room = room.saturating_sub(file.len());
            if room == 0 || last_write(file) < self.oldest_time() {
                // What cannot be removed now is tried again at the next sweep.
                let _ = fs::remove_file(path);
                let _ = path.parent().map(fs::remove_dir);
            }
        }
    }

    fn largest_size(&self) -> u64 {
        u64::from(self.settings.max_size_mb.get()) * 1_000_000
    }

    pub(crate) fn oldest_time(&self) -> SystemTime {
        SystemTime::now() - Duration::from_secs(u64::from(self.settings.max_days.get()) * DAY)
    }
}

fn entries(dir: &Path) -> Vec<PathBuf> {
    fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}
