//! Whether a shell without our hooks is at its prompt, judged from its process and its terminal.

use crate::protocol::State;
use crate::shell::{Dialect, is_interactive_shell};
use crate::tty::{Modes, Tty};
use crate::waiting;
use base::process::{self, Facts};
use std::path::Path;

pub fn is_at_prompt(front: &Facts, modes: Modes, tty: &Path, line: &str) -> bool {
    let arguments = process::arguments(front.group);
    if !is_interactive_shell(&arguments) || waiting::is_question(line) {
        return false;
    }
    let activity = crate::activity::of_job(front.group, tty);
    let listens = activity.listens();
    if modes.raw {
        return listens || (activity.hidden && !line.is_empty());
    }
    // Without a line editor, the prompt differs from the `read` builtin only by its look.
    let has_editor = Dialect::of(&arguments[0]).is_some();
    let has_sign = line.split_whitespace().any(waiting::is_shell_prompt);
    modes.echo
        && (listens || activity.hidden)
        && if has_editor { waiting::is_shell_prompt(line) } else { has_sign }
}

/// The state of a pane that has no recorder.
pub fn state_from_outside(server: &tmux::Server, pane: &tmux::Pane) -> anyhow::Result<State> {
    let modes = Tty::open(&pane.tty)?.modes();
    let text = server.text_before_cursor(&pane.id)?;
    let line = text.rsplit('\n').next().unwrap_or_default();
    let own = process::inspect(pane.pid).filter(|own| own.foreground == own.group);
    if own.is_some_and(|own| is_at_prompt(&own, modes, &pane.tty, line)) {
        return Ok(State::Idle);
    }
    let prompt =
        waiting::assess(crate::activity::of_job(pane.pid, &pane.tty), modes, pane.alternate, &text);
    Ok(prompt.map_or(State::Running, State::Waiting))
}
