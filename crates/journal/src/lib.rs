//! The record of the commands that were run, each with the end of its output.
//!
//! Whoever runs a command calls [`start`], and later [`Entry::finish`]. Neither can fail or wait:
//! with a full disk there is no record, and the command goes on. [`Journal`] reads the records back.
//!
//! Each project has a folder of files of JSON lines. A command adds one line as it starts and one
//! as it ends, each in a single append, so writers need no lock and a kill can spoil only its own
//! line. A start names the process that owes the end. If that one is gone, the record is
//! [`State::Lost`]. Readers go backwards from the end, so the journal's size does not slow them.

mod files;
mod follower;
mod id;
mod line;
mod output;
mod read;
mod record;
mod scan;
#[cfg(test)]
mod tests;
mod write;

pub use follower::Follower;
pub use id::Id;
pub use output::{KEPT_OUTPUT, Tail, kept_output};
pub use read::Filter;
pub use record::{Record, State, Via};
pub use write::{End, Entry, Start, Ticket, start};

use anyhow::Result;
use config::Config;
use config::paths::UserState;
use std::path::PathBuf;

/// One config folder's journal.
#[derive(Clone, Debug)]
pub struct Journal {
    root: PathBuf,
    settings: config::Journal,
}

impl Journal {
    pub fn from_env() -> Result<Journal> {
        Journal::of(&UserState::from_env()?)
    }

    /// Fails if the config file cannot be read, as that may have switched the journal off.
    pub fn of(state: &UserState) -> Result<Journal> {
        let settings = Config::read(state.config_file())?.settings.journal;
        Ok(Journal { root: state.journal(), settings })
    }

    pub fn is_enabled(&self) -> bool {
        self.settings.enabled
    }
}
