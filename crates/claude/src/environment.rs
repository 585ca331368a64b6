//! The variables that Claude Code reads and sets.

use anyhow::{Context, Result};
use base::process::Process;
use std::env;
use std::ffi::OsStr;
use std::path::PathBuf;

/// `$CLAUDE_CONFIG_DIR`, else `~/.claude`.
pub fn config_dir() -> Result<PathBuf> {
    let chosen = env::var_os("CLAUDE_CONFIG_DIR").filter(|dir| !dir.is_empty());
    let dir = chosen.map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".claude")));
    Ok(std::path::absolute(dir.context("no home folder is known; set HOME or CLAUDE_CONFIG_DIR")?)?)
}

/// Set for a command that the agent runs in a window, where Claude Code's own variables are not.
pub const AGENTS_COMMAND: &str = "CLAUDE_TERM_AGENT";

/// Set for an interactive Claude Code that a script drives, with nobody there.
pub const UNATTENDED: &str = "CLAUDE_TERM_UNATTENDED";

fn is_set(name: &str) -> bool {
    env::var_os(name).is_some_and(|value| !value.is_empty())
}

/// False under `claude -p`, where no person can be expected.
pub fn is_attended() -> bool {
    !is_set(UNATTENDED)
        && env::var_os("CLAUDE_CODE_SESSION_ATTENDED").is_none_or(|value| value != "0")
}

/// Whether this process runs inside Claude Code's sandbox.
pub fn is_sandboxed() -> bool {
    is_set("SANDBOX_RUNTIME")
}

/// The Claude Code that this process works for.
pub fn claude_process() -> Option<Process> {
    env::var("CLAUDE_PID").ok()?.parse().ok().map(Process::with_pid)
}

/// In a Bash call, the program that Claude Code's shell runs as `rg` where there is no other. It
/// is ripgrep when it is called by that name.
pub fn built_in_ripgrep() -> Option<PathBuf> {
    let program = PathBuf::from(env::var_os("CLAUDE_CODE_EXECPATH")?);
    // The JavaScript build names its runtime here.
    (!program.ends_with("node") && !program.ends_with("bun")).then_some(program)
}

/// It changes on `/clear`, and subagents share it. It is safe as a file name.
pub fn session_id() -> Option<String> {
    let id = env::var("CLAUDE_CODE_SESSION_ID").ok().filter(|id| !id.is_empty())?;
    Some(id.chars().take(100).map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect())
}

/// Whether a variable is Claude Code's own: its credentials, or what it adds to a Bash call.
pub fn is_claudes_own(name: &OsStr, value: &OsStr) -> bool {
    match name.to_str().unwrap_or_default() {
        "CLAUDE_CONFIG_DIR" => false,
        "CLAUDECODE" | "AI_AGENT" | "NoDefaultCurrentDirectoryInExePath" => true,
        "CLAUDE_PID" | "CLAUDE_EFFORT" | "CLAUDE_PROJECT_DIR" | "CLAUDE_ENV_FILE" => true,
        "CLAUDE_TERM_PREFIX" | "CLAUDE_TERM_ROUTE" | AGENTS_COMMAND | UNATTENDED => true,
        "GIT_EDITOR" => value == "true",
        "COREPACK_ENABLE_AUTO_PIN" => value == "0",
        name => ["ANTHROPIC_", "CLAUDE_CODE_", "CLAUDE_PLUGIN_", "CLAUDE_AGENT_SDK_"]
            .iter()
            .any(|prefix| name.starts_with(prefix)),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_users_own_values_are_not_claudes() {
        let own = |name: &str, value: &str| super::is_claudes_own(name.as_ref(), value.as_ref());
        assert!(own("ANTHROPIC_API_KEY", "k") && own("GIT_EDITOR", "true"));
        assert!(!own("GIT_EDITOR", "vim") && !own("CLAUDE_CONFIG_DIR", "/c"));
        assert!(!own("CLAUDE_TERM_SESSION", "work"));
    }
}
