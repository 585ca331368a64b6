//! What a window is doing, as its recorder tells it.

use super::RunId;
use crate::waiting::Prompt;
use claude::Caller;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Status {
    /// tmux's id, such as `%3`.
    pub pane: String,
    pub state: State,
    /// The command that runs, or else the one that ran last.
    pub last: Option<LastCommand>,
    /// When the present prompt was first seen, in milliseconds since 1970.
    pub waiting_since_ms: Option<u64>,
    /// Who last sent keys to the running command. Typing in tmux itself is not seen.
    pub typed_by: Option<Caller>,
    /// The person lets the agent type into the running program.
    #[serde(default)]
    pub keys_allowed: bool,
}

impl Status {
    pub fn new(pane: &tmux::PaneId, state: State) -> Status {
        let pane = pane.as_str().to_owned();
        Status {
            pane,
            state,
            last: None,
            waiting_since_ms: None,
            typed_by: None,
            keys_allowed: false,
        }
    }

    /// Without any text that the window has shown.
    pub fn redacted(mut self) -> Status {
        if let State::Waiting(prompt) = &mut self.state {
            prompt.text.clear();
        }
        Status { last: None, ..self }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum State {
    Idle,
    Running,
    Waiting(Prompt),
}

impl State {
    pub fn name(&self) -> &'static str {
        match self {
            State::Idle => "idle",
            State::Running => "running",
            State::Waiting(_) => "waiting",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LastCommand {
    pub run: RunId,
    /// Its start, with credentials masked. Of a typed command, the line that the screen showed.
    pub text: String,
    pub started_by: Caller,
    pub session_id: Option<String>,
    /// In milliseconds since 1970.
    pub started_ms: u64,
    pub ended_ms: Option<u64>,
    /// None while it runs, and if its end was lost.
    pub exit_code: Option<u8>,
    /// Whose Ctrl-C ended it.
    pub stopped_by: Option<Caller>,
    /// A tool has reported its end.
    pub end_seen: bool,
}
