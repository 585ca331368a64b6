//! A window's terminal device: its modes, its size and its bell. Never reads from it.

use plain::Size;
use rustix::fs::{Mode, OFlags, Timespec, Timestamps};
use rustix::termios::{self, Action, LocalModes};
use std::cell::Cell;
use std::io;
use std::os::fd::OwnedFd;
use std::path::Path;
use std::time::SystemTime;

/// Below this many columns, programs cut their own output to uselessness.
const NARROW: u16 = 80;

/// The size of a window that nobody views, and the width that a command gets on a narrow client.
pub const ROOMY: Size = Size { columns: 200, rows: 50 };

#[derive(Clone, Copy, Debug)]
pub struct Modes {
    /// Keys arrive one by one, as for a line editor, not line by line.
    pub raw: bool,
    pub echo: bool,
}

pub struct Tty {
    device: OwnedFd,
    /// The true width, while programs are told another.
    narrow: Option<u16>,
    /// The access time that the device has until it is read.
    set_back_to: Cell<i64>,
    /// The same of its modification time, until it is written.
    written_set_back_to: Cell<Option<i64>>,
}

impl Tty {
    pub fn open(path: &Path) -> io::Result<Tty> {
        let flags = OFlags::WRONLY | OFlags::NOCTTY | OFlags::NONBLOCK | OFlags::CLOEXEC;
        Ok(Tty {
            device: rustix::fs::open(path, flags, Mode::empty())?,
            narrow: None,
            set_back_to: Cell::new(-1),
            written_set_back_to: Cell::new(None),
        })
    }

    pub fn modes(&self) -> Modes {
        let local = termios::tcgetattr(&self.device).map(|termios| termios.local_modes);
        let local = local.unwrap_or(LocalModes::ICANON | LocalModes::ECHO);
        Modes { raw: !local.contains(LocalModes::ICANON), echo: local.contains(LocalModes::ECHO) }
    }

    /// Whether Ctrl-C is a signal, and not a key like any other.
    pub fn sends_signals(&self) -> bool {
        termios::tcgetattr(&self.device)
            .map_or(true, |it| it.local_modes.contains(LocalModes::ISIG))
    }

    /// Undoes Ctrl-S. Linux resumes only what was stopped in the same way.
    pub fn resume_output(&self) {
        let _ = termios::tcflow(&self.device, Action::OOff);
        let _ = termios::tcflow(&self.device, Action::OOn);
    }

    pub fn has_unread_line(&self) -> bool {
        rustix::io::ioctl_fionread(&self.device).is_ok_and(|unread| unread > 0)
    }

    /// Whether a program has read keys since the last call. The device's access time tells; Linux
    /// moves it only in steps of eight seconds, so it is set back each time.
    pub fn was_read(&self) -> bool {
        let accessed = rustix::fs::fstat(&self.device).map_or(0, |stat| stat.st_atime);
        let was_read = accessed != self.set_back_to.get();
        if was_read {
            let set = self.set_back(|last_access, last_modification| Timestamps {
                last_access,
                last_modification,
            });
            self.set_back_to.set(set.unwrap_or(accessed));
        }
        was_read
    }

    /// Whether a program may have written since the last call. The terminal's own echo of keys does
    /// not count. Only Linux is known to tell the two apart.
    pub fn was_written(&self) -> bool {
        let modified = rustix::fs::fstat(&self.device).map_or(0, |stat| stat.st_mtime);
        let was_written = Some(modified) != self.written_set_back_to.get();
        if was_written && cfg!(target_os = "linux") {
            self.written_set_back_to.set(self.set_back(|last_modification, last_access| {
                Timestamps { last_access, last_modification }
            }));
        }
        was_written
    }

    /// `times` is given a time in the past, and one that changes nothing. Gives the first if it is set.
    fn set_back(&self, times: impl FnOnce(Timespec, Timespec) -> Timestamps) -> Option<i64> {
        let now = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs() as i64);
        let past = Timespec { tv_sec: now - 16, tv_nsec: 0 };
        let times = times(past, Timespec { tv_sec: 0, tv_nsec: rustix::fs::UTIME_OMIT });
        rustix::fs::futimens(&self.device, &times).ok().map(|()| past.tv_sec)
    }

    /// The size that programs are told.
    pub fn size(&self) -> Size {
        let size = termios::tcgetwinsize(&self.device);
        size.map_or(ROOMY, |size| Size { columns: size.ws_col.max(1), rows: size.ws_row.max(1) })
    }

    pub fn true_columns(&self) -> u16 {
        self.narrow.unwrap_or_else(|| self.size().columns)
    }

    pub fn ring(&self) {
        self.show(b"\x07");
    }

    /// Writes to the screen, as a program in the window would.
    pub fn show(&self, bytes: &[u8]) {
        let _ = rustix::io::write(&self.device, bytes);
    }

    /// On a narrow client, tells programs that there is room. tmux wraps what they print.
    pub fn widen(&mut self) {
        let columns = self.size().columns;
        if columns < NARROW {
            self.narrow = Some(columns);
            self.set_columns(ROOMY.columns);
        }
    }

    pub fn restore_width(&mut self) {
        // Any other width means that tmux has resized the window since.
        if let Some(columns) = self.narrow.take().filter(|_| self.size().columns == ROOMY.columns) {
            self.set_columns(columns);
        }
    }

    fn set_columns(&self, ws_col: u16) {
        if let Ok(size) = termios::tcgetwinsize(&self.device) {
            let _ = termios::tcsetwinsize(&self.device, termios::Winsize { ws_col, ..size });
        }
    }
}
