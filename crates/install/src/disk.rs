//! Reads and replaces files as dotfile setups need it: through links, whole, and with their modes.

use anyhow::{Context, Result, bail, ensure};
use rustix::fs::Access;
use std::fs::{self, OpenOptions, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown, symlink};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug)]
pub enum Mode {
    /// The mode of the file that is there; else this one, less the umask.
    KeptOr(u32),
    Exactly(u32),
}

/// A file's bytes; none if it is missing.
pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    let shown = path.display();
    let read =
        fs::metadata(path).and_then(|found| found.is_file().then(|| fs::read(path)).transpose());
    match read {
        Ok(Some(bytes)) => Ok(Some(bytes)),
        Ok(None) => bail!("{shown} is not a regular file; move it away"),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => bail!("cannot read {shown}: {error}; make it readable to you"),
    }
}

pub fn mode_of(path: &Path) -> Option<u32> {
    fs::metadata(path).ok().map(|found| found.mode() & 0o7777)
}

/// Where a path leads, whether or not it exists yet.
pub fn resolve(path: &Path) -> Result<PathBuf> {
    let existing = path.ancestors().find(|part| part.symlink_metadata().is_ok()).unwrap_or(path);
    let real = existing.canonicalize().ok().with_context(|| {
        let target = existing.read_link().unwrap_or_default();
        let (link, target) = (existing.display(), target.display());
        format!("{link} is a link to {target}, which is missing; restore that, or remove the link")
    })?;
    Ok(real.join(path.strip_prefix(existing)?).components().collect())
}

/// The way from one resolved folder to a resolved path.
pub fn relative(from: &Path, to: &Path) -> PathBuf {
    let shared = from.iter().zip(to).take_while(|(one, other)| one == other).count();
    from.iter().skip(shared).map(|_| "..".as_ref()).chain(to.iter().skip(shared)).collect()
}

/// Refuses a file that is marked read-only, even for root, and one that could not be replaced.
pub fn require_writable(path: &Path) -> Result<()> {
    let target = resolve(path)?;
    let shown = match path.is_symlink() {
        true => format!("{} (a link to {})", path.display(), target.display()),
        false => path.display().to_string(),
    };
    ensure!(
        mode_of(&target).is_none_or(|mode| mode & 0o200 != 0 && may_write(&target)),
        "{shown} is read-only; make it writable, or make by hand the change that --dry-run shows"
    );
    require_open_folder(&target)
}

/// Refuses a path whose name could not be made or removed.
pub fn require_open_folder(path: &Path) -> Result<()> {
    let parent = resolve(path.parent().unwrap_or(path))?;
    let folder = parent.ancestors().find(|folder| folder.exists()).unwrap_or(&parent);
    ensure!(folder.is_dir(), "{} is not a folder; move it away", folder.display());
    ensure!(may_write(folder), "the folder {} is read-only; make it writable", folder.display());
    Ok(())
}

fn may_write(path: &Path) -> bool {
    rustix::fs::access(path, Access::WRITE_OK).is_ok()
}

/// The name is fixed, so that what a killed run left behind is found again.
fn draft_of(path: &Path) -> PathBuf {
    path.with_file_name(format!(".{}.claude-term", path.file_name().unwrap_or_default().display()))
}

/// The drafts that are there: beside the file's name, and beside where a link of that name leads.
pub fn drafts_of(file: &Path) -> Vec<PathBuf> {
    let target = file.is_symlink().then(|| resolve(file).ok()).flatten();
    let drafts = [file].into_iter().chain(target.as_deref()).map(draft_of);
    drafts.filter(|draft| draft.symlink_metadata().is_ok()).collect()
}

pub fn write(path: &Path, bytes: &[u8], mode: Mode) -> Result<()> {
    let target = resolve(path)?;
    let old = fs::metadata(&target).ok();
    let (Mode::KeptOr(fresh) | Mode::Exactly(fresh)) = mode;
    let exact = match mode {
        Mode::KeptOr(_) => old.as_ref().map(fs::Metadata::permissions),
        Mode::Exactly(mode) => Some(Permissions::from_mode(mode)),
    };
    replace(&target, |draft| {
        let first = if exact.is_some() { 0o600 } else { fresh };
        let mut file = OpenOptions::new().write(true).create_new(true).mode(first).open(draft)?;
        file.write_all(bytes)?;
        if let Some(old) = old {
            // Only root may give a file away, and only root would otherwise take it over.
            let _ = fchown(&file, Some(old.uid()), Some(old.gid()));
        }
        exact.map_or(Ok(()), |exact| file.set_permissions(exact))?;
        file.sync_all()
    })
}

pub fn link(path: &Path, target: &Path) -> Result<()> {
    replace(path, |draft| symlink(target, draft))
}

fn replace(path: &Path, make: impl FnOnce(&Path) -> io::Result<()>) -> Result<()> {
    let draft = draft_of(path);
    let _ = fs::remove_file(&draft);
    let replaced = fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| make(&draft))
        .and_then(|()| fs::rename(&draft, path));
    if replaced.is_err() {
        let _ = fs::remove_file(&draft);
    }
    Ok(replaced?)
}
