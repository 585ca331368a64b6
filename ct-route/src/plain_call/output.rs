//! Reads along with a plain call's output, and never holds it up.

use rustix::event::{PollFd, PollFlags};
use rustix::fs::{FileType, Stat};
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::{DirEntryExt, FileExt};

/// Of what came since the last look, no more than this is shown.
const MOST_AT_ONCE: usize = 32 << 10;

#[derive(Default)]
pub struct NewOutput {
    /// The bytes before `bytes` that are not shown.
    pub skipped: u64,
    pub bytes: Vec<u8>,
}

pub enum Output {
    /// As in Claude Code: the call writes to a file, and does not know that we read it.
    File { written: Stat, opened: Option<File>, offset: u64 },
    /// A pipe has one reader, so the output passes through us.
    Piped { relays: Vec<Relay>, news: NewOutput },
}

pub struct Relay {
    from_call: io::PipeReader,
    to_caller: File,
}

impl Output {
    /// Also gives the call's stdout and stderr.
    pub fn prepare() -> io::Result<(Output, [OwnedFd; 2])> {
        let mut ends = [
            io::stdout().as_fd().try_clone_to_owned()?,
            io::stderr().as_fd().try_clone_to_owned()?,
        ];
        let [out, err] = [rustix::fs::fstat(&ends[0])?, rustix::fs::fstat(&ends[1])?];
        let mut relays = Vec::new();
        match FileType::from_raw_mode(out.st_mode) {
            FileType::RegularFile => {
                let offset = out.st_size as u64;
                return Ok((Output::File { written: out, opened: None, offset }, ends));
            }
            FileType::Fifo | FileType::Socket => {
                relays.push(Relay::in_place_of(&mut ends[0])?);
                if (out.st_dev, out.st_ino) == (err.st_dev, err.st_ino) {
                    ends[1] = ends[0].try_clone()?;
                } else if FileType::from_raw_mode(err.st_mode)
                    == FileType::from_raw_mode(out.st_mode)
                {
                    relays.push(Relay::in_place_of(&mut ends[1])?);
                }
            }
            _ => {}
        }
        Ok((Output::Piped { relays, news: NewOutput::default() }, ends))
    }

    pub fn poll_fds(&self) -> impl Iterator<Item = PollFd<'_>> {
        let relays = if let Output::Piped { relays, .. } = self { &relays[..] } else { &[] };
        relays.iter().map(|relay| PollFd::new(&relay.from_call, PollFlags::IN))
    }

    /// Call it when one of [`Output::poll_fds`] is ready.
    pub fn relay(&mut self) {
        if let Output::Piped { relays, news } = self {
            relays.retain_mut(|relay| relay.pass_on(news));
        }
    }

    /// What has come since the last call.
    pub fn take(&mut self) -> NewOutput {
        match self {
            Output::Piped { news, .. } => std::mem::take(news),
            Output::File { written, opened, offset } => {
                let length = rustix::fs::fstat(io::stdout()).map_or(0, |now| now.st_size as u64);
                // `> /dev/stdout` starts the file again.
                let seen = std::mem::replace(offset, length);
                let seen = if seen > length { 0 } else { seen };
                if length > seen && opened.is_none() {
                    *opened = open_for_reading(written);
                }
                let start = seen.max(length.saturating_sub(MOST_AT_ONCE as u64));
                let mut bytes = vec![0; (length - start) as usize];
                let count = opened.as_ref().and_then(|file| file.read_at(&mut bytes, start).ok());
                bytes.truncate(count.unwrap_or(0));
                NewOutput { skipped: start - seen, bytes }
            }
        }
    }

    /// At the shell's end. A background job may write on, so `cat` takes our place.
    pub fn leave(self) {
        let Output::Piped { relays, .. } = self else { return };
        for Relay { from_call, to_caller } in relays {
            let _ = rustix::io::ioctl_fionbio(&from_call, false);
            let mut cat = std::process::Command::new("/bin/cat");
            std::os::unix::process::CommandExt::process_group(&mut cat, 0);
            let _ =
                cat.stdin(from_call).stdout(to_caller).stderr(std::process::Stdio::null()).spawn();
        }
    }
}

impl Relay {
    fn in_place_of(end: &mut OwnedFd) -> io::Result<Relay> {
        let (from_call, for_call) = io::pipe()?;
        rustix::io::ioctl_fionbio(&from_call, true)?;
        // In the same descriptor, whose number must stay low.
        let to_caller = end.try_clone()?.into();
        rustix::io::dup2(for_call, end)?;
        rustix::io::fcntl_setfd(end, rustix::io::FdFlags::CLOEXEC)?;
        Ok(Relay { from_call, to_caller })
    }

    /// Passes on at least a full pipe's worth, and says whether both sides are still there.
    fn pass_on(&mut self, news: &mut NewOutput) -> bool {
        let mut chunk = [0; 64 << 10];
        for _ in 0..16 {
            let chunk = match self.from_call.read(&mut chunk) {
                Ok(count @ 1..) => &chunk[..count],
                Ok(0) => return false,
                Err(_) => break,
            };
            if self.to_caller.write_all(chunk).is_err() {
                return false;
            }
            news.bytes.extend_from_slice(chunk);
            let excess = news.bytes.len().saturating_sub(MOST_AT_ONCE);
            news.skipped += news.bytes.drain(..excess).len() as u64;
        }
        true
    }
}

/// Our own descriptor can only write.
fn open_for_reading(written: &Stat) -> Option<File> {
    #[cfg(target_os = "macos")]
    let by_descriptor =
        File::open(&*rustix::fs::getpath(io::stdout()).ok()?.to_string_lossy()).ok();
    #[cfg(not(target_os = "macos"))]
    let by_descriptor =
        base::process::has_proc().then(|| File::open("/proc/self/fd/1").ok()).flatten();
    by_descriptor.or_else(|| {
        let mut outputs = std::fs::read_dir(claude::wrapper::outputs_folder()?).ok()?.flatten();
        File::open(outputs.find(|file| file.ino() == written.st_ino)?.path()).ok()
    })
}
