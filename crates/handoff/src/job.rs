//! A command as it travels to the watcher, and the shell that will run it there.

use crate::protocol::{Job, Shell};
use anyhow::{Result, ensure};
use std::ffi::OsString;
use std::os::fd::RawFd;
use std::path::Path;
use std::time::{Duration, SystemTime};
use windows::Project;

/// Linux's limit on one argument, with a little to spare.
const LONGEST_ARGUMENT: usize = (128 << 10) - 16;

/// A command to hand off.
pub struct Handoff<'a> {
    pub command: &'a str,
    /// bash or zsh.
    pub shell: &'a Path,
    /// As in [`runner::Script`]: empty, or shell text that ends in `&& `.
    pub setup: &'a str,
    pub directory: &'a Path,
    pub environment: Vec<(OsString, OsString)>,
    /// The caller's session has a person. If not, it waits only for an attended watcher.
    pub attended: bool,
    pub timeout: Option<Duration>,
}

impl Job {
    pub(crate) fn new(handoff: Handoff) -> Result<Job> {
        let Handoff { command, shell, setup, directory, mut environment, attended, .. } = handoff;
        // Login tools that see these take the caller for an agent, and will not prompt.
        environment.retain(|(name, value)| !claude::environment::is_claudes_own(name, value));
        let umask = rustix::process::umask(rustix::fs::Mode::RWXG | rustix::fs::Mode::RWXO);
        rustix::process::umask(umask);
        let job = Job {
            command: command.to_owned(),
            shell: Shell {
                program: shell.into(),
                preamble: if setup.is_empty() { String::new() } else { format!("{setup}:") },
            },
            directory: directory.into(),
            environment,
            umask: umask.bits() as _,
            project: Project::of(directory).root.to_string_lossy().into_owned(),
            session_id: claude::environment::session_id(),
            attended,
            agent: claude::environment::claude_process().map(|claude| claude.pid as i32),
            asked: SystemTime::now(),
        };
        ensure!(
            job.shell_arguments(999)?.iter().all(|argument| argument.len() <= LONGEST_ARGUMENT),
            "the command is too long: a shell takes 128 KiB, with its quoting; keep its data in a file"
        );
        Ok(job)
    }

    /// The shell must inherit `report`, where it writes what [`runner::Effects::parse`] reads.
    pub fn shell_arguments(&self, report: RawFd) -> Result<Vec<String>> {
        let Shell { program, preamble } = &self.shell;
        let command = windows::shell::Command::new(self.command.clone())?;
        let script = runner::Script {
            shell: program.as_ref(),
            setup: &if preamble.is_empty() { String::new() } else { format!("{preamble} && ") },
            command: &self.command,
            lent: &windows::shell::lending::lent_to(&command),
            umask: self.umask,
            report: &Path::new("/dev/fd").join(report.to_string()),
        };
        Ok(script.arguments())
    }
}
