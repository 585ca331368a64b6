//! What a caller sets, and what it is told.

use crate::{Flag, Message, Outcome};
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

/// Takes a line about each step of a run.
pub type Log = Arc<dyn Fn(&str) + Send + Sync>;

/// What all the runs of a [`Runner`](crate::Runner) share.
#[derive(Clone, Default)]
pub struct Options {
    /// Where Claude Code starts; by default this process's directory.
    pub cwd: Option<PathBuf>,
    /// Variables for Claude Code, over this process's own.
    pub env: Vec<(OsString, OsString)>,
    /// Give Claude Code `env` alone.
    pub clear_env: bool,
    /// The Claude Code to run; by default `claude` on its `PATH`.
    pub claude_bin: Option<PathBuf>,
    /// The `claude-tmux` program; by default the one beside this program, else the one on `PATH`.
    pub helper_bin: Option<PathBuf>,
    /// Where to log; by default nowhere.
    pub log: Option<Log>,
}

/// How one run behaves.
#[derive(Clone, Debug)]
pub struct Request {
    /// Claude Code's own flags, such as `--model` or `--resume`.
    pub flags: Vec<Flag>,
    /// Stop after this many rounds of tool calls.
    pub max_turns: Option<u64>,
    /// Stop once this run has cost this many US dollars.
    pub max_budget_usd: Option<f64>,
    /// A JSON Schema, as text, that [`Outcome::structured_output`] must fit.
    pub json_schema: Option<String>,
    /// A limit on the whole run.
    pub timeout: Option<Duration>,
    /// How long nothing may happen; a minute by default. A reply that streams, a running tool and
    /// a dialog that waits for a person all count as something.
    pub no_progress_timeout: Option<Duration>,
    /// Leave permission requests open for a person, rather than deny them.
    pub ask: bool,
    /// Record first that the folder is trusted.
    pub trust: bool,
    /// Leave the session alive after the run, until it has idled this long.
    pub keep: Option<Duration>,
    /// Which [`Event::Message`]s are wanted.
    pub detail: Detail,
}

/// How much of the conversation a run tells as it goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Only results are needed, so a warm turn need not wait for the transcript.
    Results,
    /// Each message; the default.
    Messages,
    /// Also each piece of a reply, as under `--include-partial-messages`. It needs the mod.
    PartialMessages,
}

impl Default for Request {
    fn default() -> Request {
        Request {
            flags: Vec::new(),
            max_turns: None,
            max_budget_usd: None,
            json_schema: None,
            timeout: None,
            no_progress_timeout: Some(Duration::from_secs(60)),
            ask: false,
            trust: false,
            keep: None,
            detail: Detail::Messages,
        }
    }
}

/// What happens during a run.
#[derive(Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// The session is up, and `ct-mirror` can find it.
    Started {
        /// Its id.
        session_id: &'a str,
    },
    /// A line of `stream-json`.
    Message(&'a Message),
    /// A turn's result. Background work can make several turns of one prompt.
    Result(&'a Outcome),
    /// A dialog waits for a person.
    Waiting {
        /// The session's id.
        session_id: &'a str,
    },
    /// Something is done otherwise than `claude -p` would.
    Warning(&'a str),
}

pub(crate) type Sink<'a> = &'a mut dyn FnMut(Event);
