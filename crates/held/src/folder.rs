//! A held session's private folder. Whoever needs it holds a shared lock on it, so one that can be
//! locked alone is the remains of a crash.

use crate::Environment;
use crate::session::Record;
use anyhow::{Context, Result, ensure};
use base::process::Process;
use rustix::process::{Pid, Signal};
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use tmux::{Script, Server};

/// Claude Code runs its SessionEnd hooks on SIGTERM; this is above its own limit on them.
const GRACE: Duration = Duration::from_secs(6);
/// Leaves room in a socket address for the socket's name.
const LONGEST_SOCKET_FOLDER: usize = 70;

pub struct Folder {
    path: PathBuf,
    lock: File,
}

pub(crate) fn root(config: &Path) -> PathBuf {
    config.join("claude-term/held")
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
                "{} is in flux",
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
fn alone(path: &Path) -> Option<File> {
    File::open(path).ok().filter(|lock| lock.try_lock().is_ok())
}

/// Removes what crashed runs left under a config folder, and gives their number.
pub fn sweep(config: &Path) -> usize {
    let root = root(config);
    let Some(root_lock) = alone(&root) else { return 0 };
    let folders = fs::read_dir(root).into_iter().flatten().flatten().map(|entry| entry.path());
    let orphans: Vec<_> = folders.filter_map(|path| Some((alone(&path)?, path))).collect();
    drop(root_lock);
    orphans.iter().for_each(|(_, path)| clear(path));
    orphans.len()
}

/// Does what a keeper that is gone could not.
pub(crate) fn clear(folder: &Path) {
    // Without its start time, a pid may be another process's by now.
    let child = Record::read(folder).map(|record| record.child);
    child.iter().filter(|child| child.started.is_some()).for_each(terminate);
    if let Ok(server) = server(folder) {
        let _ = server.run_if_up(&Script::new(["kill-server"]));
    }
    remove(folder);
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
    if let Some((root, _lock)) = folder.parent().and_then(|root| Some((root, alone(root)?))) {
        let _ = fs::remove_dir(root);
    }
    folder.ancestors().nth(3).into_iter().for_each(claude::interactive::hooks::forget_plugin);
}

pub(crate) fn signal(process: &Process, signal: Signal) {
    if let Some(pid) = Pid::from_raw(process.pid as i32).filter(|_| process.is_alive()) {
        let _ = rustix::process::kill_process(pid, signal);
    }
}

/// Asks a process to end, and kills it if it does not.
pub(crate) fn terminate(process: &Process) {
    signal(process, Signal::TERM);
    signal(process, Signal::CONT);
    if !wait_for_exit(process, GRACE) {
        signal(process, Signal::KILL);
        wait_for_exit(process, GRACE);
    }
}

pub(crate) fn wait_for_exit(process: &Process, patience: Duration) -> bool {
    use rustix::event::{PollFd, PollFlags};
    use rustix::process::{WaitId, WaitIdOptions};
    let (deadline, exit) = (Instant::now() + patience, process.exit_descriptor());
    let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    // A child of ours that has not been waited for can still be signalled.
    let awaits_us = |pid| matches!(rustix::process::waitid(WaitId::Pid(pid), peek), Ok(Some(_)));
    while process.is_alive() && !Pid::from_raw(process.pid as i32).is_some_and(awaits_us) {
        if Instant::now() >= deadline {
            return false;
        }
        let mut fds = Vec::from_iter(exit.iter().map(|fd| PollFd::new(fd, PollFlags::IN)));
        let until =
            if exit.is_some() { deadline } else { Instant::now() + Duration::from_millis(2) };
        let _ = base::time::poll_until(&mut fds, Some(until));
    }
    true
}
