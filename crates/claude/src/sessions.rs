//! Finds running sessions through the status files that they keep.

mod past;
mod successor;
mod transcripts;

pub use past::{SubagentOrigin, TranscriptFile, subagent_of_call};
pub use successor::successor;
pub use transcripts::{shows_launch, subagent_folder, subagent_transcript, subagents};

use crate::environment::config_dir;
use anyhow::{Result, bail};
use base::process::Process;
use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// A running session, as its status file last described it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Session {
    pub process: Process,
    /// It changes on `/clear`, `/branch` and `/resume`.
    pub id: String,
    pub name: Option<String>,
    pub cwd: PathBuf,
    pub status: Status,
    pub waiting_for: Option<String>,
    /// When its process started, in milliseconds since 1970.
    pub started_at: Option<u64>,
    /// When its status last changed, in milliseconds since 1970.
    pub status_since: Option<u64>,
    /// The tmux pane that it runs in, as `SESSION:@WINDOW.%PANE`.
    pub tmux_pane: Option<String>,
    /// When it last got a prompt, in milliseconds since 1970.
    pub prompted_at: Option<u64>,
    /// The socket that takes messages from other programs.
    pub inbox: Option<PathBuf>,
    /// False for background jobs and the like, which have no terminal.
    pub interactive: bool,
    pub status_file: PathBuf,
    pub config: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Status {
    /// It has none yet: a start-up dialog may be open.
    Starting,
    Idle,
    Busy,
    /// Idle, with a command in the background.
    Shell,
    Waiting,
    Other(String),
}

impl Status {
    pub fn as_str(&self) -> &str {
        match self {
            Status::Starting => "starting",
            Status::Idle => "idle",
            Status::Busy => "busy",
            Status::Shell => "shell",
            Status::Waiting => "waiting",
            Status::Other(word) => word,
        }
    }

    pub fn is_idle(&self) -> bool {
        matches!(self, Status::Idle | Status::Shell)
    }

    fn parse(word: &str) -> Status {
        let known = [Status::Idle, Status::Busy, Status::Shell, Status::Waiting];
        let found = known.into_iter().find(|status| status.as_str() == word);
        found.unwrap_or_else(|| Status::Other(word.to_owned()))
    }
}

/// The sessions under one config folder.
#[derive(Clone, Debug)]
pub struct Sessions {
    config: PathBuf,
}

pub enum Found {
    Live(Box<Session>),
    Ended { id: String, transcript: PathBuf },
}

impl Sessions {
    pub fn users() -> Result<Sessions> {
        Ok(Sessions::under(config_dir()?))
    }

    pub fn under(config: impl Into<PathBuf>) -> Sessions {
        Sessions { config: config.into() }
    }

    pub fn config(&self) -> &Path {
        &self.config
    }

    /// Where the process `pid` keeps its status, or will.
    pub fn status_file(&self, pid: u32) -> PathBuf {
        self.config.join(format!("sessions/{pid}.json"))
    }

    /// The running sessions, by pid.
    pub fn live(&self) -> Vec<Session> {
        let pid = |file: PathBuf| file.file_name()?.to_str()?.strip_suffix(".json")?.parse().ok();
        let mut pids: Vec<u32> = entries(&self.config.join("sessions")).filter_map(pid).collect();
        pids.sort_unstable();
        pids.into_iter().filter_map(|pid| self.of_pid(pid)).collect()
    }

    /// The session that the process `pid` is, if it runs.
    pub fn of_pid(&self, pid: u32) -> Option<Session> {
        let status_file = self.status_file(pid);
        // The file is rewritten in place, so a read may catch it empty.
        for pause in [1, 4, 15, 80, 300, 600, 1000] {
            let bytes = fs::read(&status_file).ok()?;
            if let Ok(fields) = serde_json::from_slice(&bytes) {
                let session = self.describe(pid, &fields, status_file)?;
                return session.process.is_alive().then_some(session);
            }
            (Process { pid, started: None }).is_alive().then_some(())?;
            // On a busy machine, the writer can be held up for long after it has emptied the file.
            let age = || fs::metadata(&status_file).ok()?.modified().ok()?.elapsed().ok();
            let is_fresh = || age().is_some_and(|age| age < Duration::from_secs(2));
            (pause <= 80 || bytes.is_empty() && is_fresh()).then_some(())?;
            std::thread::sleep(Duration::from_millis(pause));
        }
        None
    }

    /// The session that started this process.
    pub fn surrounding(&self) -> Option<Session> {
        let named = std::env::var("CLAUDE_PID").ok().and_then(|pid| pid.parse().ok());
        let ancestors = Process::current().ancestors().map(|process| process.pid);
        ancestors.chain(named).find_map(|pid| self.of_pid(pid))
    }

    fn describe(&self, pid: u32, fields: &Value, status_file: PathBuf) -> Option<Session> {
        let text = |name: &str| fields[name].as_str().map(str::to_owned);
        let status = text("status").map_or(Status::Starting, |word| Status::parse(&word));
        let started = text("procStart").or(fields["procStart"].as_u64().map(|n| n.to_string()));
        Some(Session {
            process: Process { pid, started },
            id: text("sessionId")?,
            name: text("name"),
            cwd: text("cwd").unwrap_or_default().into(),
            waiting_for: text("waitingFor").filter(|_| status == Status::Waiting),
            status,
            started_at: fields["startedAt"].as_u64(),
            status_since: fields["statusUpdatedAt"].as_u64(),
            tmux_pane: text("tmux"),
            prompted_at: fields["promptedAt"].as_u64(),
            inbox: text("messagingSocketPath").filter(|path| !path.is_empty()).map(PathBuf::from),
            interactive: text("kind").is_none_or(|kind| kind == "interactive"),
            status_file,
            config: self.config.clone(),
        })
    }

    /// Finds a running session by id, name, pid or a prefix of its id; else an ended one by id.
    pub fn find(&self, wanted: &str) -> Result<Found> {
        let prefix = wanted.to_ascii_lowercase();
        let starts = |id: &str| !prefix.is_empty() && id.to_ascii_lowercase().starts_with(&prefix);
        let (exact, others): (Vec<_>, Vec<_>) = self.live().into_iter().partition(|session| {
            session.id.eq_ignore_ascii_case(wanted)
                || session.name.as_deref() == Some(wanted)
                || session.process.pid.to_string() == wanted
        });
        let mut live = exact;
        if live.is_empty() {
            live.extend(others.into_iter().filter(|session| starts(&session.id)));
        }
        if live.len() > 1 {
            let each = live.iter().map(|one| format!("{} (pid {})", one.id, one.process.pid));
            bail!("{wanted:?} fits {}; give a pid", each.collect::<Vec<_>>().join(" and "));
        }
        if let Some(session) = live.pop() {
            return Ok(Found::Live(Box::new(session)));
        }
        let ids = self.ids_on_file(starts);
        match (&ids[..], ids.first().and_then(|id| self.transcript(id))) {
            ([id], Some(transcript)) => Ok(Found::Ended { id: id.clone(), transcript }),
            ([_, _, ..], _) => {
                bail!("{wanted:?} fits {} ended sessions; give more of the id", ids.len())
            }
            _ => bail!("no session is called {wanted:?}; `ct-mirror list` shows those that run"),
        }
    }
}

impl Session {
    /// What its status file says now. `None` once it is ending.
    pub fn refreshed(&self) -> Option<Session> {
        let now = Sessions::under(&self.config).of_pid(self.process.pid)?;
        (now.process == self.process).then_some(now)
    }
}

pub(crate) fn entries(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path())
}
