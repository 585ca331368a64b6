//! Where the one watcher of a tmux server is found.
//!
//! Its socket and locks lie beside tmux's socket, which the system may clear away. So the watcher
//! also notes its process in the config folder. A client that finds the note but no socket sends
//! SIGWINCH, which harms no program, and the watcher makes its socket again.

use anyhow::{Context, Result, bail};
use base::process::Process;
use config::paths::{ServerState, UserState};
use rustix::process::{Pid, Signal};
use std::fs::{self, File, TryLockError};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use tmux::Server;

/// A lock has no wait with a deadline, so it is tried this often.
const RETRY: Duration = Duration::from_millis(2);

pub struct Address {
    folder: PathBuf,
    note: Option<PathBuf>,
}

impl Address {
    pub fn of(server: &Server) -> Address {
        let name = format!("{:08x}", crc32fast::hash(server.socket().as_os_str().as_bytes()));
        let note = UserState::from_env().ok().map(|user| user.watchers().join(name));
        Address { folder: ServerState::beside(server.socket()).handoff(), note }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn socket(&self) -> PathBuf {
        self.folder.join("socket")
    }

    /// Held by whoever is starting a watcher.
    pub fn lock_start(&self, deadline: Instant) -> Result<File> {
        self.lock("start.lock", deadline)?
            .context("another watcher is stuck as it starts; try `handoff-exec status`")
    }

    /// The watcher holds this for as long as it lives. None if another does.
    pub fn lock_life(&self, deadline: Instant) -> Result<Option<File>> {
        self.lock("watcher.lock", deadline)
    }

    /// Notes that this process is the watcher.
    pub fn write_note(&self) -> Result<()> {
        let note = self.note.as_ref().context("no config folder is known")?;
        note.parent().map(base::files::private_dir).transpose()?;
        base::files::write_atomically(note, &serde_json::to_vec(&Process::current())?)
    }

    pub fn remove_note(&self) -> Result<()> {
        let is_ours = self.noted_watcher().is_some_and(|it| it.pid == std::process::id());
        Ok(self.note.iter().filter(|_| is_ours).try_for_each(fs::remove_file)?)
    }

    /// Sends the noted watcher a signal, and tells whether there is one.
    pub fn signal_watcher(&self, signal: Signal) -> bool {
        let pid = self.noted_watcher().and_then(|watcher| Pid::from_raw(watcher.pid as i32));
        pid.is_some_and(|pid| rustix::process::kill_process(pid, signal).is_ok())
    }

    fn noted_watcher(&self) -> Option<Process> {
        let watcher: Process = serde_json::from_slice(&fs::read(self.note.as_ref()?).ok()?).ok()?;
        (watcher.started.is_some() && watcher.is_alive()).then_some(watcher)
    }

    fn lock(&self, name: &str, deadline: Instant) -> Result<Option<File>> {
        self.folder.ancestors().take(2).try_for_each(base::files::private_dir)?;
        let path = self.folder.join(name);
        let file =
            File::create(&path).with_context(|| format!("cannot write {}", path.display()))?;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Some(file)),
                Err(TryLockError::WouldBlock) if Instant::now() >= deadline => return Ok(None),
                Err(TryLockError::WouldBlock) => std::thread::sleep(RETRY),
                Err(error) => bail!("cannot lock {}: {error}", path.display()),
            }
        }
    }
}
