//! Driving the interactive Claude Code from a program: its flags, what its input box keeps, what
//! its screen says, and the answers of the hooks that steer it.

pub mod flags;
pub mod hooks;
pub mod keys;
pub mod mcp;
pub mod prompt;
pub mod screen;
pub mod setup;
pub mod trust;

/// Variables that would make a new Claude Code take itself for part of the one that called us, or
/// keep it from writing a transcript.
pub const INHERITED: [&str; 8] = [
    "CLAUDE_PID",
    "CLAUDE_CODE_CHILD_SESSION",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_MESSAGING_SOCKET",
    "CLAUDE_CODE_MESSAGING_TOKEN",
    "CLAUDE_CODE_SESSION_ATTENDED",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_CODE_SKIP_PROMPT_HISTORY",
];

/// Defaults under which it makes the requests that `claude -p` makes, and no others.
pub const LIKE_PRINT: [(&str, &str); 4] = [
    ("CLAUDE_CODE_DISABLE_TERMINAL_TITLE", "1"),
    ("CLAUDE_CODE_FORK_SUBAGENT", "0"),
    ("CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION", "false"),
    ("CLAUDE_CODE_ENABLE_AWAY_SUMMARY", "0"),
];

/// The tools that only ask a person, which `claude -p` does not offer.
pub const ASKING_TOOLS: &str = "AskUserQuestion,EnterPlanMode,ExitPlanMode";
