//! A window's private folder, which lies beside its tmux server's socket and goes with the window.

use anyhow::{Context, Result};
use base::process::Process;
use config::paths::ServerState;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use tmux::Server;

/// The recorder listens here.
pub const SOCKET: &str = "socket";
/// Whoever starts a recorder hears here that it is up, or why not.
pub const STARTED: &str = "started";

pub const RECORD: &str = "window.json";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub session: String,
    pub name: String,
    pub owner: Owner,
    /// Every project may use it.
    pub shared: bool,
    /// The unattended run that it serves alone, and closes with.
    pub job: Option<Process>,
    /// The project to whose agent the person has lent this pane of theirs.
    #[serde(default)]
    pub lent_to: Option<Root>,
    /// It shows a program of ours, and no shell.
    #[serde(default)]
    pub service: bool,
    /// Its maker's, where the recorder finds the user's settings.
    #[serde(default)]
    pub config_dir: Option<PathBuf>,
}

impl Record {
    /// A window that the person made and has not opened to the agent.
    pub fn persons(session: &str, name: &str) -> Record {
        let (session, name) = (session.to_owned(), name.to_owned());
        Record {
            session,
            name,
            owner: Owner::Person,
            shared: false,
            job: None,
            lent_to: None,
            service: false,
            config_dir: callers_config_dir(),
        }
    }

    pub fn is_private(&self) -> bool {
        self.owner == Owner::Person && !self.shared && self.lent_to.is_none()
    }

    /// The root of the project that made it or has it on loan.
    pub fn root(&self) -> Option<&Path> {
        match &self.owner {
            Owner::Project { root, .. } => Some(root),
            Owner::Person => self.lent_to.as_ref().map(|Root(root)| root.as_path()),
        }
    }

