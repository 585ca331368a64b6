//! A bridge's socket and summary file, which are named after its session's pid.

use anyhow::Result;
use base::log::OrLog;
use base::process::Process;
use bridge::files;
use claude::sessions::{Session, Sessions};
use config::paths::UserState;
use ipc::Listener;
use std::fs;
use std::path::{Path, PathBuf};

pub struct StateFiles {
    pub listener: Listener,
    pub config: PathBuf,
    pub session_pid: u32,
}

impl StateFiles {
    pub fn create() -> Result<StateFiles> {
        let config = claude::environment::config_dir()?;
        let session_pid = std::os::unix::process::parent_id();
        let folder = UserState::under(&config).bridges();
        remove_files(&folder, |pid| {
            pid == session_pid || !Process { pid, started: None }.is_alive()
        });
        Ok(StateFiles { listener: listen(&config, session_pid)?, config, session_pid })
    }

    /// Listens again if the socket's file has been removed.
    pub fn restore(&mut self) {
        if !self.listener.is_reachable()
            && let Some(listener) = listen(&self.config, self.session_pid).or_log("listen again")
        {
            self.listener = listener;
        }
    }

    pub fn session(&self) -> Option<Session> {
        Sessions::under(&self.config).of_pid(self.session_pid)
    }

    pub fn save(&self, summary: &files::Summary) {
        let json = serde_json::to_vec(summary).expect("a summary is plain data");
        let file = files::summary_file(&self.config, self.session_pid);
        base::files::write_atomically(&file, &json).or_log("save the session's usage");
    }
}

impl Drop for StateFiles {
    fn drop(&mut self) {
        // After a reload the files may be the next bridge's already.
        if self.listener.is_reachable() {
            remove_files(&UserState::under(&self.config).bridges(), |pid| pid == self.session_pid);
        }
    }
}

fn listen(config: &Path, session_pid: u32) -> Result<Listener> {
    base::files::private_dir(&UserState::under(config).bridges())?;
    Ok(Listener::bind(&files::socket(config, session_pid), bridge::protocol::VERSION)?)
}

fn remove_files(folder: &Path, is_spent: impl Fn(u32) -> bool) {
    for file in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
        if file.file_stem().and_then(|pid| pid.to_str()?.parse().ok()).is_some_and(&is_spent) {
            // Another bridge may have been quicker.
            let _ = fs::remove_file(file);
        }
    }
}
