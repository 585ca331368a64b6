//! `.claude.json`: what Claude Code keeps about one machine, such as its login and trusted folders.
//! It takes variables from this file's `env` too, below those of any settings.

use anyhow::{Context, Result, ensure};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, fs};

const NAME: &str = ".claude.json";
/// A writer holds the lock for milliseconds, so one this old has lost its owner.
const ABANDONED: Duration = Duration::from_secs(15);

/// Where the file of a config folder may be, the one that this environment uses first. It lies
/// beside `~/.claude`, but inside a folder that `CLAUDE_CONFIG_DIR` names, even that one.
pub fn paths(config: &Path) -> Vec<PathBuf> {
    let home = env::home_dir().filter(|home| home.join(".claude") == config);
    let mut paths = Vec::from_iter(home.iter().map(PathBuf::as_path).chain([config]));
    if env::var_os("CLAUDE_CONFIG_DIR").is_some_and(|dir| Path::new(&dir) == config) {
        paths.reverse();
    }
    paths.into_iter().map(|dir| dir.join(NAME)).collect()
}

/// Claude Code reads the file again under this lock before each save, so a change made under it lasts.
pub struct Lock(PathBuf);

impl Lock {
    pub fn take(file: &Path) -> Result<Lock> {
        let (dir, began) = (file.with_added_extension("lock"), Instant::now());
        fs::create_dir_all(file.parent().unwrap_or(file))?;
        loop {
            match fs::create_dir(&dir) {
                Ok(()) => return Ok(Lock(dir)),
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                Err(error) => {
                    return Err(error).context(format!("cannot create {}", dir.display()));
                }
            }
            let touched = fs::metadata(&dir).and_then(|lock| lock.modified());
            if touched.is_ok_and(|at| at.elapsed().is_ok_and(|age| age > ABANDONED)) {
                let _ = fs::remove_dir(&dir);
            }
            ensure!(began.elapsed() < 2 * ABANDONED, "{} stays locked; try again", file.display());
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = fs::remove_dir(&self.0);
    }
}
