//! What a caller waits for, and how the wait ended.

use crate::Pattern;
use crate::protocol::RunId;
use crate::waiting::Prompt;
use base::signals::Signals;
use claude::Caller;
use std::time::{Duration, Instant};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Streaming {
    /// After a brief hold; once the command redraws, only when they are final.
    #[default]
    Held,
    /// At once. A line that is redrawn comes again.
    Live,
    Final,
}

#[derive(Default)]
pub struct Plan<'a> {
    pub deadline: Option<Instant>,
    pub streaming: Streaming,
    pub until: Option<&'a Pattern>,
    pub idle: Option<Duration>,
    pub stop_when_started: bool,
    pub stop_when_caught_up: bool,
    pub stop_at_prompt: bool,
    /// Called at each prompt that does not stop the wait.
    pub on_prompt: Option<&'a dyn Fn(&Prompt)>,
    /// These interrupt the command.
    pub signals: Option<&'a Signals>,
    /// Masks credentials.
    pub mask: bool,
    /// The output of a command that a tool ran is not masked even so.
    pub trust_runs: bool,
    /// Searches and gives the screen of a full-screen program, whose bytes make no lines.
    pub with_screen: bool,
    /// Of what was logged before the watch began, keep only this many lines.
    pub backlog: Option<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum End {
    Exited(u8),
    /// What the plan waited for has come; the command may be running on.
    Satisfied,
    Waiting(Prompt),
    OutOfTime,
    /// `stopped`: the command has ended or never began.
    Interrupted {
        stopped: bool,
    },
    /// The command never ran.
    Refused(String),
    Lost(String),
}

pub struct Outcome {
    pub end: End,
    pub run: Option<RunId>,
    pub duration_ms: u64,
    /// The text had what `until` looks for.
    pub matched: bool,
    /// The text ended without a newline.
    pub mid_line: bool,
    /// tmux's history tells another story of this output than the text did.
    pub differs_from_tmux: bool,
    /// Whose Ctrl-C ended the command.
    pub stopped_by: Option<Caller>,
}
