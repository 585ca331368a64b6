//! A call's shell, while it runs on this process's controlling terminal.
//!
//! A program that moves to a process group of its own, as `timeout` does, is stopped by the system
//! when it uses the terminal. Nothing would ever continue it, so that is done here.

use crate::members::{self, Member};
use rustix::process::{self, Pid, Signal, WaitOptions};
use rustix::termios;
use std::io;
use std::os::fd::BorrowedFd;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};

pub struct Shell(Pid);

impl Shell {
    pub fn start(command: &mut Command) -> io::Result<Shell> {
        let shell = Shell(Pid::from_child(&command.spawn()?));
        // Only now, or the shell would inherit this. It lets us hand the terminal on from the background.
        #[allow(unsafe_code)]
        for signal in [libc::SIGTTOU, libc::SIGTTIN] {
            // SAFETY: ignoring a signal runs no code of ours.
            unsafe { libc::signal(signal, libc::SIG_IGN) };
        }
        Ok(shell)
    }

    pub fn pid(&self) -> Pid {
        self.0
    }

    /// Its status once it has ended. Call it at each SIGCHLD.
    pub fn status(&self, terminal: Option<BorrowedFd>) -> io::Result<Option<ExitStatus>> {
        let options = WaitOptions::NOHANG | WaitOptions::UNTRACED;
        let Some((_, status)) = process::waitpid(Some(self.0), options)? else { return Ok(None) };
        match (status.stopping_signal(), terminal) {
            (None, _) => return Ok(Some(ExitStatus::from_raw(status.as_raw()))),
            (Some(libc::SIGTTIN | libc::SIGTTOU), Some(terminal)) => {
                bring_to_front(process::getpgid(Some(self.0))?, terminal)
            }
            _ => {}
        }
        Ok(None)
    }

    /// The process groups of all that it has started and that still descends from it, its own too.
    pub fn groups(&self, terminal: Option<BorrowedFd>) -> Vec<Pid> {
        let mut groups = Vec::from_iter(self.members(terminal).iter().map(|member| member.group));
        groups.extend(terminal.and_then(|terminal| termios::tcgetpgrp(terminal).ok()));
        groups.push(self.0);
        groups.retain(|group| Some(*group) != members::group_of(0));
        groups
    }

    /// The name of the innermost program that has the terminal open, where the system tells.
    pub fn program_on_terminal(&self) -> Option<String> {
        let asking = self.members(None).into_iter().rfind(|member| member.has_terminal_open())?;
        base::process::inspect(asking.pid?).map(|facts| facts.name)
    }

    /// Gives the terminal to a program that was stopped for using it. Only its parent is told of
    /// that, so call this now and then.
    pub fn continue_stopped(&self, terminal: BorrowedFd) {
        let front = termios::tcgetpgrp(terminal).ok();
        // One that has no terminal open was stopped on purpose.
        let wants_it =
            |it: &Member| it.is_stopped && Some(it.group) != front && it.has_terminal_open();
        if let Some(member) = self.members(Some(terminal)).into_iter().find(wants_it) {
            bring_to_front(member.group, terminal);
        }
    }

    fn members(&self, terminal: Option<BorrowedFd>) -> Vec<Member> {
        match base::process::has_proc() {
            true => members::below(self.0),
            false => terminal.and_then(members::on_terminal).unwrap_or_default(),
        }
    }
}

fn bring_to_front(group: Pid, terminal: BorrowedFd) {
    // The group may have ended meanwhile.
    let _ = termios::tcsetpgrp(terminal, group);
    let _ = process::kill_process_group(group, Signal::CONT);
}
