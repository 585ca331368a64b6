//! The connection to a keeper, which one driver has at a time.

use crate::folder::{self, Folder};
use crate::orders::{FIRST, LATER, Order, Report, receive, send};
use crate::{HELPER_FLAG, Held, KEEPER, Launch, Startup};
use anyhow::{Context, Result, bail, ensure};
use base::Exit;
use claude::interactive::flags::Flag;
use claude::sessions::Session;
use rustix::event::{PollFd, PollFlags};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::time::{Duration, Instant};
use tmux::Script;

const PATIENCE: Duration = Duration::from_secs(30);

/// Dropping it ends the session and waits until nothing is left. Its descriptor becomes readable
/// when Claude Code exits.
pub struct Lease {
    stream: UnixStream,
    held: Held,
    exited: bool,
    kept: bool,
    _folder: Folder,
}

impl Lease {
    /// Starts a tmux server, in it `helper` as the keeper, and under that Claude Code.
    pub fn start(folder: Folder, helper: &Path, launch: &Launch) -> Result<Lease> {
        let path = folder.path().to_owned();
        let started = || {
            let listener = base::socket::at(&path.join(FIRST), |at| UnixListener::bind(at))?;
            let session =
                ["-f", "/dev/null", "new-session", "-d", "-s", "claude", "-x", "160", "-y", "50"];
            let script = Script::new(session)
                .args([helper.as_os_str(), HELPER_FLAG.as_ref(), KEEPER.as_ref(), path.as_os_str()])
                .then(["set", "-s", "escape-time", "10"])
                .then(["set", "-g", "status-right", "C-b d detaches"]);
            folder::server(&path)?.run(&script)?;
            let deadline = Instant::now() + PATIENCE;
            while !is_readable(listener.as_fd(), deadline) {
                ensure!(Instant::now() < deadline, "{} did not start in tmux", helper.display());
            }
            let (stream, _) = listener.accept()?;
            send(&stream, &Order::Start(Box::new(launch.clone())))?;
            Lease::granted(stream, folder)
        };
        started().inspect_err(|_| folder::clear(&path))
    }

    /// Takes over a kept session.
    pub fn take(held: &Held) -> Result<Lease> {
        let stream = base::socket::at(&held.folder.join(LATER), |at| UnixStream::connect(at));
        Lease::granted(
            stream.context("the session is ending; try again")?,
            Folder::open(&held.folder)?,
        )
    }

    fn granted(stream: UnixStream, folder: Folder) -> Result<Lease> {
        stream.set_read_timeout(Some(PATIENCE))?;
        let held = running(&stream, folder.path())?;
        Ok(Lease { stream, held, exited: false, kept: false, _folder: folder })
    }

    pub fn held(&self) -> &Held {
        &self.held
    }

    /// Whether Claude Code, or the keeper, is gone.
    pub fn has_exited(&mut self) -> bool {
        if !self.exited && is_readable(self.stream.as_fd(), Instant::now()) {
            receive::<Report>(&self.stream);
            self.exited = true;
        }
        self.exited
    }

    /// The error for an exit that nobody asked for.
    pub fn why_exited(&self) -> anyhow::Error {
        let screen = self.held.screen().unwrap_or_default();
        match (screen.usage_error(), screen.0.trim().lines().collect::<Vec<_>>().as_slice()) {
            (Some(error), _) => {
                Exit::Refused.because(format!("Claude Code says: {error}; see `claude --help`"))
            }
            (_, said @ ([_] | [_, _] | [_, _, _])) => {
                Exit::Failed.because(format!("Claude Code exited: {}", said.join(" ")))
            }
            _ => Exit::Failed.because(
                "Claude Code exited before it answered; run it again, or resume the session",
            ),
        }
    }

    /// Ends Claude Code, which writes its last rows.
    pub fn stop(&mut self) {
        if !std::mem::replace(&mut self.exited, true) && send(&self.stream, &Order::Stop).is_ok() {
            receive::<Report>(&self.stream);
        }
    }

    /// Starts Claude Code again on the conversation `id`, with some flags changed.
    pub fn restart(&mut self, id: &str, changed: Vec<Flag>) -> Result<()> {
        self.stop();
        send(&self.stream, &Order::Restart(id.to_owned(), changed))?;
        (self.held, self.exited) = (running(&self.stream, &self.held.folder)?, false);
        Ok(())
    }

    /// Leaves the session alive until it has idled for `limit`.
    pub fn keep(mut self, limit: Option<Duration>) {
        self.kept = !self.has_exited() && send(&self.stream, &Order::Keep(limit)).is_ok();
    }

    /// Waits until a session that was given no prompt can take one, or `go_on` fails.
    pub fn wait_until_ready(&mut self, go_on: impl Fn() -> Result<()>) -> Result<Session> {
        let (mut startup, began) = (Startup::default(), Instant::now());
        loop {
            go_on()?;
            let session = self.held.session();
            if self.has_exited() {
                return Err(self.why_exited());
            }
            startup.check(&self.held, session.as_ref())?;
            if let Some(session) = session.filter(|session| session.status.is_idle()) {
                return Ok(session);
            }
            ensure!(began.elapsed() < 2 * PATIENCE, "Claude Code did not start in time; try again");
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}

fn running(stream: &UnixStream, folder: &Path) -> Result<Held> {
    match receive(stream) {
        Some(Report::Running) => Held::at(folder),
        Some(Report::Refused(reason)) => bail!("{reason}"),
        _ => bail!("the session ended; try again"),
    }
}

fn is_readable(fd: BorrowedFd, deadline: Instant) -> bool {
    let mut fds = [PollFd::from_borrowed_fd(fd, PollFlags::IN)];
    base::time::poll_until(&mut fds, Some(deadline)).is_ok() && !fds[0].revents().is_empty()
}

impl AsFd for Lease {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.stream.as_fd()
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let _ = self.stream.shutdown(std::net::Shutdown::Write);
        while receive::<Report>(&self.stream).is_some() {}
        if self.kept {
            return;
        }
        if self.held.folder.exists() {
            folder::clear(&self.held.folder);
        }
        folder::wait_for_exit(&self.held.record.server, Duration::from_secs(2));
    }
}
