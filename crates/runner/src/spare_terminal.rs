//! The controlling terminal of a plain call. The call's stdin and output do not lead to it; only
//! `/dev/tty` does, which is where ssh, git, sudo and pinentry ask.

use rustix::fs::{Mode, OFlags};
use rustix::process::{self, Pid};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, InputModes, LocalModes, OptionalActions, SpecialCodeIndex, Winsize};
use std::ffi::OsStr;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// Dropping it hangs the terminal up: from then on the call has none, as without us.
pub struct SpareTerminal {
    master: OwnedFd,
    device: OwnedFd,
    path: PathBuf,
}

impl SpareTerminal {
    /// Makes a new terminal this process's own. It has no size, so programs go by their defaults.
    pub fn take() -> io::Result<SpareTerminal> {
        // Claude Code has usually made us a session's leader already.
        let _ = process::setsid();
        let master = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
        rustix::io::fcntl_setfd(&master, rustix::io::FdFlags::CLOEXEC)?;
        pty::grantpt(&master)?;
        pty::unlockpt(&master)?;
        let path = PathBuf::from(OsStr::from_bytes(pty::ptsname(&master, Vec::new())?.as_bytes()));
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let device = rustix::fs::open(&path, flags, Mode::empty())?;
        process::ioctl_tiocsctty(&device)?;
        rustix::io::ioctl_fionbio(&master, true)?;
        let mut modes = termios::tcgetattr(&device)?;
        modes.input_modes |= InputModes::IUTF8;
        // Nobody could continue a call that Ctrl-Z or Ctrl-S had stopped.
        modes.input_modes -= InputModes::IXON;
        modes.special_codes[SpecialCodeIndex::VSUSP] = libc::_POSIX_VDISABLE;
        termios::tcsetattr(&device, OptionalActions::Now, &modes)?;
        Ok(SpareTerminal { master, device, path })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The side that programs have.
    pub fn device(&self) -> BorrowedFd<'_> {
        self.device.as_fd()
    }

    /// Readable when a program has written to the terminal.
    pub fn screen(&self) -> BorrowedFd<'_> {
        self.master.as_fd()
    }

    /// What has been written, without waiting.
    pub fn read<'a>(&self, buffer: &'a mut [u8]) -> &'a [u8] {
        let count = rustix::io::read(&self.master, &mut *buffer).unwrap_or(0);
        &buffer[..count]
    }

    /// Gives how many of the keys the terminal had room for.
    pub fn type_keys(&self, keys: &[u8]) -> usize {
        rustix::io::write(&self.master, keys).unwrap_or(0)
    }

    pub fn resize(&self, ws_col: u16, ws_row: u16) {
        let _ = termios::tcsetwinsize(
            &self.master,
            Winsize { ws_col, ws_row, ws_xpixel: 0, ws_ypixel: 0 },
        );
    }

    pub fn give_to(&self, group: Pid) {
        let _ = termios::tcsetpgrp(&self.device, group);
    }

    /// Whether a program is blocked reading a line, for where `/proc` does not say. Only Linux tells.
    ///
    /// A reader holds a lock. With the terminal set to return at once, a read that must not block
    /// gives 0 if the lock is free, and EAGAIN if not.
    #[allow(unsafe_code)]
    pub fn has_blocked_reader(&self) -> Option<bool> {
        let modes = termios::tcgetattr(&self.device).ok().filter(|_| cfg!(target_os = "linux"))?;
        let flags = OFlags::RDONLY | OFlags::NOCTTY | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let probe = rustix::fs::open(&self.path, flags, Mode::empty()).ok()?;
        // SAFETY: the child makes only system calls, and then exits.
        let child = unsafe { libc::fork() };
        if child == 0 {
            // The background may not read its own terminal, so the child gives that up.
            let is_blocked = process::setsid().is_ok() && is_read_lock_held(&probe, &modes);
            // SAFETY: as above.
            unsafe { libc::_exit(is_blocked.into()) };
        }
        let child = Pid::from_raw(child.max(0))?;
        let (_, status) = process::waitpid(Some(child), process::WaitOptions::empty()).ok()??;
        Some(status.exit_status() == Some(1))
    }
}

fn is_read_lock_held(probe: &OwnedFd, modes: &termios::Termios) -> bool {
    let mut impatient = modes.clone();
    impatient.local_modes -= LocalModes::ICANON;
    impatient.special_codes[SpecialCodeIndex::VMIN] = 0;
    impatient.special_codes[SpecialCodeIndex::VTIME] = 0;
    let is_unread = rustix::io::ioctl_fionread(probe) != Ok(0);
    if is_unread || termios::tcsetattr(probe, OptionalActions::Now, &impatient).is_err() {
        return false;
    }
    let read = rustix::io::read(probe, &mut [0]);
    let _ = termios::tcsetattr(probe, OptionalActions::Now, modes);
    read == Err(rustix::io::Errno::AGAIN)
}

impl Drop for SpareTerminal {
    fn drop(&mut self) {
        // When we exit, the group in front gets SIGHUP. That must not be one with the call's jobs.
        self.give_to(process::getpgrp());
    }
}
