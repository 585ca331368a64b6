//! Keeps a long-lived process's folder in place. State lies under `/tmp`, where systemd and macOS
//! remove what has not been touched for some days, and where people tidy up.

use anyhow::Result;
use rustix::event::PollFd;
use std::fs::{self, File, FileTimes};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

const TOUCH_EVERY: Duration = Duration::from_secs(3600);

/// Keeps cleaners away from a folder, and makes it again if it goes all the same. What was in it is
/// for the owner to put back.
pub struct Anchor {
    folder: PathBuf,
    /// systemd-tmpfiles leaves a locked folder alone, with all that is below it.
    lock: File,
    next_touch: Instant,
    watcher: follow::Watcher,
}

impl Anchor {
    /// `folder` lies within a [`config::paths::ServerState`].
    pub fn new(folder: &Path) -> Result<Anchor> {
        let state = crate::store::state_of(folder)?;
        base::files::private_dir(state.root())?;
        base::files::private_dir(folder)?;
        let lock = File::open(state.root())?;
        // Only a cleaner that is at work this very moment would have it alone.
        let _ = lock.try_lock_shared();
        let next_touch = Instant::now() + TOUCH_EVERY;
        Ok(Anchor { folder: folder.to_owned(), lock, next_touch, watcher: Default::default() })
    }

    /// When [`Anchor::renew`] is due even if nothing happens.
    pub fn deadline(&self) -> Instant {
        self.next_touch
    }

    /// In place of `poll`: it also returns when something in the folder is removed, and at
    /// [`Anchor::deadline`]. Follow it with [`Anchor::renew`].
    pub fn wait(&mut self, others: &mut [PollFd], deadline: Option<Instant>) -> io::Result<()> {
        self.watcher.watch(&self.folder);
        self.watcher
            .wait(others, Some(deadline.map_or(self.next_touch, |at| at.min(self.next_touch))))
    }

    /// Makes the folder if it is missing, and keeps its files looking recent.
    pub fn renew(&mut self) -> Result<()> {
        if self.lock.metadata()?.nlink() == 0 || !self.folder.exists() {
            let watcher = std::mem::take(&mut self.watcher);
            *self = Anchor { watcher, ..Anchor::new(&self.folder)? };
        } else if Instant::now() >= self.next_touch {
            self.next_touch = Instant::now() + TOUCH_EVERY;
            touch_files(&self.folder)?;
        }
        Ok(())
    }
}

/// macOS goes by the time of last access alone.
fn touch_files(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)?.flatten() {
        if entry.file_type()?.is_file() {
            File::open(entry.path())?
                .set_times(FileTimes::new().set_accessed(SystemTime::now()))?;
        }
    }
    Ok(())
}
