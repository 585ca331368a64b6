//! How Claude Code is to be started. It reaches the keeper through a socket, never a command line.

use claude::interactive::flags::Flag;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::path::PathBuf;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Launch {
    pub program: PathBuf,
    pub flags: Vec<Flag>,
    pub cwd: PathBuf,
    pub config: PathBuf,
    pub environment: Vec<(OsString, OsString)>,
    /// A file that holds the first prompt. The keeper opens and removes it.
    pub prompt: Option<PathBuf>,
    /// Stands for everything that a later run must share to use this session as it is.
    pub fingerprint: u64,
}
