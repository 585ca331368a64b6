//! A project's lines across its files: backwards from the end, or forwards as they come.

use crate::files::{Folder, is_same};
use crate::line::Line;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;

pub struct Backwards {
    file: Option<base::backwards::Backwards>,
    older: Vec<PathBuf>,
}

impl Backwards {
    pub fn new(folder: &Folder) -> Backwards {
        let (current, older) = folder.open_current();
        let file = current.and_then(|file| base::backwards::Backwards::of(file, None).ok());
        Backwards { file, older }
    }
}

impl Iterator for Backwards {
    type Item = Line;

    fn next(&mut self) -> Option<Line> {
        loop {
            // What cannot be read has no lines.
            match self.file.as_mut().and_then(|file| file.previous().ok()?).map(Line::parse) {
                Some(Some(line)) => return Some(line),
                Some(None) => {}
                None => self.file = base::backwards::Backwards::open(&self.older.pop()?, None).ok(),
            }
        }
    }
}

pub struct Forwards {
    folder: Folder,
    /// The last two, since a writer may still append to one that has just been renamed.
    files: Vec<(File, Vec<u8>)>,
}

impl Forwards {
    pub fn from_start(folder: &Folder) -> Forwards {
        Forwards { folder: folder.clone(), files: Vec::new() }
    }

    pub fn from_end(folder: &Folder) -> Forwards {
        let newest = File::open(folder.current()).ok();
        let newest = newest.or_else(|| File::open(folder.files().pop()?).ok());
        let at_end = newest.filter(|mut file: &File| file.seek(SeekFrom::End(0)).is_ok());
        let files = Vec::from_iter(at_end.map(|file| (file, Vec::new())));
        Forwards { folder: folder.clone(), files }
    }

    /// The whole lines that have come since the last call.
    pub fn read(&mut self) -> Vec<Line> {
        let newer = match self.files.last() {
            Some((last, _)) if is_same(&self.folder.current(), last) => Vec::new(),
            last => {
                // A file that has been removed was older than all that are left.
                let around = last.and_then(|(last, _)| self.folder.files_around(last));
                around.map_or_else(|| self.folder.files(), |(_, after)| after)
            }
        };
        // Past a file that was renamed just now lies a gap, so those wait for the next call.
        let opened = newer.iter().map_while(|path| File::open(path).ok());
        self.files.extend(opened.map(|file| (file, Vec::new())));
        let mut lines = Vec::new();
        for (file, unfinished) in &mut self.files {
            // What cannot be read has no lines.
            let _ = file.read_to_end(unfinished);
            let whole = memchr::memrchr(b'\n', unfinished).map_or(0, |newline| newline + 1);
            lines.extend(unfinished[..whole].split(|&byte| byte == b'\n').filter_map(Line::parse));
            unfinished.drain(..whole);
        }
        self.files.drain(..self.files.len().saturating_sub(2));
        lines
    }
}
