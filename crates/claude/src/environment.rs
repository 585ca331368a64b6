//! The variables that Claude Code reads and sets.

use anyhow::{Context, Result};
use std::env;
use std::ffi::OsStr;
use std::path::PathBuf;

/// `$CLAUDE_CONFIG_DIR`, else `~/.claude`.
pub fn config_dir() -> Result<PathBuf> {
    let chosen = env::var_os("CLAUDE_CONFIG_DIR").filter(|dir| !dir.is_empty());
    let dir = chosen.map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".claude")));
    Ok(std::path::absolute(dir.context("no home folder is known; set HOME or CLAUDE_CONFIG_DIR")?)?)
}

/// Whether Claude Code started this process, directly or through its shell.
pub fn called_by_agent() -> bool {
    env::var_os("CLAUDECODE").is_some_and(|value| !value.is_empty())
}

/// Whether a variable is Claude Code's own: its credentials, or what it adds to a Bash call.
pub fn is_claudes_own(name: &OsStr, value: &OsStr) -> bool {
    match name.to_str().unwrap_or_default() {
        "CLAUDE_CONFIG_DIR" => false,
        "CLAUDECODE" | "AI_AGENT" | "NoDefaultCurrentDirectoryInExePath" => true,
        "CLAUDE_PID" | "CLAUDE_EFFORT" | "CLAUDE_PROJECT_DIR" | "CLAUDE_ENV_FILE" => true,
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
