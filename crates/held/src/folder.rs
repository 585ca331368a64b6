//! A held session's private folder. Whoever needs it holds a shared lock on it, so one that can be
//! locked alone is the remains of a crash.

use crate::environment::Environment;
use anyhow::{Context, Result, ensure};
use config::paths::UserState;
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use tmux::Server;

/// Leaves room in a socket address for the socket's name.
const LONGEST_SOCKET_FOLDER: usize = 70;

pub struct Folder {
    path: PathBuf,
    lock: File,
}

pub(crate) fn root(config: &Path) -> PathBuf {
    UserState::under(config).held()
}

impl Folder {
    pub fn create(config: &Path, environment: &Environment) -> Result<Folder> {
        let root = root(config);
        // Keeps a sweep away until the new folder has its own lock. The last session to end
        // removes the root, perhaps just now.
        let lock_root = || {
            base::files::private_dir(&root)?;
            let locked = Folder::open(&root)?;
            ensure!(
                locked.lock.metadata()?.ino() == root.metadata()?.ino(),
                "{} keeps being removed; try again",
                root.display()
            );
            Ok(locked)
        };
        let _root = lock_root().or_else(|_| lock_root()).or_else(|_| lock_root())?;
        let id: String = std::iter::repeat_with(|| fastrand::digit(16)).take(12).collect();
        let (path, socket) =
            (root.join(&id), socket_folder(environment)?.join(format!("claude-tmux-{id}")));
        base::files::private_dir(&path)?;
        std::os::unix::fs::symlink(socket, path.join("server"))?;
        Folder::open(&path)
    }

    pub(crate) fn open(path: &Path) -> Result<Folder> {
        let lock = File::open(path).and_then(|lock| lock.lock_shared().map(|()| lock));
        let lock = lock.with_context(|| format!("cannot lock {}", path.display()))?;
        Ok(Folder { path: path.to_owned(), lock })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Removes a folder in which no session will start.
    pub fn discard(&self) {
        remove(&self.path);
    }
}

/// Beside the user's own server, where `tmux -L` finds it. The editor's link lies there too, and
/// Claude Code splits that path at spaces.
fn socket_folder(environment: &Environment) -> Result<PathBuf> {
    let name = format!("tmux-{}", rustix::process::getuid().as_raw());
    let chosen = environment.get("TMUX_TMPDIR").and_then(|dir| fs::canonicalize(dir).ok());
    let fits = |dir: &PathBuf| {
        dir.to_str().is_some_and(|dir| dir.len() <= LONGEST_SOCKET_FOLDER && !dir.contains(' '))
    };
    let dir =
        chosen.map(|dir| dir.join(&name)).filter(fits).unwrap_or(Path::new("/tmp").join(name));
    base::files::private_dir(&dir).map(|()| dir)
}

pub(crate) fn server(folder: &Path) -> Result<Server> {
    Ok(Server::at(folder.join("server").read_link().context("the session is gone")?))
}

pub(crate) fn editor_link(server: &Server) -> PathBuf {
    server.socket().with_extension("editor")
}

/// The exclusive lock, if nobody needs the folder.
pub(crate) fn lock_if_unused(path: &Path) -> Option<File> {
    File::open(path).ok().filter(|lock| lock.try_lock().is_ok())
}

pub(crate) fn remove(folder: &Path) {
    if let Ok(server) = server(folder) {
        let _ = fs::remove_file(editor_link(&server));
        let _ = fs::remove_file(server.socket());
    }
    // Moved first, so that a hook that is still running cannot add a file meanwhile.
    let gone = folder.with_extension("gone");
    let _ = fs::rename(folder, &gone);
    let _ = fs::remove_dir_all(gone);
    if let Some((root, _lock)) =
        folder.parent().and_then(|root| Some((root, lock_if_unused(root)?)))
    {
        let _ = fs::remove_dir(root);
    }
    folder.ancestors().nth(3).into_iter().for_each(claude::interactive::hooks::forget_plugin);
}
