//! What a client and the watcher say to each other.
//!
//! The watcher opens with [`Event::Hello`]. The client then sends one [`Request`], and what follows
//! depends on which. Version 1 knew only `Run`, `Stop` and `GiveWay`; those keep its JSON.

use claude::Caller;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::time::{Duration, SystemTime};
use waiting::{Item, Location};

pub const VERSION: ipc::Version = 2;

/// How long an unattended run waits with no key from the person.
pub const UNANSWERED: Duration = Duration::from_secs(600);

#[derive(Serialize, Deserialize)]
pub enum Request {
    /// The output comes back as plain, masked text. To withdraw, the client closes its sending side.
    Run(Box<Job>),
    /// Once it is shown, the client sends its terminal's bytes and gets the person's keys.
    Ask { asker: Asker, asked: SystemTime },
    /// Answered with [`Event::Listed`], now and at each change.
    List,
    /// Shows an item's terminal during its turn: its size, its recent bytes, then all that follow.
    View { id: String, caller: Caller },
    /// Answered with [`Event::Acted`]. It may be repeated, and may follow `View`.
    Act { id: String, action: Action, caller: Caller },
    /// The connection closes when the watcher has gone.
    Stop,
    /// Another watcher takes over, once the running command has ended.
    GiveWay,
}

/// What the person does from somewhere other than the watcher's terminal. It has no `Debug`, so
/// that keys cannot reach a log by accident.
#[derive(Serialize, Deserialize)]
pub enum Action {
    /// Starts a command that waits for Enter.
    Approve,
    /// Drops a request, or interrupts its command if that runs.
    Decline,
    Keys(Vec<u8>),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    pub command: String,
    pub shell: Shell,
    pub directory: OsString,
    pub environment: Vec<(OsString, OsString)>,
    pub umask: u32,
    pub project: String,
    #[serde(default)]
    pub session_id: Option<String>,
    /// Its session has a person, so it may wait for ever.
    pub attended: bool,
    /// The Claude Code that asked. If that crashes, the client lives on with nobody to tell.
    pub agent: Option<i32>,
    /// Keeps its place in the order if it moves to another watcher.
    pub asked: SystemTime,
}

/// A running command in which something waits for keys.
#[derive(Clone, Serialize, Deserialize)]
pub struct Asker {
    /// The whole command, as the agent wrote it.
    pub command: String,
    /// The name of the program that waits, if it is known.
    pub program: Option<String>,
    pub directory: OsString,
    pub session_id: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Shell {
    /// bash or zsh.
    pub program: OsString,
    /// A whole shell command to run first, or nothing. What it exports is not the command's doing.
    pub preamble: String,
}

#[derive(Serialize, Deserialize)]
pub enum Event {
    /// Sent on every connection, before any request, and again to whoever ends the watcher.
    Hello(Status),
    /// The request waits behind this many.
    Queued(usize),
    /// The person can see it now.
    Raised(Item),
    /// Version 1's `Raised`, which has only a line of text.
    Shown(String),
    /// Sent before the shell starts. Without it, nothing has run.
    Starting,
    /// The size of the person's terminal, for `Ask` and `View`.
    Resized {
        columns: u16,
        rows: u16,
    },
    /// The end of the output, without anything that the person typed, for the journal.
    Recordable(String),
    /// Nothing has run, and the next watcher will take it.
    AskAgain,
    Ended(Result<Finished, AbortReason>),
    /// Oldest first.
    Listed(Vec<Pending>),
    /// An error says why nothing was done.
    Acted(Result<(), String>),
}

/// A request that waits for the person.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pending {
    pub item: Item,
    pub stage: Stage,
    /// The whole command, once its turn has come.
    pub command: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Stage {
    Queued,
    /// It would run as another user, and waits for [`Action::Approve`].
    Confirming,
    /// It has a terminal, which takes [`Action::Keys`].
    Running,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Finished {
    pub code: u8,
    /// What killed its shell, which then could not say so itself.
    pub signal: Option<i32>,
    #[serde(deserialize_with = "crate::first_version::effects")]
    pub effects: runner::Effects,
}

/// Why a request did not come to its own end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum AbortReason {
    Refused(String),
    Declined,
    /// By the person's Ctrl-C.
    Interrupted,
    /// By its client.
    Withdrawn,
    Unanswered,
    /// This watcher takes no keys, and this is what asked for some.
    WantsKeys(String),
    WatcherStopped,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Status {
    pub pid: u32,
    pub seat: Seat,
    pub current: Option<Current>,
    /// By project root.
    pub projects: BTreeMap<String, Counts>,
}

/// Where the watcher shows its commands.
#[derive(Clone, Serialize, Deserialize)]
pub struct Seat {
    pub in_window: bool,
    /// The terminal that it takes keys from, if any.
    pub keyboard: Option<String>,
    pub pane: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Current {
    pub id: u32,
    pub project: String,
    /// The call that needs the person, masked.
    pub call: String,
    pub running: bool,
    /// False while it works on an answer.
    pub needs_person: bool,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Counts {
    /// Queued or under way.
    pub pending: usize,
    pub done: usize,
}

impl Status {
    pub fn pending(&self) -> usize {
        self.projects.values().map(|counts| counts.pending).sum()
    }
}

impl Seat {
    pub fn location(&self) -> Location {
        match (self.keyboard.clone(), self.pane.clone()) {
            (None, _) => Location::Nowhere,
            (Some(_), Some(pane)) if self.in_window => {
                Location::Window { name: windows::Target::handoff().to_string(), pane }
            }
            (Some(device), pane) => Location::Terminal { device, pane },
        }
    }
}

impl std::fmt::Display for Seat {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match (&self.keyboard, self.in_window) {
            (Some(_), true) => f.write_str("in window handoff"),
            (Some(device), false) => write!(f, "in terminal {device}"),
            (None, true) => f.write_str("in window handoff, taking no keys"),
            (None, false) => f.write_str("in the foreground, taking no keys"),
        }
    }
}
