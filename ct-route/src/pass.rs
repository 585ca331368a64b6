//! Runs a line as Claude Code would have without us, through the user's former prefix if any.

use crate::copy;
use crate::memory::Memory;
use anyhow::Result;
use base::quote::posix;
use claude::wrapper::{self, Wrapper};
use std::env;
use std::ffi::OsStr;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

/// Where the installer keeps the prefix that ct-route replaced.
const FORMER_PREFIX: &str = "CLAUDE_TERM_PREFIX";

/// A hook, a status line, an MCP server, or a call of an unknown shape.
pub fn unchanged(line: &OsStr) -> Result<ExitCode> {
    exec(shell_for(line, wrapper::is_agents_call()))
}

/// A Bash call that asks for no window.
pub fn agents_call(line: &OsStr, call: &Wrapper) -> Result<ExitCode> {
    let is_on = || env::current_dir().is_ok_and(|dir| !config::switch::is_off_in(&dir));
    let exports = Memory::of_session().and_then(|memory| memory.exports_file()).filter(|_| is_on());
    // After the set-up, which resets PATH.
    let line = exports.map_or(line.to_owned(), |file| {
        format!("{}{{ . {} || :; }} && {}", call.setup, posix(&file.to_string_lossy()), call.rest)
            .into()
    });
    let mut shell = shell_for(&line, true);
    if env::var_os("CLAUDE_TERM_ROUTE").is_some_and(|route| route == "all") && is_on() {
        copy::start(&call.command, &mut shell);
    }
    exec(shell)
}

/// A former prefix may log, forbid or confine commands, so routed ones pass through it too.
pub fn within_former_prefix(line: &OsStr) -> Option<Result<ExitCode>> {
    former_prefix()?;
    Some(env::current_exe().map_err(Into::into).and_then(|this| {
        let again =
            format!("exec {} {}", posix(&this.to_string_lossy()), posix(&line.to_string_lossy()));
        exec(shell_for(again.as_ref(), true))
    }))
}

fn former_prefix() -> Option<String> {
    env::var(FORMER_PREFIX).ok().filter(|prefix| !prefix.is_empty())
}

fn shell_for(line: &OsStr, agents: bool) -> Command {
    let shell = env::var_os("SHELL").filter(|_| agents).unwrap_or("/bin/sh".into());
    let former = former_prefix();
    let (program, arguments) = former.as_deref().map(wrapper::split_prefix).unwrap_or_default();
    let mut command = Command::new(if former.is_some() && arguments.is_empty() {
        program.as_ref()
    } else {
        &*shell
    });
    match former {
        None => command.arg("-c"),
        Some(_) if arguments.is_empty() => &mut command,
        Some(_) => {
            command.args(["-c", &format!("exec {} {arguments} \"$1\"", posix(program)), "sh"])
        }
    };
    // The former prefix may lead back here, and must not be called twice.
    command.arg(line).env_remove(FORMER_PREFIX);
    command
}

fn exec(mut command: Command) -> Result<ExitCode> {
    let error = command.exec();
    base::note(format_args!(
        "cannot start {}: {error}; run `claude-term doctor`",
        command.get_program().display()
    ));
    // As a shell says it. From a hook, 2 would block the call.
    Ok(127.into())
}
