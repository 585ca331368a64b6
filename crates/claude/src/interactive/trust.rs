//! Records that the user trusts a folder, under the lock that Claude Code itself takes.

use super::setup::Folders;
use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value, json};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

const ACCEPTED: &str = "hasTrustDialogAccepted";
/// A writer holds the lock for milliseconds, so one this old has lost its owner.
const ABANDONED: Duration = Duration::from_secs(15);

pub fn record(folders: &Folders) -> Result<()> {
    let root = base::files::git_root(&folders.cwd).unwrap_or(&folders.cwd);
    let key = root.to_string_lossy();
    if read(&folders.state).is_ok_and(|state| state["projects"][&*key][ACCEPTED] == true) {
        return Ok(());
    }
    let _lock = Lock::take(&folders.state)?;
    let mut state = read(&folders.state)?;
    let project = member(&mut state, "projects").and_then(|projects| member(projects, &key));
    let project = project.and_then(Value::as_object_mut).with_context(|| broken(&folders.state))?;
    project.insert(ACCEPTED.to_owned(), true.into());
    base::files::write_atomically(&folders.state, &serde_json::to_vec_pretty(&state)?)
}

fn member<'a>(object: &'a mut Value, name: &str) -> Option<&'a mut Value> {
    Some(object.as_object_mut()?.entry(name).or_insert(Map::new().into()))
}

fn broken(file: &Path) -> String {
    format!("cannot record trust in {}; run `claude` to mend that file", file.display())
}

fn read(file: &Path) -> Result<Value> {
    Ok(crate::settings::read(file).with_context(|| broken(file))?.unwrap_or(json!({})))
}

struct Lock(PathBuf);

impl Lock {
    fn take(file: &Path) -> Result<Lock> {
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
