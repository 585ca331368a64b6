//! Sleeps until a file may have changed. On Linux the kernel wakes it; elsewhere, on a network
//! file system, or when the kernel has no watch to spare, it compares the files' sizes and times
//! twenty times a second.

use rustix::event::{PollFd, PollFlags};
use std::collections::{HashMap, HashSet};
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

const LOOK_AGAIN: Duration = Duration::from_millis(50);
const CALLER_LOOKS: Duration = Duration::from_secs(1);

/// Use it in a loop: read, [`Watcher::watch`] each path, [`Watcher::wait`].
#[derive(Default)]
pub struct Watcher {
    kernel: Option<OwnedFd>,
    watched: HashSet<PathBuf>,
    /// A watch is newer than the caller's last read, so a change may have slipped in between.
    fresh: bool,
    /// The paths that the kernel does not watch, and their folders, as last seen.
    compared: HashMap<PathBuf, Option<Stamp>>,
}

/// A file's inode, size and time of change.
type Stamp = (u64, u64, i64, i64);

fn stamp(path: &Path) -> Option<Stamp> {
    path.metadata().ok().map(|file| (file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
}

impl Watcher {
    /// Watches a file's content or a folder's entries. The path need not exist yet.
    pub fn watch(&mut self, path: &Path) {
        if self.watched.contains(path) {
            return;
        }
        self.watched.insert(path.to_owned());
        self.fresh = true;
        // A user may have only so many queues, so only a caller that waits gets one.
        self.kernel = self.kernel.take().or_else(kernel::open);
        if self.kernel.as_ref().is_none_or(|queue| kernel::add(queue, path).is_err()) {
            for path in path.ancestors().take(2) {
                self.compared.entry(path.to_owned()).or_insert_with(|| stamp(path));
            }
        }
    }

    /// Returns after a change, an event on one of `others`, or the deadline; sometimes sooner.
    pub fn wait(&mut self, others: &mut [PollFd], deadline: Option<Instant>) -> io::Result<()> {
        let deadline = std::mem::take(&mut self.fresh).then(Instant::now).or(deadline);
        let mut fds = others.to_vec();
        fds.extend(self.kernel.iter().map(|queue| PollFd::new(queue, PollFlags::IN)));
        // A clock that ticks coarsely can hide a change, so the caller looks too now and then.
        let caller_looks = Instant::now() + CALLER_LOOKS;
        loop {
            let look = (!self.compared.is_empty()).then(|| Instant::now() + LOOK_AGAIN);
            base::time::poll_until(&mut fds, deadline.into_iter().chain(look).min())?;
            let mut has_changed = false;
            for (path, seen) in &mut self.compared {
                let now = stamp(path);
                has_changed |= std::mem::replace(seen, now) != now;
            }
            let is_ready = fds.iter().any(|fd| !fd.revents().is_empty());
            let is_due = deadline.into_iter().chain([caller_looks]).any(|at| Instant::now() >= at);
            if look.is_none() || has_changed || is_ready || is_due {
                break;
            }
        }
        // Asked again, since `fds` borrows the queue and cannot be handed back.
        if fds[..others.len()].iter().any(|fd| !fd.revents().is_empty()) {
            base::time::poll_until(others, Some(Instant::now()))?;
        }
        if self.kernel.as_ref().is_some_and(kernel::names_changed) {
            self.watched.clear();
        }
        Ok(())
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.kernel.take().into_iter().for_each(kernel::close);
    }
}

#[cfg(target_os = "linux")]
mod kernel {
    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
    use rustix::io::{Errno, Result};
    use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags};
    use std::io::IoSlice;
    use std::mem::MaybeUninit;
    use std::os::fd::{AsFd, OwnedFd};
    use std::os::unix::net::UnixDatagram;
    use std::path::Path;

    const NAMES: WatchFlags = WatchFlags::CREATE
        .union(WatchFlags::MOVE)
        .union(WatchFlags::DELETE)
        .union(WatchFlags::MOVE_SELF)
        .union(WatchFlags::DELETE_SELF)
        .union(WatchFlags::MASK_ADD);

    /// File systems whose files change without this kernel's knowing, by their magic numbers.
    const SHARED: [u32; 13] = [
        0x6969,      // NFS
        0x517b,      // SMB
        0xff53_4d42, // CIFS
        0xfe53_4d42, // SMB2
        0x6573_5546, // FUSE, as sshfs and virtiofs
        0x0102_1997, // 9P, as WSL's /mnt/c
        0x786f_4256, // VirtualBox
        0x00c3_6400, // Ceph
        0x5346_414f, // AFS
        0x0bd0_0bd0, // Lustre
        0x4750_4653, // GPFS
        0x0116_1970, // GFS2
        0x9fa0,      // /proc
    ];

    pub fn open() -> Option<OwnedFd> {
        // The tests hide /proc to try what other systems do.
        base::process::has_proc().then_some(())?;
        inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()
    }

    /// The last holder of a queue waits 10 ms or more for the kernel to free its watches, even as it
    /// exits. So the queue is sent to a socket that only its own unread message keeps open. The
    /// kernel collects such sockets by itself, since Linux 6.9 in the background.
    pub fn close(queue: OwnedFd) {
        let Ok((sender, bin)) = UnixDatagram::pair() else { return };
        {
            let both = [queue.as_fd(), bin.as_fd()];
            let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(2))];
            let mut rights = SendAncillaryBuffer::new(&mut space);
            rights.push(SendAncillaryMessage::ScmRights(&both));
            // If this fails, the queue closes in the slow way.
            let _ = rustix::net::sendmsg(
                &sender,
                &[IoSlice::new(&[0])],
                &mut rights,
                SendFlags::DONTWAIT,
            );
        }
        // Closing `sender` starts the collection, so it goes last.
        drop((queue, bin, sender));
    }

    /// An error means that changes may go unreported.
    pub fn add(queue: &OwnedFd, path: &Path) -> Result<()> {
        let mut path = std::path::absolute(path).map_err(|_| Errno::INVAL)?;
        // A link's target is rotated or created in a folder of its own.
        for _ in 0..8 {
            let Some(dir) = path.parent() else { break };
            add_nearest(queue, dir)?;
            let Ok(target) = path.read_link() else { break };
            path = dir.join(target);
        }
        let flags = if path.is_dir() { NAMES } else { NAMES | WatchFlags::MODIFY };
        add_if_there(queue, &path, flags)?;
        let system = path.ancestors().find_map(|path| rustix::fs::statfs(path).ok());
        match system.is_some_and(|system| SHARED.contains(&(system.f_type as u32))) {
            true => Err(Errno::REMOTE),
            false => Ok(()),
        }
    }

    fn add_nearest(queue: &OwnedFd, dir: &Path) -> Result<()> {
        if !add_if_there(queue, dir, NAMES)? {
            add_nearest(queue, dir.parent().ok_or(Errno::NOENT)?)?;
            // It may have appeared before its parent was watched.
            add_if_there(queue, dir, NAMES)?;
        }
        Ok(())
    }

    fn add_if_there(queue: &OwnedFd, path: &Path, flags: WatchFlags) -> Result<bool> {
        match inotify::add_watch(queue, path, flags) {
            Err(Errno::NOENT) => Ok(false),
            added => added.map(|_| true),
        }
    }

    /// Empties the queue, and says whether it held more than writes.
    pub fn names_changed(queue: &OwnedFd) -> bool {
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let (mut events, mut changed) = (inotify::Reader::new(queue, &mut buffer), false);
        while let Ok(event) = events.next() {
            changed |= event.events() != ReadFlags::MODIFY;
        }
        changed
    }
}

#[cfg(not(target_os = "linux"))]
mod kernel {
    use std::os::fd::OwnedFd;

    pub fn open() -> Option<OwnedFd> {
        None
    }

    pub fn close(_: OwnedFd) {}

    pub fn add(_: &OwnedFd, _: &std::path::Path) -> std::io::Result<()> {
        Ok(())
    }

    pub fn names_changed(_: &OwnedFd) -> bool {
        false
    }
}

#[test]
fn a_file_whose_changes_the_kernel_does_not_report_is_compared() {
    let (mut watcher, path) = (Watcher::default(), Path::new("/proc/not-there-yet"));
    watcher.watch(path);
    assert!(watcher.compared.contains_key(path));
}
