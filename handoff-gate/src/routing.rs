//! Whether a call that starts with `ct-use` would reach its window.

use claude::pre_tool_use::{BashCall, shell_prefix};

/// Why it would not, and what the user can do about that.
pub fn obstacle(_call: &BashCall) -> Option<&'static str> {
    let routed = shell_prefix().is_some_and(|program| program.ends_with("ct-route"));
    (!routed).then_some("ct-route is not this session's shell prefix (see `claude-term doctor`)")
}
