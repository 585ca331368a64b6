//! Runs a command that turned out to need no person, in the caller's own place.

use anyhow::{Context, Result};
use base::signals::{SIGCHLD, SIGHUP, SIGINT, SIGTERM, Signals};
use base::{Exit, OrExit};
use runner::exit_code;
use rustix::event::{PollFd, PollFlags};
use rustix::process::{Pid, Signal, kill_process_group};
use std::io::{self, IsTerminal};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::time::Instant;

pub fn run(shell: &Path, command: &str, deadline: Option<Instant>) -> Result<ExitCode> {
    let cannot_start = || format!("cannot start {}", shell.display());
    let mut child = Command::new(shell);
    child.args(["-c", "--", command]);
    if deadline.is_none() {
        return Err(child.exec()).with_context(cannot_start);
    }
    // A group of its own can be stopped as a whole, but may not read the terminal.
    if io::stdin().is_terminal() {
        child.stdin(Stdio::null());
    }
    let ending = Signals::catch(&[SIGINT, SIGTERM, SIGHUP])?;
    let exits = Signals::catch(&[SIGCHLD])?;
    let mut child = child.process_group(0).spawn().with_context(cannot_start)?;
    let (exit, cause) = loop {
        exits.take();
        if let Some(status) = child.try_wait().or_exit(Exit::Lost)? {
            return Ok(exit_code(status).into());
        } else if ending.take() {
            break (Exit::Interrupted, "the call was interrupted");
        } else if deadline.is_some_and(|deadline| deadline <= Instant::now()) {
            break (Exit::OutOfTime, "out of time");
        }
        let mut fds = [&ending, &exits].map(|signals| PollFd::new(signals, PollFlags::IN));
        base::time::poll_until(&mut fds, deadline).or_exit(Exit::Lost)?;
    };
    // sudo passes SIGTERM on to its command, which it could not do with SIGKILL.
    let _ = kill_process_group(Pid::from_child(&child), Signal::TERM);
    Err(exit.because(format!(
        "the command was told to stop: {cause}; what it runs as another user may go on, so check \
         before running it again"
    )))
}
