//! A command's shell, on a new terminal of its own.

use super::console::Console;
use anyhow::{Context, Result, bail, ensure};
use base::log::OrLog;
use handoff::protocol::{Finished, Job};
use plain::Size;
use pty_process::blocking::{Command, Pts, Pty};
use rustix::event::{PollFd, PollFlags};
use rustix::io::FdFlags;
use rustix::process::{Pid, Signal};
use rustix::termios::{self, InputModes, OptionalActions, SpecialCodeIndex};
use std::ffi::{OsStr, OsString};
use std::io::{self, PipeReader, Read, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ExitStatus, Stdio};
use windows::Prompt;
use windows::tty::{Modes, Tty};

/// These describe the terminal that the person is at, so they are the watcher's, not the call's.
const OF_THE_TERMINAL: &str = "TERM COLORTERM TERM_PROGRAM TERM_PROGRAM_VERSION TMUX TMUX_PANE";
/// Scripts use the low ones.
const REPORT_DESCRIPTOR: i32 = 187;

pub struct Terminal {
    master: Pty,
    /// Held open, so that the master never reads as closed.
    device: Pts,
    path: PathBuf,
    tty: Tty,
    size: Size,
    shell: Child,
    reports: Option<PipeReader>,
    reported: Vec<u8>,
    /// Keys that the terminal has had no room for yet.
    unsent: Vec<u8>,
}

impl Terminal {
    pub fn start(job: &Job, console: &Console) -> Result<Terminal> {
        let directory = Path::new(&job.directory);
        ensure!(directory.is_dir(), "{} is gone; cd to a folder that exists", directory.display());
        let (master, device) = pty_process::blocking::open().context("cannot open a terminal")?;
        let size = console.size();
        master.resize(pty_process::Size::new(size.rows, size.columns))?;
        let mut modes = termios::tcgetattr(&device)?;
        modes.input_modes |= InputModes::IUTF8;
        if let Some(persons) = console.modes() {
            let erase = SpecialCodeIndex::VERASE;
            modes.special_codes[erase] = persons.special_codes[erase];
        }
        termios::tcsetattr(&device, OptionalActions::Now, &modes)?;
        let name = termios::ttyname(&device, Vec::new())?;
        let path = PathBuf::from(OsStr::from_bytes(name.as_bytes()));
        let tty = Tty::open(&path)?;

        // The shell reports through a pipe, because an export may be a credential.
        let (reports, to_watcher) = io::pipe()?;
        let to_watcher = rustix::io::fcntl_dupfd_cloexec(to_watcher, REPORT_DESCRIPTOR)?;
        rustix::io::fcntl_setfd(&to_watcher, FdFlags::empty())?;
        rustix::io::ioctl_fionbio(&reports, true)?;
        rustix::io::ioctl_fionbio(&master, true)?;
        let shell = in_environment(&job.shell.program, job)
            .args(job.shell_arguments(to_watcher.as_raw_fd())?)
            .env("GPG_TTY", &path)
            .current_dir(directory);
        let shell = match shell.spawn(duplicate(&device)?) {
            Err(pty_process::Error::Io(error))
                if error.kind() == io::ErrorKind::ArgumentListTooLong =>
            {
                bail!("its variables are too long to start a shell with; unset the largest")
            }
            spawned => spawned.with_context(|| format!("cannot start {:?}", job.shell.program))?,
        };
        let (reports, reported, unsent) = (Some(reports), Vec::new(), Vec::new());
        Ok(Terminal { master, device, path, tty, size, shell, reports, reported, unsent })
    }

