//! Which commands may be handed off. The caller asks before it disturbs anyone, and the watcher
//! asks again when the command's turn comes.

use anyhow::{Result, anyhow};
use gate::{Cause, Gate, Verdict};

/// The calls that need the person, the one to name first.
pub fn admit(command: &str) -> Result<Vec<Cause>> {
    match Gate::load()?.judge(command) {
        Verdict::Handoff(mut causes) => {
            causes.sort_by_key(Cause::may_need_nobody);
            Ok(causes)
        }
        denied @ Verdict::Denied { .. } => {
            Err(anyhow!("{denied}; ask the person to run it in a terminal of their own"))
        }
        Verdict::Unreadable(why) => Err(anyhow!("{why}; correct it, or make it simpler")),
        Verdict::Pass | Verdict::Window(_) | Verdict::Undo(_) => Err(anyhow!(
            "the gate does not hand this command off, as no call in it needs a person; run it in \
             an ordinary window, or have the person add an allow pattern to claude-term/config.toml"
        )),
    }
}

/// A command that is running already needs no rule to ask the person, but a deny pattern stops it.
pub fn admit_question(command: &str) -> Result<()> {
    match Gate::load()?.judge(command) {
        denied @ Verdict::Denied { .. } => Err(anyhow!("{denied}")),
        _ => Ok(()),
    }
}
