//! A small log for long-lived processes, whose stderr nobody reads. They share one file, which is
//! touched only when something has gone wrong. Never log commands, output or keys.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::SystemTime;

/// A full log becomes `NAME.old`, in place of the one before.
const LARGEST_FILE: u64 = 128 << 10;
const LONGEST_ENTRY: usize = 500;

static LOG: OnceLock<(PathBuf, String)> = OnceLock::new();

/// Sends this process's entries and panics to `file`, signed `who`. Until then they are dropped.
pub fn start(file: PathBuf, who: impl Display) {
    if LOG.set((file, who.to_string())).is_ok() {
        let usual = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            write(panic);
            usual(panic);
        }));
    }
}

pub fn write(message: impl Display) {
    if let Some((file, who)) = LOG.get() {
        // With the log gone there is nobody left to tell.
        let _ = append(file, &format!("{who} [{}]: {message}", std::process::id()));
    }
}

pub trait OrLog<T> {
    /// Logs an error as `cannot ACTION: error`, and carries on.
    fn or_log(self, action: &str) -> Option<T>;
}

impl<T, E: Display> OrLog<T> for Result<T, E> {
    fn or_log(self, action: &str) -> Option<T> {
        self.map_err(|error| write(format_args!("cannot {action}: {error:#}"))).ok()
    }
}

fn append(path: &Path, entry: &str) -> anyhow::Result<()> {
    path.parent().map(crate::files::private_dir).transpose()?;
    if fs::metadata(path).is_ok_and(|file| file.len() >= LARGEST_FILE) {
        fs::rename(path, path.with_extension("old"))?;
    }
    let entry = crate::text::harmless(&entry[..entry.floor_char_boundary(LONGEST_ENTRY)]);
    let now = humantime::format_rfc3339_seconds(SystemTime::now());
    let mut file = File::options().append(true).create(true).mode(0o600).open(path)?;
    Ok(file.write_all(format!("{now} {}\n", entry.replace('\n', " ")).as_bytes())?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_log_stays_small_and_keeps_the_newest_entries() {
        let root = tempfile::tempdir().unwrap();
        let file = root.path().join("state/log");
        for _ in 0..1000 {
            append(&file, &"é".repeat(1000)).unwrap();
        }
        append(&file, "two\nlines").unwrap();
        assert!(fs::read_to_string(&file).unwrap().ends_with("Z two lines\n"));
        let files = fs::read_dir(root.path().join("state")).unwrap().flatten();
        let size: u64 = files.map(|file| file.metadata().unwrap().len()).sum();
        assert!(size < 2 * LARGEST_FILE + 2000, "{size}");
    }
}