    pub fn poll_fds(&self, wants_output: bool) -> impl Iterator<Item = PollFd<'_>> {
        let mut wanted = PollFlags::empty();
        wanted.set(PollFlags::IN, wants_output);
        wanted.set(PollFlags::OUT, !self.unsent.is_empty());
        let reports = self.reports.iter().map(|pipe| PollFd::new(pipe, PollFlags::IN));
        reports.chain([PollFd::new(&self.master, wanted)])
    }

    pub fn modes(&self) -> Modes {
        self.tty.modes()
    }

    pub fn type_keys(&mut self, keys: &[u8]) {
        self.unsent.extend(keys);
        if !self.unsent.is_empty() {
            self.unsent.drain(..self.master.write(&self.unsent).unwrap_or(0));
        }
    }

    /// Does what can be done without waiting, and gives the shell's status once it has ended.
    pub fn keep_up(&mut self, size: Size) -> Option<ExitStatus> {
        if std::mem::replace(&mut self.size, size) != size {
            self.master
                .resize(pty_process::Size::new(size.rows, size.columns))
                .or_log("resize a terminal");
        }
        self.type_keys(&[]);
        let status = self.shell.try_wait().or_log("wait for a shell").flatten();
        self.reports.take_if(|pipe| pipe.read_to_end(&mut self.reported).is_ok());
        status
    }

    /// As much of what the command has printed as fits, without waiting.
    pub fn read<'a>(&mut self, buffer: &'a mut [u8]) -> &'a [u8] {
        let mut length = 0;
        while let Ok(count @ 1..) = self.master.read(&mut buffer[length..]) {
            length += count;
        }
        &buffer[..length]
    }

    /// To the shell's jobs, and to whichever job has the terminal.
    pub fn signal(&self, signal: Signal) {
        let own = Pid::from_child(&self.shell);
        let front = termios::tcgetpgrp(&self.master).ok().filter(|front| *front != own);
        for group in front.into_iter().chain([own]) {
            let _ = rustix::process::kill_process_group(group, signal);
        }
    }

    /// Whether Ctrl-C, typed now, would be a signal.
    pub fn has_interrupt_key(&self) -> bool {
        termios::tcgetattr(&self.device)
            .is_ok_and(|modes| modes.local_modes.contains(termios::LocalModes::ISIG))
    }

    pub fn prompt(&self, full_screen: bool, tail: &str) -> Option<Prompt> {
        let activity = windows::activity::of_job(self.shell.id() as i32, &self.path);
        windows::waiting::assess(activity, self.modes(), full_screen, tail)
    }

    /// Makes sudo forget a password typed here, whether it remembers by terminal or by user.
    pub fn forget_password(&self, job: &Job) {
        let sudo = || in_environment("sudo".as_ref(), job).arg("-k").stdin(Stdio::null());
        let on_this_terminal = duplicate(&self.device).ok().and_then(|it| sudo().spawn(it).ok());
        // macOS revokes a terminal when its shell ends.
        let on_another = || {
            let (master, device) = pty_process::blocking::open().ok()?;
            Some((sudo().spawn(device).ok()?, Some(master)))
        };
        let spawned = on_this_terminal.map(|sudo| (sudo, None)).or_else(on_another);
        if let Some((sudo, _master)) = spawned {
            handoff::sudo::wait_for_reset(sudo);
        }
    }

    pub fn result(&self, status: ExitStatus, command: &str) -> Finished {
        Finished {
            code: runner::exit_code(status),
            signal: status.signal(),
            effects: runner::Effects::parse(&self.reported, command),
        }
    }

    /// A shell that became another user's program cannot be killed; closing the terminal hangs it up.
    pub fn hang_up(mut self) {
        drop(self.master);
        std::thread::spawn(move || self.shell.wait());
    }
}

fn in_environment(program: &OsStr, job: &Job) -> Command {
    let of_the_terminal = |name: &OsString| OF_THE_TERMINAL.split(' ').any(|own| name == own);
    let calls = job.environment.iter().filter(|(name, _)| !of_the_terminal(name)).cloned();
    let watchers = std::env::vars_os().filter(|(name, _)| of_the_terminal(name));
    Command::new(program)
        .env_clear()
        .envs(calls.chain(watchers))
        .env_remove("COLUMNS")
        .env_remove("LINES")
}

#[allow(unsafe_code)]
fn duplicate(device: &Pts) -> io::Result<Pts> {
    // SAFETY: the descriptor is open, ours alone, and the child's side of a terminal.
    Ok(unsafe { Pts::from_fd(device.as_fd().try_clone_to_owned()?) })
}
