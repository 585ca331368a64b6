//! The JSON lines between the mod, crates/bridge/mod/register.js, and its bridge.

use super::{Check, Chunk, HookResults, ShellCall, Step, SubagentCall, Turn, TurnEnd, Verdict};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub struct FromMod {
    /// Set on a question, which must be answered: a hook waits for it. `null` changes nothing.
    pub id: Option<u64>,
    /// `None` for what this release cannot read.
    pub heard: Option<Heard>,
}

#[derive(Debug, Deserialize)]
#[serde(tag = "event", content = "data", rename_all = "snake_case")]
pub enum Heard {
    /// A question, so that the session waits until the bridge listens. The answer is whether to
    /// look out for stand-ins.
    Start,
    /// The session has no shell prefix. The answer is the one to give it.
    NoPrefix,
    /// A line that takes a prompt's place. The answer is the prompt, and an id for its [`Done`].
    StandIn(String),
    TurnStart(Turn),
    /// The answer is the model to ask instead. `chosen` is the one that the session has.
    Step {
        step: Step,
        #[serde(default)]
        chosen: String,
    },
    Chunk {
        #[serde(rename = "turnId")]
        turn_id: String,
        chunk: Chunk,
    },
    TurnEnd {
        end: TurnEnd,
        usage: Value,
    },
    Usage(Value),
    /// `/clear`, `/resume` or the exit.
    ConversationEnd,
    /// The answer is the call to show the PreToolUse hooks. Most plain calls are not asked about.
    BeforeHooks(ShellCall),
    /// The answer is the [`HookResults`] that hold. It is not asked if none needs changing.
    AfterHooks {
        call: ShellCall,
        hooks: HookResults,
    },
    /// The answer is the input to get a second verdict on.
    BareInput(Check),
    /// The answer is the verdict that holds.
    Verdicts {
        check: Check,
        line: Verdict,
        bare: Verdict,
    },
    SubagentCall(SubagentCall),
    /// A subagent's call has started, or has been refused.
    CallDecided(String),
    Done(Done),
}

/// What came of an [`Order`].
#[derive(Debug, Deserialize)]
pub struct Done {
    pub id: u64,
    #[serde(default)]
    value: Value,
    error: Option<String>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum ToMod<'a> {
    Answer { id: u64, answer: Value },
    Order { id: u64, order: Order<'a> },
}

#[derive(Serialize)]
#[serde(tag = "do", rename_all = "snake_case")]
pub enum Order<'a> {
    /// Without `wait`, it joins a running turn.
    Submit {
        text: &'a str,
        wait: bool,
    },
    Command {
        name: &'a str,
        args: &'a str,
    },
    Commands,
    Abort {
        turn_id: &'a str,
    },
    Usage,
    /// Whether to tell each [`Chunk`], from the next step on.
    Stream {
        on: bool,
    },
    /// The session's model. From then on each step is a question.
    Model,
    /// The gate has an answer for this call, so [`Heard::AfterHooks`] must be asked. It fails if
    /// the call's hooks do not run under the mod.
    Gated {
        tool_use_id: &'a str,
    },
    /// Withdraws a subagent's call that has not started, and makes it again.
    Retry {
        tool_use_id: &'a str,
    },
    /// The line under the input box.
    Pin {
        text: Option<&'a str>,
    },
    /// A line in the conversation that the model does not read.
    Log {
        text: &'a str,
    },
}

impl FromMod {
    pub fn parse(line: &[u8]) -> FromMod {
        let message: Value =
            serde_json::from_str(&crate::transcript::repaired(line)).unwrap_or_default();
        FromMod { id: message["id"].as_u64(), heard: serde_json::from_value(message).ok() }
    }
}

impl Done {
    /// Why it failed, or why a hook dropped the prompt.
    pub fn refusal(&self) -> Option<&str> {
        self.error.as_deref().or(self.value["drop"].as_str())
    }

    /// A prompt as it entered the session, or a command's output.
    pub fn text(&self) -> Option<&str> {
        self.value["text"].as_str()
    }

    pub fn model(&self) -> Option<&str> {
        self.value.as_str()
    }

    pub fn usage(&self) -> super::Usage {
        super::Usage::read(&self.value)
    }

    pub fn command_names(&self) -> Vec<String> {
        let commands = self.value.as_array().into_iter().flatten();
        commands.filter_map(|command| Some(command["name"].as_str()?.to_owned())).collect()
    }
}

pub fn is_unknown_command(refusal: &str) -> bool {
    refusal.contains("no command named")
}
