//! What goes over a bridge's socket.

use claude::mods::{Chunk, Step, Turn, TurnEnd, Usage};
use serde::{Deserialize, Serialize};

pub const VERSION: ipc::Version = 2;

/// Each gets one [`Reply`]. After the first four come [`Event`]s, until either side leaves.
#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    Subscribe,
    Submit {
        text: String,
        joins_turn: bool,
    },
    Replace {
        stand_in: String,
        text: String,
    },
    Command {
        name: String,
        args: String,
    },
    CanSteer,
    Interrupt,
    Usage,
    Commands,
    SetModel(Option<String>),
    SubagentAsks(claude::permission_request::Input),
    HasJudged {
        line: String,
    },
    /// From the gate's hook: the call's real input, if the mod has shown the hooks another.
    CallInput {
        tool_use_id: String,
    },
    GateAnswer {
        tool_use_id: String,
        run: GateRun,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    Yes,
    No,
    Judged(Judged),
    Usage(Usage),
    Commands(Vec<String>),
    CallInput(serde_json::Value),
    HookOutput(serde_json::Value),
    Refused(String),
}

/// A routed call got the stricter of Claude Code's verdicts on its line and on its bare command.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Judged {
    /// An ask rule put it to the person.
    pub is_asked: bool,
}

/// One run of the gate's hook, with all that it takes to run it again on another command.
#[derive(Debug, Serialize, Deserialize)]
pub struct GateRun {
    pub stdin: serde_json::Value,
    pub environment: Vec<(String, String)>,
    pub stdout: Option<String>,
}

/// A subscriber hears of every turn, subagents' too.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Event {
    /// The session has taken this connection's prompt, and may have queued it.
    Accepted,
    /// This turn answers this connection's prompt. It follows that turn's `TurnStarted`.
    Answering {
        turn_id: String,
    },
    /// This connection's prompt or command was turned down, such as by a hook.
    Refused {
        reason: String,
    },
    /// A command that asks the model starts a turn too.
    CommandDone {
        output: Option<String>,
    },
    TurnStarted(Turn),
    StepStarted(Step),
    Chunk {
        step: Step,
        chunk: Chunk,
    },
    TurnEnded(TurnEnd),
}
