//! Private directories, atomic writes, and the root of a checkout.

use anyhow::{Context, Result, ensure};
use std::fs::{self, DirBuilder};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::Path;

/// Creates `dir` with mode 0700 if it is missing, and refuses one that is not ours alone.
pub fn private_dir(dir: &Path) -> Result<()> {
    let found = match fs::symlink_metadata(dir) {
        Err(error) if error.kind() == ErrorKind::NotFound => DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(dir)
            .and_then(|()| fs::symlink_metadata(dir)),
        found => found,
    }
    .with_context(|| format!("cannot create {}", dir.display()))?;
    let ours = found.uid() == rustix::process::geteuid().as_raw();
    ensure!(
        found.is_dir() && ours && found.mode() & 0o077 == 0,
        "{} is not a private folder of yours; remove it, or make it yours with mode 0700",
        dir.display()
    );
    Ok(())
}

/// The nearest folder, from `dir` up, that is a git checkout or worktree.
pub fn git_root(dir: &Path) -> Option<&Path> {
    dir.ancestors().find(|ancestor| ancestor.join(".git").exists())
}

/// Replaces a file so that readers see all of the old text or all of the new. A symlink is
/// followed and the mode is kept; a new file gets 0600.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> std::io::Result<()> {
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let mut file = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
        file.write_all(bytes)?;
        if let Ok(old) = fs::metadata(&target) {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.persist(&target)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::os::unix::fs::{PermissionsExt, symlink};

    #[test]
    fn an_open_folder_or_a_link_is_not_private() {
        let root = tempfile::tempdir().unwrap();
        let (dir, link) = (root.path().join("a/b"), root.path().join("link"));
        private_dir(&dir).unwrap();
        symlink(&dir, &link).unwrap();
        assert!(private_dir(&link).is_err());
        fs::set_permissions(&dir, fs::Permissions::from_mode(0o755)).unwrap();
        assert!(private_dir(&dir).is_err());
    }

    #[test]
    fn a_write_follows_links_and_keeps_the_mode() {
        let root = tempfile::tempdir().unwrap();
        let (real, link) = (root.path().join("real"), root.path().join("link"));
        fs::write(&real, "old").unwrap();
        fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
        symlink(&real, &link).unwrap();
        write_atomically(&link, b"new").unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read(&real).unwrap(), b"new");
        assert_eq!(fs::metadata(&real).unwrap().mode() & 0o777, 0o640);
    }
}
