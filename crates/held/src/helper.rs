//! `claude-tmux` is also the keeper and every other helper program inside a session. These are the
//! words that start it as one.

use anyhow::{Context, Result};
use std::path::PathBuf;

/// Names the session's folder, for the helper programs that Claude Code starts.
pub const FOLDER_VARIABLE: &str = "CLAUDE_TERM_HELD";

/// The first argument of `claude-tmux` when it runs as a helper.
pub const HELPER_FLAG: &str = "--held-helper";

/// The word after that flag which makes it the keeper.
pub const KEEPER: &str = "keeper";

/// The `claude-tmux` binary: beside this program, above it as cargo lays out examples and tests,
/// or on PATH.
pub fn find_helper() -> Result<PathBuf> {
    let this = std::env::current_exe().unwrap_or_default();
    let near = this.ancestors().skip(1).take(2).map(|dir| dir.join("claude-tmux"));
    let found = near.chain(["claude-tmux".into()]).find_map(base::program::find);
    let found = found.and_then(|path| std::path::absolute(path).ok());
    found.context("the claude-tmux program, which keeps the session, is not on PATH; install it")
}
