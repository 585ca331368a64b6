//! Finds the files that rotation has put beside a path.

use crate::source::{Position, Source};
use std::fs::{self, DirEntry};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirEntryExt;
use std::path::Path;

/// The file that `position` lies in, opened there, if it was renamed or copied from `path`.
pub fn holding(path: &Path, position: &Position) -> io::Result<Option<Source>> {
    let mut others = beside(path);
    others.sort_by_key(|(other, _)| other.ino() != position.inode);
    for (other, numbered) in others {
        if (other.ino() == position.inode || numbered && position.offset > 0)
            && let Ok(Some(mut source)) = Source::open(&other.path())
            && source.resume(position)?
        {
            return Ok(Some(source));
        }
    }
    Ok(None)
}

/// The files that were both made and rotated away after `old` and before `new`, oldest first.
pub fn between(path: &Path, old: &Source, new: &Source) -> Vec<Source> {
    let numbered = beside(path).into_iter().filter(|(_, numbered)| *numbered);
    let mut missed: Vec<_> =
        numbered.filter_map(|(other, _)| Source::open(&other.path()).ok()?).collect();
    missed.retain(|other| {
        old.born < other.born
            && other.born <= new.born
            && other.position().inode != new.position().inode
            && !other.is_copy_of(old)
    });
    missed.sort_by_key(|other| other.born);
    missed
}

/// The folder's other files, each with whether it is named like `log.1` or `log-20270101`.
fn beside(path: &Path) -> Vec<(DirEntry, bool)> {
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path)).unwrap_or_default();
    let (Some(dir), Some(name)) = (path.parent(), path.file_name()) else { return Vec::new() };
    let is_number = |end: &[u8]| {
        !end.first().is_some_and(u8::is_ascii_digit)
            && end.iter().all(|byte| byte.is_ascii_digit() || b".-_".contains(byte))
    };
    let others = fs::read_dir(dir).into_iter().flatten().flatten();
    let others = others.filter(|other| other.file_name() != name).map(|other| {
        let numbered =
            other.file_name().as_bytes().strip_prefix(name.as_bytes()).is_some_and(is_number);
        (other, numbered)
    });
    others.collect()
}
