//! A call that is too long to start. With any shell prefix Claude Code quotes a call once more, and
//! its own error would not say what to do.

use crate::routing;
use claude::pre_tool_use::{Answer, BashCall};

/// Linux's limit on one argument.
const LONGEST: usize = 128 << 10;
/// More than Claude Code's set-up usually adds.
const SETUP: usize = 24 << 10;
const ADVICE: &str = "Write the text with the Write tool, or append it in several calls of under \
    5,000 single quotes and 40 KB each.";

pub fn warning(call: &BashCall) -> Option<Answer> {
    let (without_us, length) = claude::wrapper::quoted_lengths(&call.input.command);
    if !cfg!(target_os = "linux") || length + SETUP <= LONGEST || without_us > LONGEST {
        return None;
    }
    routing::router()?;
    Some(match length > LONGEST {
        true => Answer::Deny(format!(
            "Nothing was run: once it is quoted, this call is over the system's limit of 128 KiB. {ADVICE}"
        )),
        false => {
            Answer::Inform(format!("If this call fails with E2BIG, nothing was run. {ADVICE}"))
        }
    })
}
