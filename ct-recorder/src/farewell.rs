//! tmux can drop what a pane's own process prints just before it exits. So a shell that has marked
//! its exit code stays until the recorder has read the mark.

use base::log::OrLog;
use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

pub const HEARD: &str = "exit-heard";
/// The recorder may be gone.
const PATIENCE: Duration = Duration::from_secs(2);

/// The recorder's side.
pub fn confirm(dir: &Path) {
    fs::write(dir.join(HEARD), "").or_log("let the shell exit");
}

/// The shell's side.
pub fn await_confirmation(dir: &Path) {
    let deadline = Instant::now() + PATIENCE;
    while fs::remove_file(dir.join(HEARD)).is_err() && dir.exists() && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(1));
    }
}
