//! `claude-term off` and `on`. The switch is a file, so it reaches running sessions at once.

use anyhow::{Context, Result};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// Everything, as the folder that holds every project.
pub const EVERYWHERE: &str = "/";

fn file() -> Result<PathBuf> {
    Ok(crate::paths::UserState::from_env()?.switch())
}

/// The folders in which claude-term is off, one on each line of the file.
pub fn suspended() -> Vec<PathBuf> {
    let bytes = file().ok().and_then(|file| fs::read(file).ok()).unwrap_or_default();
    let lines = bytes.split(|&byte| byte == b'\n').filter(|line| !line.is_empty());
    lines.map(|line| std::ffi::OsStr::from_bytes(line).into()).collect()
}

pub fn is_off_in(dir: &Path) -> bool {
    suspended().iter().any(|root| dir.starts_with(root))
}

pub fn save(suspended: &[PathBuf]) -> Result<()> {
    let file = file()?;
    if suspended.is_empty() {
        let removed = if file.exists() { fs::remove_file(&file) } else { Ok(()) };
        return removed.with_context(|| format!("cannot remove {}", file.display()));
    }
    let lines = suspended.iter().flat_map(|root| [root.as_os_str().as_bytes(), b"\n"]);
    let folder = file.parent().unwrap_or(&file);
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    base::files::write_atomically(&file, &lines.collect::<Vec<_>>().concat())
}
