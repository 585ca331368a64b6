//! What a tool and a window's recorder say to each other, in [`ipc`]'s frames.
//!
//! A tool sends [`Request::From`] and one request. The recorder answers [`Event::Heard`] before it
//! does anything, so a request that was not heard can safely be made again. Recorders outlive an
//! upgrade: a new field needs a default, and a new request must be one that its caller can do without.

mod status;

pub use crate::shell::Job;
pub use status::{LastCommand, State, Status};

use crate::keys::Stroke;
use crate::waiting::Prompt;
use claude::Caller;
use serde::{Deserialize, Serialize};

pub const VERSION: ipc::Version = 2;

pub type RunId = u32;

#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    /// Says who asks, and has no answer.
    From(Party),
    Run(Job),
    /// Answered when the shell could take a command.
    AwaitReady,
    /// Runs shell code at a bash or zsh prompt, with nothing on the screen.
    Evaluate(String),
    Watch(Since),
    /// A watch from this many bytes back, which changes nothing for anyone else.
    Observe(u64),
    /// Answered with an [`Event::Status`] now, and with another at each change.
    Subscribe,
    Send(Vec<Stroke>),
    /// Keys from the person's own keyboard elsewhere. They join what stands at the prompt.
    Press(String),
    /// [`Request::Send`], with a condition or a sequel.
    Type {
        strokes: Vec<Stroke>,
        /// Only if the person has allowed keys for this run's program, and that still runs.
        allowed_for: Option<RunId>,
        /// Then watch until the program asks again or ends.
        reply: bool,
    },
    /// The person lets the agent type into this run's present program, or into none.
    AllowKeys(Option<RunId>),
    /// From the window's shell, after a program that keys were allowed for. The recorder types this
    /// text, so whatever comes before it is what that program left unread.
    Fence(String),
    /// Ctrl-C for a command that the caller's project's agent started, and then a watch of its end.
    Stop,
    Status {
        mark_read: bool,
    },
    /// Ctrl-C for the caller's own run. One that has not started is dropped.
    Interrupt,
    /// The caller stops waiting; `at_prompt` if it reports a prompt to the agent.
    Leave {
        at_prompt: bool,
    },
    /// The caller has passed on all of its watch, `with_screen` if also a full-screen program's.
    Taken {
        with_screen: bool,
    },
}

/// Who asks. Each has its own place in a window's output.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Party {
    pub caller: Caller,
    /// The agent's Claude Code session.
    pub session_id: Option<String>,
    /// The root of the caller's project.
    pub project: String,
}

/// A tool of the first release does not say.
impl Default for Party {
    fn default() -> Party {
        Party { caller: Caller::Agent, session_id: None, project: String::new() }
    }
}

/// Where a watch begins. The first two end with their command.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Since {
    /// What no caller has been given yet of this run, or of the latest.
    RestOfRun(Option<RunId>),
    /// What this reader has not been given of the current command.
    CommandStart,
    /// The last read, or the start of the current command if that is later.
    Activity,
    LastRead,
    /// This many bytes back.
    Recent(u64),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Event {
    /// The first answer to any request, sent before anything is done about it.
    Heard,
    Refused(String),
    /// The shell is ready, or the keys are sent.
    Ok,
    Status(Status),
    Started(Start),
    /// This many bytes fell out of the log before the caller took them.
    Gap(u64),
    /// Everything that was logged when the watch began has been sent.
    CaughtUp,
    Waiting(Prompt),
    /// The call waits its turn behind this command of another Claude Code session.
    QueuedBehind(String),
    /// Whose Ctrl-C ended the run.
    StoppedBy(Caller),
    Ended {
        ending: Ending,
        duration_ms: u64,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Start {
    pub run: Option<RunId>,
    /// The output is that of a command which a tool ran, and nothing else.
    pub agents_own: bool,
    pub columns: u16,
    pub rows: u16,
    pub alternate: bool,
    pub notices: Notices,
}

/// Which of the shell's job notices may be mixed into a run's output.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Notices {
    /// A process id from just before the run, if it may announce a job of its own.
    pub started_after: Option<u32>,
    pub finished: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Ending {
    Exited(u8),
    /// Why the end cannot be known.
    Lost(String),
    /// The answer to [`Request::Leave`]: the command goes on.
    Left,
}