    /// A name that means this window from any directory.
    pub fn full_name(&self) -> String {
        match &self.owner {
            Owner::Project { label, .. } => format!("{}@{label}", self.name),
            Owner::Person => self.name.clone(),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Root(#[serde(with = "path_as_bytes")] pub PathBuf);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Owner {
    Project {
        #[serde(with = "path_as_bytes")]
        root: PathBuf,
        label: String,
    },
    Person,
}

/// JSON has no place for a path that is not UTF-8.
mod path_as_bytes {
    use super::*;
    use serde::{Deserializer, Serializer};

    pub fn serialize<S: Serializer>(path: &Path, to: S) -> Result<S::Ok, S::Error> {
        path.as_os_str().as_bytes().serialize(to)
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<PathBuf, D::Error> {
        Ok(OsString::from_vec(Vec::deserialize(from)?).into())
    }
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub dir: PathBuf,
    pub record: Record,
}

impl Entry {
    /// The folder's name, which is also the pane's tag.
    pub fn id(&self) -> &str {
        id_of(&self.dir)
    }

    /// The record as it is kept in tmux too, for [`tmux::Pane::NOTE`].
    pub fn note(&self) -> String {
        serde_json::to_string(&self.record).unwrap_or_default()
    }

    pub fn save(&self) -> Result<()> {
        base::files::private_dir(&self.dir)?;
        base::files::write_atomically(&self.dir.join(RECORD), &serde_json::to_vec(&self.record)?)
    }
}

/// None for a path that JSON cannot hold.
pub fn callers_config_dir() -> Option<PathBuf> {
    claude::environment::config_dir().ok().filter(|dir| dir.to_str().is_some())
}

pub fn id_of(dir: &Path) -> &str {
    dir.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// What the marks of a window's shell carry, so that other output is not taken for them.
pub fn nonce_of(dir: &Path) -> &str {
    id_of(dir).split_once('-').map_or("", |(_, nonce)| nonce)
}

pub fn state_of(dir: &Path) -> Result<ServerState> {
    ServerState::around(dir).context("this is not a window's folder")
}

pub fn server_of(dir: &Path) -> Result<Server> {
    Ok(Server::at(state_of(dir)?.tmux_socket()))
}

/// Where everything that belongs to one tmux server is kept. It may not exist yet.
pub fn state_dir(server: &Server) -> PathBuf {
    ServerState::beside(server.socket()).root().to_owned()
}

/// Wakes every [`crate::Overview`], since those watch only the entries of the folder above `dir`.
pub fn announce_change(dir: &Path) -> std::io::Result<()> {
    let sign = dir.with_extension("changed");
    File::create(&sign).and_then(|_| fs::remove_file(&sign))
}

#[derive(Clone)]
pub struct Store {
    state: PathBuf,
    windows: PathBuf,
}

impl Store {
    pub fn of(server: &Server) -> Result<Store> {
        let state = state_dir(server);
        if state.symlink_metadata().is_ok() {
            base::files::private_dir(&state)?;
        }
        Ok(Store { windows: ServerState::beside(server.socket()).windows(), state })
    }

    /// Keeps other callers from creating, adopting or removing windows until it is dropped.
    pub fn lock(&self, limit: Instant) -> Result<File> {
        base::files::private_dir(&self.state)?;
        base::files::private_dir(&self.windows)?;
        let lock = File::open(&self.windows)?;
        // There is no way to wait for a lock with a time limit, and its holder may be stopped.
        while let Err(error) = lock.try_lock() {
            if let fs::TryLockError::Error(error) = error {
                return Err(error.into());
            }
            anyhow::ensure!(
                Instant::now() < limit,
                "another call is opening a window and does not finish; try again"
            );
            std::thread::sleep(Duration::from_millis(1));
        }
        Ok(lock)
    }

    pub fn folder(&self) -> &Path {
        &self.windows
    }

    /// The folder that a pane's tag names, if the tag is one of ours.
    pub fn folder_of(&self, tag: &str) -> Option<PathBuf> {
        let is_ours =
            tag.contains('-') && tag.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        is_ours.then(|| self.windows.join(tag))
    }

    /// An entry that is not saved yet. Its folder starts with a hash of its name, so that a lookup
    /// opens no other window's record.
    pub fn entry(&self, record: Record, nonce: &str) -> Entry {
        Entry { dir: self.windows.join(format!("{}{nonce}", prefix(&record.name))), record }
    }

    pub fn named(&self, name: &str) -> Result<Vec<Entry>> {
        Ok(self.dirs(&prefix(name))?.into_iter().filter_map(load).collect())
    }

    pub fn all(&self) -> Result<Vec<Entry>> {
        Ok(self.dirs("")?.into_iter().filter_map(load).collect())
    }

    /// Removes the folders of windows that are gone. Call it under the lock.
    pub fn sweep(&self, is_live: impl Fn(&str) -> bool) -> Result<()> {
        for dir in self.dirs("")?.iter().filter(|dir| !is_live(id_of(dir))) {
            // Its recorder may be removing it too.
            let _ = fs::remove_dir_all(dir);
        }
        Ok(())
    }

    pub fn is_used(&self) -> bool {
        self.windows.exists()
    }

    pub fn dirs(&self, prefix: &str) -> Result<Vec<PathBuf>> {
        let listing = match fs::read_dir(&self.windows) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            listing => {
                listing.with_context(|| format!("cannot read {}", self.windows.display()))?
            }
        };
        let wanted = |dir: &fs::DirEntry| {
            dir.file_name().as_bytes().starts_with(prefix.as_bytes())
                && dir.path().extension().is_none()
        };
        Ok(listing.flatten().filter(wanted).map(|dir| dir.path()).collect())
    }
}

pub fn load(dir: PathBuf) -> Option<Entry> {
    let record = serde_json::from_slice(&fs::read(dir.join(RECORD)).ok()?).ok()?;
    Some(Entry { dir, record })
}

/// FNV-1a: std's hashers may change between builds, and windows outlive an upgrade.
fn prefix(name: &str) -> String {
    let mix = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    format!("{:08x}-", name.bytes().fold(0x811c_9dc5, mix))
}
