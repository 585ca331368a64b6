//! Starts a plain call's shell, with a spare terminal that only `/dev/tty` leads to.

use super::output::Output;
use crate::pass;
use claude::wrapper::Wrapper;
use runner::{Shell, SpareTerminal};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

/// Claude Code turns on bash's job control, so each program gets a process group of its own. bash
/// hands the terminal to that group only if it was started with `-m`, and keeps it in descriptor 255.
/// Where that failed, a program that asks would be stopped, and the shell would go on without it.
const JOBS_NEED_THE_TERMINAL: &str = r"{ [ -t 255 ] || \builtin set +m; } && ";

pub struct Started {
    pub shell: Shell,
    pub output: Output,
    pub terminal: Option<SpareTerminal>,
}

/// An error means that nothing has run.
pub fn start(setup: &str, call: &Wrapper) -> io::Result<Started> {
    let (output, [stdout, stderr]) = Output::prepare()?;
    let program = pass::agents_shell();
    let terminal = may_ask(&program, &call.command).then(SpareTerminal::take).and_then(Result::ok);
    let has_jobs = terminal.is_some() && !runner::is_zsh(&program);
    let line =
        format!("{setup}{}{}", if has_jobs { JOBS_NEED_THE_TERMINAL } else { "" }, call.rest);

    let (out, err) = (stdout.as_raw_fd(), stderr.as_raw_fd());
    // zsh can name no higher descriptor.
    let mut command = if pass::former_prefix().is_none() && out.max(err) <= 9 {
        // The shell that started us has read `.bashrc` or `.zshenv` already, so what they print
        // this second time is dropped.
        for descriptor in [&stdout, &stderr] {
            rustix::io::fcntl_setfd(descriptor, rustix::io::FdFlags::empty())?;
        }
        let mut command = Command::new(program);
        command.stdout(Stdio::null()).stderr(Stdio::null());
        if let Some(terminal) = terminal.as_ref().filter(|_| has_jobs) {
            command.arg("-m").stderr(terminal.device().try_clone_to_owned()?);
        }
        command.arg("-c").arg(format!("exec >&{out} 2>&{err} {out}>&- {err}>&-; {line}"));
        command
    } else {
        let mut command = pass::shell_for(line.as_ref(), true);
        command.stdout(stdout).stderr(stderr);
        command
    };
    if let Some(terminal) = &terminal {
        // pinentry is started by gpg's agent, so it finds the terminal only by this name.
        command.env("GPG_TTY", terminal.path());
    }
    let shell = Shell::start(command.process_group(0))?;
    terminal.iter().for_each(|terminal| terminal.give_to(shell.pid()));
    Ok(Started { shell, output, terminal })
}

/// Not where a terminal would grant something, or change a result.
fn may_ask(shell: &std::path::Path, command: &str) -> bool {
    // A background job is stopped when it uses the terminal, and bash's `wait` takes that for its end.
    let waits_for_jobs = !runner::is_zsh(shell)
        && command.contains("wait")
        && runner::Outline::of(command).programs.contains("wait");
    // A program such as ssh-keygen reads the answers that are piped to it only if it finds no terminal.
    !(claude::environment::is_sandboxed() || waits_for_jobs || gate::answers_on_stdin(command))
}
