//! Does each action once, however often a page sends it.
//!
//! A page gives each action a random key, and sends it again after every reconnection until it has
//! an answer. The key is written down before the action starts, and the outcome after it.

use crate::lock;
use crate::protocol::Done;
use anyhow::{Result, anyhow, ensure};
use base::log::OrLog;
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::{Condvar, Mutex, PoisonError};

/// Far more than the person does before a page that is still trying comes back.
const KEPT: usize = 1000;
const LONGEST_KEY: usize = 64;

pub struct Ledger {
    file: PathBuf,
    entries: Mutex<VecDeque<Entry>>,
    finished: Condvar,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    key: String,
    /// `None` while it runs, and for good if the server died meanwhile.
    outcome: Option<Outcome>,
    #[serde(skip)]
    running: bool,
}

type Outcome = Result<Done, String>;

impl Ledger {
    pub fn load(folder: &Path) -> Ledger {
        let file = folder.join("sent.json");
        let read = |bytes: Vec<u8>| serde_json::from_slice(&bytes).or_log("read what was sent");
        let entries = std::fs::read(&file).ok().and_then(read).unwrap_or_default();
        Ledger { file, entries: Mutex::new(entries), finished: Condvar::new() }
    }

    /// A repeat gets the first call's outcome, and waits for it if need be.
    pub fn once(&self, key: &str, action: impl FnOnce() -> Result<Done>) -> Result<Done> {
        ensure!(key.len() <= LONGEST_KEY, "the action's key is too long");
        let is_running =
            |all: &mut VecDeque<Entry>| all.iter().any(|entry| entry.key == key && entry.running);
        let waited = self.finished.wait_while(lock(&self.entries), is_running);
        let mut entries = waited.unwrap_or_else(PoisonError::into_inner);
        if let Some(entry) = entries.iter().find(|entry| entry.key == key) {
            let unknown = "the console stopped while it sent this; look before you send it again";
            return entry.outcome.clone().ok_or(anyhow!(unknown))?.map_err(anyhow::Error::msg);
        }
        entries.push_front(Entry { key: key.to_owned(), outcome: None, running: true });
        entries.truncate(KEPT);
        // On a full disk the person must still be able to answer.
        self.save(&entries).or_log("write down an action");
        drop(entries);

        let outcome = action().map_err(|error| format!("{error:#}"));
        let mut entries = lock(&self.entries);
        if let Some(entry) = entries.iter_mut().find(|entry| entry.key == key) {
            (entry.outcome, entry.running) = (Some(outcome.clone()), false);
        }
        self.save(&entries).or_log("write down an outcome");
        self.finished.notify_all();
        outcome.map_err(anyhow::Error::msg)
    }

    fn save(&self, entries: &VecDeque<Entry>) -> Result<()> {
        base::files::write_atomically(&self.file, &serde_json::to_vec(entries)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_restart_repeats_neither_a_finished_action_nor_one_under_way() {
        let folder = tempfile::tempdir().unwrap();
        let never = || panic!("it ran again");
        let first = Ledger::load(folder.path()).once("key", || {
            let meanwhile = Ledger::load(folder.path()).once("key", never);
            assert!(meanwhile.unwrap_err().to_string().contains("look before"));
            Ok(Done { launch: Some("started".to_owned()), note: None })
        });
        assert_eq!(first.unwrap(), Ledger::load(folder.path()).once("key", never).unwrap());
    }
}
