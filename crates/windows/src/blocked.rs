//! Finds what each thread of the foreground job is blocked in, from `/proc/PID/syscall`.

use crate::activity::Activity;
use base::process::inspect;
use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

/// A job with more threads than this is working.
const MOST_THREADS: usize = 1024;

/// These watch the terminal the whole time, for a program that we cannot see.
const RELAYS: [&str; 12] = [
    "ssh",
    "mosh-client",
    "docker",
    "docker-compose",
    "podman",
    "kubectl",
    "oc",
    "sudo",
    "su",
    "script",
    "session-manager",
    "tmux: client",
];

/// The activity of the foreground job among `root` and its descendants.
pub fn of_job(root: i32, tty: &Path) -> Activity {
    let mut activity = Activity::default();
    let (mut pending, mut seen, mut found) = (vec![root], 0, false);
    while let Some(pid) = pending.pop() {
        let Some(process) = inspect(pid) else { continue };
        let in_front = process.group == process.foreground;
        let relay = RELAYS.contains(&process.name.as_str());
        found |= in_front;
        activity.hidden |= in_front && relay;
        for task in fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten() {
            seen += 1;
            if seen > MOST_THREADS {
                return Activity { works: true, ..activity };
            }
            let children = fs::read_to_string(task.path().join("children")).unwrap_or_default();
            pending.extend(children.split_whitespace().flat_map(str::parse::<i32>));
            if in_front {
                Thread { dir: task.path(), tty, relay }.add_to(&mut activity);
            }
        }
    }
    activity.hidden |= !found;
    activity
}

struct Thread<'a> {
    dir: PathBuf,
    tty: &'a Path,
    relay: bool,
}

impl Thread<'_> {
    fn add_to(&self, activity: &mut Activity) {
        let call = match fs::read_to_string(self.dir.join("syscall")) {
            Ok(call) => call,
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                let stat = fs::read_to_string(self.dir.join("stat")).unwrap_or_default();
                activity.works |= stat.contains(") R ");
                return activity.hidden = true;
            }
            Err(_) if self.dir.exists() => return activity.hidden = true,
            Err(_) => return activity.works = true,
        };
        let mut words = call.split_whitespace();
        let Some(Ok(number)) = words.next().map(str::parse::<libc::c_long>) else {
            return activity.works = true;
        };
        let hex = |word: &str| u64::from_str_radix(word.trim_start_matches("0x"), 16).unwrap_or(0);
        let [first, second, _, fourth] = [(); 4].map(|()| words.next().map_or(0, hex));
        let watched = match Call::numbered(number) {
            Call::Read if self.is_tty(first) => return activity.reads |= !self.relay,
            Call::Read if self.target(first).starts_with("pipe:") => return,
            Call::Wait => return,
            Call::Lock if fourth == 0 => return,
            Call::Select => self.selected(first, second),
            Call::Poll => self.polled(first, second),
            Call::Epoll => self.epolled(first),
            Call::Read | Call::Lock | Call::Other => Vec::new(),
        };
        if watched.into_iter().any(|fd| self.is_tty(fd)) {
            activity.watches |= !self.relay;
        } else {
            activity.sleeps = true;
        }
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

enum Call {
    Read,
    /// For a child or a signal: the job's other members decide.
    Wait,
    Lock,
    Select,
    Poll,
    Epoll,
    Other,
}

impl Call {
    fn numbered(number: libc::c_long) -> Call {
        match number {
            libc::SYS_read | libc::SYS_readv | libc::SYS_splice => Call::Read,
            libc::SYS_wait4 | libc::SYS_waitid | libc::SYS_rt_sigsuspend => Call::Wait,
            libc::SYS_futex => Call::Lock,
            libc::SYS_pselect6 => Call::Select,
            libc::SYS_ppoll => Call::Poll,
            libc::SYS_epoll_pwait | libc::SYS_epoll_pwait2 => Call::Epoll,
            #[cfg(target_arch = "x86_64")]
            libc::SYS_select => Call::Select,
            #[cfg(target_arch = "x86_64")]
            libc::SYS_poll => Call::Poll,
            #[cfg(target_arch = "x86_64")]
            libc::SYS_epoll_wait => Call::Epoll,
            _ => Call::Other,
        }
    }
}
