//! Gives a line to the shell that Claude Code would have used, through the user's former prefix if any.

use anyhow::Result;
use base::quote::posix;
use claude::wrapper;
use std::env;
use std::ffi::OsStr;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

/// Where the installer keeps the prefix that ct-route replaced.
const FORMER_PREFIX: &str = "CLAUDE_TERM_PREFIX";

/// A hook, a status line, an MCP server, or a call of an unknown shape.
pub fn unchanged(line: &OsStr) -> Result<ExitCode> {
    exec(shell_for(line, wrapper::is_agents_call()))
}

/// A former prefix may log, forbid or confine commands, so routed ones pass through it too.
pub fn within_former_prefix(line: &OsStr) -> Option<Result<ExitCode>> {
    former_prefix()?;
    Some(crate::this_program().map_err(Into::into).and_then(|this| {
        let again =
            format!("exec {} {}", posix(&this.to_string_lossy()), posix(&line.to_string_lossy()));
        exec(shell_for(again.as_ref(), true))
    }))
}

pub fn former_prefix() -> Option<String> {
    env::var(FORMER_PREFIX).ok().filter(|prefix| !prefix.is_empty())
}

/// The bash or zsh that Claude Code runs the agent's calls with.
pub fn agents_shell() -> PathBuf {
    env::var_os("SHELL").unwrap_or("/bin/sh".into()).into()
}

pub fn shell_for(line: &OsStr, is_agents: bool) -> Command {
    let shell = if is_agents { agents_shell() } else { "/bin/sh".into() };
    let former = former_prefix();
    let (program, arguments) = former.as_deref().map(wrapper::split_prefix).unwrap_or_default();
    let is_program_alone = former.is_some() && arguments.is_empty();
    let mut command = Command::new(if is_program_alone { program.as_ref() } else { &*shell });
    match former {
        None => command.arg("-c"),
        Some(_) if is_program_alone => &mut command,
        Some(_) => {
            command.args(["-c", &format!("exec {} {arguments} \"$1\"", posix(program)), "sh"])
        }
    };
    // The former prefix may lead back here, and must not be called twice.
    command.arg(line).env_remove(FORMER_PREFIX);
    command
}

pub fn exec(mut command: Command) -> Result<ExitCode> {
    let error = command.exec();
    base::note(format_args!(
        "cannot start {}: {error}; run `claude-term doctor`",
        command.get_program().display()
    ));
    // As a shell says it. From a hook, 2 would block the call.
    Ok(127.into())
}
