//! A Bash call that asks for no window. Its output, exit code, stdin and signals are those that it
//! would have without us; we stand beside it, to show it and to bring its questions to the person.

mod output;
mod questions;
mod start;
mod stopping;
mod supervise;

pub use supervise::end_by_signal;

use crate::pass;
use anyhow::Result;
use claude::wrapper::Wrapper;
use runner::SessionFolder;
use std::env;
use std::process::ExitCode;

pub fn run(call: &Wrapper) -> Result<ExitCode> {
    let directory = env::current_dir().ok().filter(|dir| !config::switch::is_off_in(dir));
    let session = SessionFolder::current().filter(|_| directory.is_some());
    let exports = session.as_ref().and_then(SessionFolder::exports);
    // After Claude Code's own set-up, which resets PATH.
    let exports = exports.map(|file| runner::loading(&file));
    let setup = call.setup.to_owned() + &exports.unwrap_or_default();

    if let Some(directory) =
        directory.filter(|_| runner::shows_plain_calls() && !call.is_claudes_own())
        && let Ok(started) = start::start(&setup, call)
    {
        let subagent = session.and_then(|session| session.subagent_of(&call.command));
        return supervise::until_ended(started, &call.command, directory, subagent);
    }
    pass::exec(pass::shell_for((setup + call.rest).as_ref(), true))
}
