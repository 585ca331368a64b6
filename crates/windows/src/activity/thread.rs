//! Finds what one thread is blocked in, from `/proc/PID/task/TID/syscall`.

use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::FileExt;
use std::path::Path;

/// A timer this far off keeps a program alive, and is not what it waits for.
const FAR_OFF_MS: i32 = 50_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Blocked {
    Running,
    /// We may not trace it.
    Hidden,
    /// In `read` on the terminal.
    Reading,
    /// On the terminal; `among_others` if a timer or the network could wake it too.
    Watching {
        among_others: bool,
    },
    /// On the terminal alone, with a timeout.
    Pausing,
    /// On a child, a lock or a pipe: the job's other members decide.
    Idle,
    /// In an event loop without the terminal, on a timer or the network.
    Polling,
    /// On a timer, or anything else outside the job.
    Sleeping,
}

pub fn blocked(task: &Path, tty: &Path) -> Blocked {
    match fs::read_to_string(task.join("syscall")) {
        Ok(call) => Thread { dir: task, tty }.blocked_in(&call),
        Err(error) if error.kind() != ErrorKind::PermissionDenied && !task.exists() => {
            Blocked::Running
        }
        Err(_) if fs::read_to_string(task.join("stat")).is_ok_and(|it| it.contains(") R ")) => {
            Blocked::Running
        }
        Err(_) => Blocked::Hidden,
    }
}

struct Thread<'a> {
    dir: &'a Path,
    tty: &'a Path,
}

impl Thread<'_> {
    /// `call` is the system call's number, then its arguments in hex.
    fn blocked_in(&self, call: &str) -> Blocked {
        let mut words = call.split_whitespace();
        let Some(Ok(number)) = words.next().map(str::parse::<libc::c_long>) else {
            return Blocked::Running;
        };
        let hex = |word: &str| u64::from_str_radix(word.trim_start_matches("0x"), 16).unwrap_or(0);
        let [first, second, third, fourth, fifth] = [(); 5].map(|()| words.next().map_or(0, hex));
        let soon = |milliseconds: u64| (0..FAR_OFF_MS).contains(&(milliseconds as i32));
        match number {
            libc::SYS_read | libc::SYS_readv | libc::SYS_splice => self.reading(first),
            libc::SYS_wait4 | libc::SYS_waitid | libc::SYS_rt_sigsuspend => Blocked::Idle,
            libc::SYS_futex if fourth == 0 => Blocked::Idle,
            libc::SYS_pselect6 => self.watching(self.selected(first, second), fifth != 0),
            libc::SYS_ppoll => self.watching(self.polled(first, second), third != 0),
            libc::SYS_epoll_pwait => self.watching(self.epolled(first), soon(fourth)),
            libc::SYS_epoll_pwait2 => self.watching(self.epolled(first), fourth != 0),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_select => self.watching(self.selected(first, second), fifth != 0),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_poll => self.watching(self.polled(first, second), soon(third)),
            // After a stop, `poll` goes on under this number. So does a sleep, whose arguments are
            // not an address and a small count.
            #[cfg(target_arch = "x86_64")]
            libc::SYS_restart_syscall if first > 0xffff && (1..=64).contains(&second) => {
                self.watching(self.polled(first, second), soon(third))
            }
            #[cfg(target_arch = "x86_64")]
            libc::SYS_epoll_wait => self.watching(self.epolled(first), soon(fourth)),
            _ => Blocked::Sleeping,
        }
    }

    fn reading(&self, fd: u64) -> Blocked {
        match fd {
            _ if self.is_tty(fd) => Blocked::Reading,
            _ if self.is_internal(fd) => Blocked::Idle,
            _ => Blocked::Sleeping,
        }
    }

    fn watching(&self, fds: Vec<u64>, timed: bool) -> Blocked {
        let (terminal, others): (Vec<_>, Vec<_>) = fds.into_iter().partition(|&fd| self.is_tty(fd));
        let among_others = timed || !others.iter().all(|&fd| self.is_internal(fd));
        match (terminal.is_empty(), among_others) {
            (true, false) => Blocked::Idle,
            (true, true) if others.is_empty() => Blocked::Sleeping,
            (true, true) => Blocked::Polling,
            (false, true) if others.is_empty() => Blocked::Pausing,
            (false, _) => Blocked::Watching { among_others },
        }
    }

    /// Whether this is the plumbing of an event loop or of the job, or a watch on files: nothing
    /// comes through it unless someone acts.
    fn is_internal(&self, fd: u64) -> bool {
        let target = self.target(fd);
        if target.starts_with("socket:") {
            let (link, mut name) = (self.dir.join(format!("fd/{fd}")), [0; 32]);
            let found = rustix::fs::getxattr(link, "system.sockprotoname", &mut name);
            return found.is_ok() && name.starts_with(b"UNIX");
        }
        target.starts_with("pipe:")
            || (target.starts_with("anon_inode:") && !target.contains("timer"))
    }

    fn target(&self, fd: u64) -> String {
        let target = fs::read_link(self.dir.join(format!("fd/{fd}"))).unwrap_or_default();
        target.to_string_lossy().into_owned()
    }

    fn is_tty(&self, fd: u64) -> bool {
        let target = self.target(fd);
        target == "/dev/tty" || Path::new(&target) == self.tty
    }

    fn memory(&self, address: u64, length: u64) -> Vec<u8> {
        let mut bytes = vec![0; length.min(512) as usize];
        let memory = fs::File::open(self.dir.join("mem"));
        memory
            .and_then(|memory| memory.read_exact_at(&mut bytes, address))
            .map_or(Vec::new(), |()| bytes)
    }

    fn selected(&self, count: u64, readers: u64) -> Vec<u64> {
        let set = self.memory(readers, count.div_ceil(8));
        (0..set.len() as u64 * 8)
            .filter(|fd| set[*fd as usize / 8] & (1 << (fd % 8)) != 0)
            .collect()
    }

    fn polled(&self, entries: u64, count: u64) -> Vec<u64> {
        let entries = self.memory(entries, count.saturating_mul(8));
        let reader = |&[a, b, c, d, low, high, ..]: &[u8; 8]| {
            let reads = i16::from_ne_bytes([low, high]) & libc::POLLIN != 0;
            reads.then(|| u32::from_ne_bytes([a, b, c, d]).into())
        };
        entries.as_chunks().0.iter().filter_map(reader).collect()
    }

    fn epolled(&self, epoll: u64) -> Vec<u64> {
        let info = fs::read_to_string(self.dir.join(format!("fdinfo/{epoll}"))).unwrap_or_default();
        let fd = |line: &str| line.strip_prefix("tfd:")?.split_whitespace().next()?.parse().ok();
        info.lines().filter_map(fd).take(64).collect()
    }
}
