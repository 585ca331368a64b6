//! What a pane has printed, by offset: the newest in memory, the older in a ring on disk. The file
//! has no name, so it goes with the recorder however that ends.

use base::log::OrLog;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

const ON_DISK: u64 = 64 << 20;
const IN_MEMORY: usize = 512 << 10;
const _: () = assert!(ON_DISK + 2 * IN_MEMORY as u64 <= windows::LONGEST_LOG);

pub struct Log {
    dir: PathBuf,
    file: Option<File>,
    capacity: u64,
    oldest: u64,
    /// The offset of `recent`'s first byte.
    spilled: u64,
    recent: Vec<u8>,
}

impl Log {
    pub fn new(dir: &Path) -> Log {
        Log {
            dir: dir.to_owned(),
            file: None,
            capacity: ON_DISK,
            oldest: 0,
            spilled: 0,
            recent: Vec::new(),
        }
    }

    pub fn oldest(&self) -> u64 {
        self.oldest
    }

    pub fn end(&self) -> u64 {
        self.spilled + self.recent.len() as u64
    }

    pub fn append(&mut self, bytes: &[u8]) {
        if self.recent.len() >= IN_MEMORY {
            let count = self.recent.len() - IN_MEMORY / 4;
            let written = self.spill(count);
            self.recent.drain(..count);
            self.spilled += count as u64;
            // On a full disk we give the room back. Only readers that have fallen behind lose anything.
            if let (Err(error), Some(_)) = (&written, self.file.take_if(|_| written.is_err())) {
                base::log::write(format_args!("cannot keep older output on disk: {error}"));
            }
            let kept = if written.is_ok() { self.capacity } else { 0 };
            self.oldest = self.oldest.max(self.spilled.saturating_sub(kept));
        }
        self.recent.extend_from_slice(bytes);
    }

    fn spill(&mut self, count: usize) -> std::io::Result<()> {
        let file = match &self.file {
            Some(file) => file,
            None => self.file.insert(tempfile::tempfile_in(&self.dir)?),
        };
        let at = self.spilled % self.capacity;
        let (first, wrapped) =
            self.recent[..count].split_at(count.min((self.capacity - at) as usize));
        file.write_all_at(first, at)?;
        file.write_all_at(wrapped, 0)
    }

    /// The bytes of `from..to` that are still kept.
    pub fn read(&self, from: u64, to: u64) -> Vec<u8> {
        let mut at = from.max(self.oldest);
        let mut bytes = Vec::with_capacity(to.saturating_sub(at) as usize);
        while let (Some(file), true) = (&self.file, at < to.min(self.spilled)) {
            let position = at % self.capacity;
            let count = (to.min(self.spilled) - at).min(self.capacity - position);
            let filled = bytes.len();
            bytes.resize(filled + count as usize, b'?');
            file.read_exact_at(&mut bytes[filled..], position).or_log("read older output");
            at += count;
        }
        if at < to {
            bytes.extend(&self.recent[(at - self.spilled) as usize..(to - self.spilled) as usize]);
        }
        bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filled(dir: &Path) -> (Log, Vec<u8>) {
        let mut log = Log { capacity: 1_000_003, ..Log::new(dir) };
        let bytes: Vec<u8> = (0..4_000_000u32).map(|n| (n % 251) as u8).collect();
        bytes.chunks(50_000).for_each(|chunk| log.append(chunk));
        (log, bytes)
    }

    #[test]
    fn the_ring_keeps_the_newest_bytes() {
        let (log, bytes) = filled(&std::env::temp_dir());
        assert!((2_000_000..3_000_000).contains(&log.oldest()));
        assert!(log.read(0, log.end()) == bytes[log.oldest() as usize..]);
    }

    #[test]
    fn without_a_disk_the_memory_remains() {
        let (log, bytes) = filled(Path::new("/nonexistent"));
        assert!((3_000_000..3_900_000).contains(&log.oldest()));
        assert!(log.read(0, log.end()) == bytes[log.oldest() as usize..]);
    }
}
