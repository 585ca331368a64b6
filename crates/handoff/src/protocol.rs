//! What a caller and the watcher say to each other, in the frames of [`windows::protocol`].

use base::exports::Exports;
use inbox::Place;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;
use std::time::{Duration, SystemTime};
use tmux::PaneId;

/// How long an unattended run waits with no key from the person.
pub const UNANSWERED: Duration = Duration::from_secs(600);

#[derive(Serialize, Deserialize)]
pub enum Request {
    /// To withdraw it, the caller closes its sending side.
    Run(Box<Job>),
    /// Frames of output follow once it is shown, and the person's keys come back in the same way.
    Ask { asker: Asker, asked: SystemTime },
    /// The connection closes when the watcher has gone.
    Stop,
    /// Another watcher takes over, once the running command has ended.
    GiveWay,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    pub command: String,
    pub shell: Shell,
    pub directory: OsString,
    pub environment: Vec<(OsString, OsString)>,
    pub umask: u32,
    pub project: String,
    /// Its session has a person, so it may wait for ever.
    pub attended: bool,
    /// The Claude Code that asked. If that crashes, the caller lives on with nobody to tell.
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
    /// Shell text to run before the command. What it exports is not the command's doing.
    pub preamble: String,
}

/// Between these come frames of output: plain text, already masked.
#[derive(Serialize, Deserialize)]
pub enum Event {
    /// Sent on every connection, before any request, and again to whoever ends the watcher.
    Hello(Status),
    /// The job waits behind this many.
    Queued(usize),
    /// The person can see it now. This says what it is.
    Shown(String),
    /// Sent before the shell starts. Without it, nothing has run.
    Starting,
    /// The size of the person's terminal, for a question.
    Resized {
        columns: u16,
        rows: u16,
    },
    /// Nothing has run, and the next watcher will take it.
    AskAgain,
    Ended(Result<Finished, Cut>),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Finished {
    pub code: u8,
    /// What killed its shell, which then could not say so itself.
    pub signal: Option<i32>,
    pub effects: Effects,
}

/// As a shell reports it.
pub fn exit_code(status: ExitStatus) -> u8 {
    status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0)) as u8
}

/// What a command did to its shell. Empty if the shell could not say, as after an `exec`.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Effects {
    pub directory: Option<OsString>,
    /// The PATH that the command started with.
    pub path_before: String,
    pub(crate) changes: Vec<(OsString, Option<OsString>)>,
}

impl Effects {
    pub fn exports(&self) -> Exports {
        self.changes.iter().cloned().collect()
    }
}

/// Why a job did not run to its own end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Cut {
    Refused(String),
    Declined,
    /// By the person's Ctrl-C.
    Interrupted,
    /// By its caller.
    Withdrawn,
    Unanswered,
    /// This watcher takes no keys, and this is what asked for some.
    WantsKeys(String),
    WatcherStopped,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Status {
    pub pid: u32,
    /// A watcher of the first release does not.
    #[serde(default)]
    pub takes_questions: bool,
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
    pub fn place(&self) -> Place {
        match (&self.keyboard, self.pane.as_deref().and_then(PaneId::parse)) {
            (None, _) => Place::Nowhere,
            (Some(_), Some(pane)) if self.in_window => {
                Place::Window { name: windows::Target::handoff().to_string(), pane }
            }
            (Some(device), pane) => Place::Terminal { device: device.clone(), pane },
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

/// What a person calls the project at `root`.
pub fn project_name(root: &str) -> &str {
    Path::new(root).file_name().and_then(|name| name.to_str()).unwrap_or(root)
}
