//! The rows of a transcript, narrowed to what they mean. Each row is read on its own.

mod markup;
mod narrow;
mod text;
mod wire;

pub use markup::command_text;
pub use narrow::parse;
pub use text::{Text, repaired};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use std::borrow::Cow;

pub type Str<'a> = Cow<'a, str>;

#[derive(Debug)]
pub struct Row<'a> {
    pub session_id: Option<Str<'a>>,
    pub uuid: Option<Str<'a>>,
    pub timestamp: Option<Str<'a>>,
    /// `sidechain` for a subagent of a version that gave them no ids.
    pub agent_id: Option<Str<'a>>,
    pub cwd: Option<Str<'a>>,
    /// A copy of another session's row, made by `/branch`.
    pub copied: bool,
    pub body: Body<'a>,
}

#[derive(Debug)]
pub enum Body<'a> {
    Prompt {
        text: Text<'a>,
        origin: Option<Str<'a>>,
        mid_turn: bool,
    },
    Queued(Text<'a>),
    /// A slash or `!` command, or its output.
    Command(Text<'a>),
    Reply(Reply<'a>),
    Results {
        results: Vec<ToolResult<'a>>,
        denied: bool,
        ruling: Option<Ruling>,
    },
    /// A call was approved and runs. Only some tools write this.
    CallStarted {
        tool_use_id: Str<'a>,
    },
    HookRuled {
        tool_use_id: Str<'a>,
        behavior: Behavior,
    },
    TurnDone {
        duration_ms: Option<u64>,
        pending_agents: u64,
    },
    Interrupted,
    Compacted {
        trigger: Option<Str<'a>>,
    },
    Summary(Text<'a>),
    Notice {
        text: Text<'a>,
        level: Option<Str<'a>>,
    },
    Mode(Str<'a>),
    Title(Str<'a>),
    Moved(Str<'a>),
    /// Of a known type, with nothing to tell.
    Silent,
}

/// Some blocks of a message; others may follow in later rows.
#[derive(Debug)]
pub struct Reply<'a> {
    pub id: Option<Str<'a>>,
    pub model: Option<Str<'a>>,
    pub tokens: Option<Tokens>,
    /// The model has finished the message.
    pub stopped: bool,
    pub blocks: Vec<Block<'a>>,
}

#[derive(Debug)]
pub enum Block<'a> {
    Text(Text<'a>),
    Thinking(Text<'a>),
    ToolUse {
        id: Str<'a>,
        name: Str<'a>,
        input: Option<&'a RawValue>,
    },
    /// The API's failure, which Claude Code writes as a reply.
    Error {
        text: Text<'a>,
        status: Option<u64>,
    },
}

#[derive(Debug)]
pub struct ToolResult<'a> {
    pub tool_use_id: Str<'a>,
    pub text: Text<'a>,
    pub is_error: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tokens {
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cache_creation_input_tokens: u64,
    pub cache_read_input_tokens: u64,
}

impl Tokens {
    /// Each row of a message repeats its counts, or raises them.
    pub fn raise_to(&mut self, other: Tokens) {
        let raise = |ours: &mut u64, theirs: u64| *ours = theirs.max(*ours);
        raise(&mut self.input_tokens, other.input_tokens);
        raise(&mut self.output_tokens, other.output_tokens);
        raise(&mut self.cache_creation_input_tokens, other.cache_creation_input_tokens);
        raise(&mut self.cache_read_input_tokens, other.cache_read_input_tokens);
    }
}

/// How a permission request was answered. A call that rules settled without asking has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ruling {
    pub behavior: Behavior,
    pub by: Ruler,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Behavior {
    Allow,
    Deny,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ruler {
    Hook,
    Terminal,
}

/// A message's time, in a form that sorts as text. Other rows have none here: Claude Code writes
/// them at once, and so ahead of earlier messages.
pub fn timestamp(line: &[u8]) -> Option<String> {
    #[derive(Deserialize)]
    struct Dated {
        r#type: String,
        timestamp: Option<String>,
    }
    let row: Dated = serde_json::from_slice(line).ok()?;
    row.timestamp.filter(|_| matches!(&*row.r#type, "user" | "assistant" | "system" | "attachment"))
}
