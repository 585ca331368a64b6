//! Keeps an agent from answering its own requests. A guard against accidents, not a boundary:
//! a process of the same user can always shed its ancestry.

use anyhow::{Result, ensure};
use base::process::Process;
use claude::sessions::Sessions;

/// `things` names what is being guarded.
pub fn require_person(sessions: &Sessions, things: &str) -> Result<()> {
    let in_window = std::env::var_os("CLAUDE_TERM").is_some_and(|value| value == "1");
    let is_agent = |process: Process| {
        sessions.of_pid(process.pid).is_some()
            || process.started_with_any(&["CLAUDECODE=1", "CLAUDE_TERM=1"])
    };
    ensure!(
        !in_window
            && !claude::environment::called_by_agent()
            && !Process::current().ancestors().any(is_agent),
        "{things} are the person's, and this call comes from Claude Code or an agent window; \
         run it from a terminal of your own"
    );
    Ok(())
}
