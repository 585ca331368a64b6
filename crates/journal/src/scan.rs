//! A project's lines across its files: backwards from the end, or forwards as they come.

use crate::files::{Folder, is_same};
use crate::line::Line;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

const CHUNK: u64 = 64 << 10;

pub struct Backwards {
    file: Option<File>,
    /// How much of the file lies before `buffer`.
    unread: u64,
    buffer: Vec<u8>,
    older: Vec<PathBuf>,
}

impl Backwards {
    pub fn new(folder: &Folder) -> Backwards {
        let (current, older) = folder.open_current();
        let mut lines = Backwards { file: None, unread: 0, buffer: Vec::new(), older };
        lines.enter(current);
        lines
    }

    fn enter(&mut self, file: Option<File>) {
        self.unread = file.as_ref().and_then(|file| file.metadata().ok()).map_or(0, |it| it.len());
        self.file = file;
    }

    fn read_chunk(&mut self) {
        let mut chunk = vec![0; self.unread.min(CHUNK) as usize];
        self.unread -= chunk.len() as u64;
        match self.file.as_ref().map(|file| file.read_exact_at(&mut chunk, self.unread)) {
            Some(Ok(())) => drop(self.buffer.splice(..0, chunk)),
            _ => self.unread = 0,
        }
    }
}

impl Iterator for Backwards {
    type Item = Line;

    fn next(&mut self) -> Option<Line> {
        loop {
            let newline = memchr::memrchr(b'\n', &self.buffer);
            if newline.is_none() && self.unread > 0 {
                self.read_chunk();
            } else if self.buffer.is_empty() {
                let older = self.older.pop()?;
                self.enter(File::open(older).ok());
            } else {
                let line = Line::parse(&self.buffer[newline.map_or(0, |at| at + 1)..]);
                self.buffer.truncate(newline.unwrap_or(0));
                if line.is_some() {
                    return line;
                }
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
