//! Removes what a keeper that crashed has left behind.

use crate::folder::{self, lock_if_unused};
use crate::record::Record;
use crate::terminate::terminate;
use std::fs;
use std::path::Path;

/// Removes what crashed runs left under a config folder, and gives their number.
pub fn sweep(config: &Path) -> usize {
    let root = folder::root(config);
    let Some(root_lock) = lock_if_unused(&root) else { return 0 };
    let folders = fs::read_dir(root).into_iter().flatten().flatten().map(|entry| entry.path());
    let orphans: Vec<_> = folders.filter_map(|path| Some((lock_if_unused(&path)?, path))).collect();
    drop(root_lock);
    orphans.iter().for_each(|(_, path)| clear(path));
    orphans.len()
}

/// Ends a session's processes and removes its folder, without its keeper's help.
pub(crate) fn clear(folder: &Path) {
    match (Record::read(folder), folder::server(folder)) {
        // Without its start time, a pid may be another process's by now.
        (Some(record), _) => {
            record.processes().filter(|process| process.started.is_some()).for_each(terminate)
        }
        (None, Ok(server)) => drop(server.kill()),
        (None, Err(_)) => {}
    }
    folder::remove(folder);
}
