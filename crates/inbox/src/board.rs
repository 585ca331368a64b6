//! The windows whose commands need the person, for `claude-term status`. A notice is a locked
//! file, so it counts only while its poster lives.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use windows::Session;

/// Taken down when it is dropped.
pub struct Notice {
    path: PathBuf,
    _lock: File,
}

fn folder(session: &Session) -> PathBuf {
    session.state_dir().join("notices")
}

pub fn post(session: &Session, window_id: &str) -> Option<Notice> {
    base::files::private_dir(&folder(session)).ok()?;
    let path = folder(session).join(std::process::id().to_string());
    let mut file = File::create(&path).ok()?;
    file.lock().ok()?;
    file.write_all(window_id.as_bytes()).ok()?;
    Some(Notice { path, _lock: file })
}

/// The ids of the windows that have a notice.
pub fn read(session: &Session) -> Vec<String> {
    let live = |path: PathBuf| {
        // Read first: a notice has its text only once it is locked.
        let window_id = fs::read_to_string(&path).ok().filter(|id| !id.is_empty())?;
        if File::open(&path).ok()?.try_lock_shared().is_err() {
            return Some(window_id);
        }
        let _ = fs::remove_file(&path);
        None
    };
    let files = fs::read_dir(folder(session)).into_iter().flatten().flatten();
    files.filter_map(|file| live(file.path())).collect()
}

impl Drop for Notice {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}
