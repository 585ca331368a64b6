//! The requests on file. They lie under the config folder, where every caller finds them.

use super::Request;
use anyhow::Result;
use base::process::Process;
use claude::sessions::Session;
use config::paths::UserState;
use std::collections::HashMap;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// How long an ended request stays on file, for watchers to learn who answered it.
const KEPT_AFTER_END: Duration = Duration::from_secs(60);

pub struct Store {
    folder: PathBuf,
}

impl Store {
    pub fn under(config: &Path) -> Store {
        Store { folder: UserState::under(config).mirror() }
    }

    pub fn of(session: &Session) -> Store {
        Store::under(&session.config)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// A session's requests, oldest first, ended ones too.
    pub fn all(&self, session: &Session) -> Vec<Request> {
        let ours = self.files().filter(|(pid, _)| *pid == session.process.pid);
        requests_in(ours.map(|(_, file)| file), session)
    }

    /// The requests that the sessions wait on, oldest first and each call once.
    pub fn open<'a>(&self, sessions: &'a [Session]) -> Vec<(&'a Session, Request)> {
        let mut files = HashMap::<_, Vec<_>>::new();
        self.files().for_each(|(pid, file)| files.entry(pid).or_default().push(file));
        let mut all = Vec::new();
        for session in sessions {
            let requests =
                requests_in(files.remove(&session.process.pid).unwrap_or_default(), session);
            let mut open: Vec<Request> = Vec::new();
            for request in requests.into_iter().filter(|request| request.is_open(session)) {
                let call = &request.tool_use_id;
                match open.iter_mut().find(|known| call.is_some() && known.tool_use_id == *call) {
                    Some(known) if !known.is_answerable() => *known = request,
                    Some(_) => {}
                    None => open.push(request),
                }
            }
            all.extend(open.into_iter().map(|request| (session, request)));
        }
        all.sort_by(|(_, a), (_, b)| a.raised.cmp(&b.raised));
        all
    }

    /// Makes the folder, and keeps other writers out until the file is dropped.
    pub(crate) fn lock(&self) -> Result<File> {
        base::files::private_dir(&self.folder)?;
        let folder = File::open(&self.folder)?;
        folder.lock()?;
        Ok(folder)
    }

    pub(super) fn save(&self, request: &Request) -> Result<()> {
        let file = self.socket(request).with_extension("json");
        base::files::write_atomically(&file, &serde_json::to_vec(request)?)
    }

    pub(super) fn socket(&self, request: &Request) -> PathBuf {
        self.folder.join(format!("{}-{}.sock", request.session.pid, request.id))
    }

    /// Where the channel of the session `pid` takes prompts.
    pub(crate) fn channel(&self, pid: u32) -> PathBuf {
        self.folder.join(format!("{pid}-channel.socket"))
    }

    /// Removes what dead sessions and long-ended requests left.
    pub fn sweep(&self) {
        for (pid, file) in self.files() {
            let age = file.metadata().ok().and_then(|found| found.modified().ok()?.elapsed().ok());
            let spent = |request: Request| {
                !request.session.is_alive()
                    || age > Some(KEPT_AFTER_END)
                        && !request.is_answerable()
                        && !request.is_left_to_terminal()
            };
            if !(Process { pid, started: None }).is_alive() || read(&file).is_some_and(spent) {
                let _ = fs::remove_file(file.with_extension("sock"));
                let _ = fs::remove_file(file);
            }
        }
    }

    /// Each file, with the pid of its session.
    fn files(&self) -> impl Iterator<Item = (u32, PathBuf)> {
        fs::read_dir(&self.folder).into_iter().flatten().flatten().filter_map(|entry| {
            Some((entry.file_name().to_str()?.split_once('-')?.0.parse().ok()?, entry.path()))
        })
    }
}

fn requests_in(files: impl IntoIterator<Item = PathBuf>, session: &Session) -> Vec<Request> {
    let mut requests: Vec<_> = files.into_iter().filter_map(|file| read(&file)).collect();
    requests.retain(|request| request.session == session.process);
    requests.sort_by(|a, b| a.raised.cmp(&b.raised));
    requests
}

fn read(file: &Path) -> Option<Request> {
    file.extension().filter(|&extension| extension == "json")?;
    serde_json::from_slice(&fs::read(file).ok()?).ok()
}

/// Tells a session's hook that someone watches it. It is an advisory lock on the status file,
/// so it ends with its holder and leaves nothing behind.
pub struct Listening {
    _lock: File,
}

impl Listening {
    pub fn to(session: &Session) -> Option<Listening> {
        let lock = File::open(&session.status_file).ok()?;
        lock.lock_shared().ok().map(|()| Listening { _lock: lock })
    }

    pub(super) fn anyone(session: &Session) -> bool {
        let locked = |file: File| matches!(file.try_lock(), Err(TryLockError::WouldBlock));
        File::open(&session.status_file).is_ok_and(locked)
    }
}
