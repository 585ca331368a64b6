//! Whether a call that starts with `ct-use` would reach its window.

use claude::pre_tool_use::{BashCall, shell_prefix};
use config::availability::{self, Obstacle};

/// Why it would not, and what the user can do about that.
pub fn obstacle(call: &BashCall) -> Option<&'static str> {
    if router().is_none() {
        return Some("ct-route is not this session's shell prefix (see `claude-term doctor`)");
    }
    availability::obstacle(call.cwd.as_deref()?).map(Obstacle::cause)
}

/// With claude-term off, the gate leaves every call alone.
pub fn is_off(call: &BashCall) -> bool {
    let cwd = call.cwd.clone().or_else(|| std::env::current_dir().ok());
    cwd.is_some_and(|cwd| config::switch::is_off_in(&cwd))
}

/// ct-route, if it is this session's shell prefix.
pub fn router() -> Option<std::path::PathBuf> {
    shell_prefix().filter(|program| program.ends_with("ct-route"))
}
