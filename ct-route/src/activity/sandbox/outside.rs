//! The process outside the sandbox. It takes whatever it reads for a stranger's text: it opens no
//! path and starts nothing that a call names.

use super::{MET, STOP, fifos_of};
use crate::activity::{CallStart, Event, Viewers};
use anyhow::{Context, Result};
use base::log::OrLog;
use runner::SessionFolder;
use runner::sandbox::{self, ARRIVALS};
use rustix::event::{PollFd, PollFlags};
use rustix::fs::OFlags;
use std::fs::File;
use std::io::{ErrorKind, Read, Write};
use std::process::ExitCode;
use std::time::{Duration, Instant};

const MOST_CALLS: usize = 100;
const LONGEST_LINE: usize = 1 << 20;
/// Where the system gives no descriptor for Claude Code's exit.
const LOOK: Duration = Duration::from_secs(5);

/// The gate's hook starts it, and waits until its stdout closes. It ends with Claude Code.
pub fn follow_from_outside() -> Result<ExitCode> {
    let claude =
        claude::environment::claude_process().context("only Claude Code's hook starts this")?;
    let exit = claude.exit_descriptor();
    base::files::private_dir(&claude::wrapper::temporary_folder())?;
    let _ = sandbox::create(ARRIVALS);
    let mut arrivals = Lines::new(sandbox::open(ARRIVALS, OFlags::RDWR)?);
    // The hooks of parallel calls may each have started one. macOS cannot lock a FIFO.
    if matches!(arrivals.fifo.try_lock(), Err(std::fs::TryLockError::WouldBlock)) {
        return Ok(ExitCode::SUCCESS);
    }
    rustix::stdio::dup2_stdout(File::open("/dev/null")?)?;
    base::log::start(
        config::paths::ServerState::beside(tmux::Server::users().socket()).log(),
        "sandbox",
    );

    let mut calls: Vec<SandboxedCall> = Vec::new();
    while claude.is_alive() {
        let mut fds = vec![PollFd::new(&arrivals.fifo, PollFlags::IN)];
        fds.extend(exit.iter().map(|exit| PollFd::new(exit, PollFlags::IN)));
        fds.extend(calls.iter().flat_map(SandboxedCall::poll_fds));
        base::time::poll_until(&mut fds, exit.is_none().then(|| Instant::now() + LOOK))?;
        for name in arrivals.read().unwrap_or_default() {
            if calls.len() < MOST_CALLS {
                calls.extend(SandboxedCall::meet(&name).or_log("meet a sandboxed call"));
            }
        }
        calls.retain_mut(SandboxedCall::advance);
    }
    sandbox::remove(ARRIVALS);
    Ok(ExitCode::SUCCESS)
}

struct SandboxedCall {
    events: Lines,
    orders: File,
    viewers: Option<Viewers>,
}

impl SandboxedCall {
    fn meet(name: &str) -> Result<SandboxedCall> {
        let [events, orders] = fifos_of(name);
        let opened =
            (sandbox::open(&events, OFlags::RDONLY), sandbox::open(&orders, OFlags::WRONLY));
        [events, orders].iter().for_each(|fifo| sandbox::remove(fifo));
        let mut call =
            SandboxedCall { events: Lines::new(opened.0?), orders: opened.1?, viewers: None };
        call.orders.write_all(&[MET])?;
        Ok(call)
    }

    fn poll_fds(&self) -> impl Iterator<Item = PollFd<'_>> {
        let window = self.viewers.iter().filter_map(Viewers::poll_fd);
        window.chain([PollFd::new(&self.events.fifo, PollFlags::IN)])
    }

    /// Says whether the call is still there.
    fn advance(&mut self) -> bool {
        let Some(lines) = self.events.read() else {
            self.viewers.take().into_iter().for_each(Viewers::lose);
            return false;
        };
        for event in lines.iter().flat_map(|line| serde_json::from_str(line)) {
            match (event, &mut self.viewers) {
                (Event::Started(call), None) => self.viewers = Some(Viewers::of(confined(call))),
                (Event::Output { skipped, text }, Some(viewers)) => {
                    viewers.show(skipped.min(1 << 50), text.as_bytes());
                    viewers.share_tail();
                }
                (ended @ Event::Ended { .. }, Some(viewers)) => viewers.tell(&ended),
                _ => {}
            }
        }
        if self.viewers.as_mut().is_some_and(Viewers::want_it_stopped) {
            let _ = self.orders.write_all(&[STOP]);
        }
        true
    }
}

/// A call cannot pass for an unsandboxed one, or have a window opened in a folder of its choice.
fn confined(call: CallStart) -> CallStart {
    let ours = std::env::current_dir().unwrap_or_default();
    let project = windows::Project::of(&ours).root;
    let claimed = std::path::Path::new(&call.directory).canonicalize().ok();
    let directory = claimed.filter(|claimed| claimed.starts_with(project)).unwrap_or(ours);
    let subagent = SessionFolder::current().and_then(|session| session.subagent_of(&call.command));
    CallStart {
        directory: directory.to_string_lossy().into_owned(),
        is_sandboxed: true,
        subagent,
        ..call
    }
}

struct Lines {
    fifo: File,
    unfinished: Vec<u8>,
}

impl Lines {
    fn new(fifo: File) -> Lines {
        Lines { fifo, unfinished: Vec::new() }
    }

    /// The lines that have come, without waiting; none once the writer has gone.
    fn read(&mut self) -> Option<Vec<String>> {
        let mut chunk = [0; 64 << 10];
        match self.fifo.read(&mut chunk) {
            Ok(count @ 1..) => self.unfinished.extend_from_slice(&chunk[..count]),
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            _ => return None,
        }
        let whole = self.unfinished.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
        let lines =
            String::from_utf8_lossy(&self.unfinished[..whole]).lines().map(str::to_owned).collect();
        self.unfinished.drain(..whole);
        if self.unfinished.len() > LONGEST_LINE {
            self.unfinished.clear();
        }
        Some(lines)
    }
}
