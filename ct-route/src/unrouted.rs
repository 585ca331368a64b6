//! The `ct-use` program. ct-route takes a routed call before any shell sees it, so this runs only
//! when routing has failed, and its job is to keep the rest of the call from running.

use crate::UseArgs;
use base::Exit;
use base::process;
use clap::Parser;
use config::availability;
use rustix::process::{Pid, Signal};
use std::io::Write;
use std::process::ExitCode;
use syntax::routed::PROGRAM;

/// The `main` of ct-use.
pub fn unrouted_use() -> ExitCode {
    if std::env::args_os().skip(1).eq(["--session-start"]) {
        return brief_agent();
    }
    if let Some(help) = UseArgs::try_parse().err().filter(|error| !error.use_stderr()) {
        help.exit();
    }
    let obstacle = std::env::current_dir().ok().and_then(|dir| availability::obstacle(&dir));
    base::note(match obstacle {
        Some(obstacle) => {
            format!("the command was not run: {}; {}", obstacle.cause(), obstacle.advice())
        }
        None => format!(
            "the command was not run: `{PROGRAM} NAME && CMD` works only as the start of a Bash call, with ct-route \
             as Claude Code's shell prefix; use `ct-run NAME -- CMD`, or have the person run `claude-term doctor`"
        ),
    });
    stop_calling_shell();
    Exit::Refused.into()
}

/// The SessionStart hook: what it prints, the agent reads.
fn brief_agent() -> ExitCode {
    if let Some(obstacle) =
        std::env::current_dir().ok().and_then(|dir| availability::obstacle(&dir))
    {
        let (cause, advice) = (obstacle.cause(), obstacle.advice());
        let _ = writeln!(
            std::io::stdout(),
            "Shared terminals are not in use, as {cause}. Whatever their rule says, {advice}."
        );
    }
    ExitCode::SUCCESS
}

/// Failing would not stop what follows a `;`, `||` or newline. This ends the `sh -c` whose line
/// names us, and its subshells; never an interactive shell or a script file's.
fn stop_calling_shell() {
    let parent = std::os::unix::process::parent_id() as i32;
    let line = process::arguments(parent);
    let is_shell = line.first().is_some_and(|program| base::program::is_shell(program));
    let has_c = line
        .iter()
        .any(|word| word.starts_with('-') && !word.starts_with("--") && word.contains('c'));
    if !is_shell
        || !has_c
        || !line.iter().any(|word| word.contains(" && pwd -P >| ") || crate::mentions_use(word))
    {
        return;
    }
    let ancestors = std::iter::successors(Some(parent), |&pid| Some(process::inspect(pid)?.parent));
    let forks: Vec<_> = ancestors.take_while(|&pid| process::arguments(pid) == line).collect();
    // Outermost first, so that none wakes up to its child's end.
    for pid in forks.into_iter().rev().filter_map(Pid::from_raw) {
        let _ = rustix::process::kill_process(pid, Signal::KILL);
    }
}
