//! The right to drive a session, which one driver has at a time.

use crate::folder::{self, Folder};
use crate::helper::{HELPER_FLAG, KEEPER};
use crate::launch::Launch;
use crate::link::Link;
use crate::protocol::{Report, Request, STARTER_SOCKET};
use crate::session::{Held, LEASE_FILE};
use crate::startup::Startup;
use crate::{cleanup, terminate};
use anyhow::{Context, Result, bail, ensure};
use base::Exit;
use base::time::wait_until_readable;
use claude::interactive::flags::Flag;
use claude::interactive::screen::Screen;
use claude::sessions::{Session, Status};
use config::paths::ServerState;
use rustix::process::Signal;
use std::fs::File;
use std::io::ErrorKind;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixListener;
use std::path::Path;
use std::time::{Duration, Instant};

/// For a keeper to start or to stop Claude Code.
const PATIENCE: Duration = Duration::from_secs(30);
/// For a step that takes a running keeper or tmux server no time.
const BRIEFLY: Duration = Duration::from_secs(10);

/// Dropping it ends the session and waits until nothing is left. Its descriptor becomes readable
/// when Claude Code exits.
pub struct Lease {
    link: Link,
    held: Held,
    exited: bool,
    kept: bool,
    _locks: (Folder, File),
}

impl Lease {
    /// Starts a tmux server, in it `helper` as the keeper, and under that Claude Code.
    pub fn start(folder: Folder, helper: &Path, launch: &Launch) -> Result<Lease> {
        let path = folder.path().to_owned();
        let started = || {
            let deadline = Instant::now() + PATIENCE;
            let listener =
                base::socket::at(&path.join(STARTER_SOCKET), |at| UnixListener::bind(at))?;
            let keeper = [helper, HELPER_FLAG.as_ref(), KEEPER.as_ref(), &path];
            folder::server(&path)?.start_private("claude", &keeper)?;
            wait_until_readable(listener.as_fd(), deadline)
                .with_context(|| format!("{} did not start in tmux", helper.display()))?;
            let mut link = Link::Current(Box::new(ipc::Connection::calling(listener.accept()?.0)?));
            let log = ServerState::beside(tmux::Server::users().socket()).log();
            link.send(&Request::Start { launch: Box::new(launch.clone()), log }, deadline)?;
            let held = await_running(&mut link, &path, deadline)?;
            Lease::new(link, held, folder)
        };
        started().inspect_err(|_| cleanup::clear(&path))
    }

    /// Takes over a kept session.
    pub fn take(kept: &Held) -> Result<Lease> {
        let (folder, deadline) = (Folder::open(&kept.folder)?, kept.limit(BRIEFLY));
        let mut link = Link::request_lease(&kept.folder, &kept.record, deadline)
            .context("the session is ending; try again")?;
        let held = await_running(&mut link, &kept.folder, deadline)?;
        Lease::new(link, held.until(kept.deadline()), folder)
    }

    fn new(link: Link, held: Held, folder: Folder) -> Result<Lease> {
        let mark = File::create(folder.path().join(LEASE_FILE))?;
        mark.lock_shared()?;
        Ok(Lease { link, held, exited: false, kept: false, _locks: (folder, mark) })
    }

    /// As [`Held::until`].
    pub fn until(mut self, deadline: Option<Instant>) -> Lease {
        self.held = self.held.clone().until(deadline);
        self
    }

    pub fn held(&self) -> &Held {
        &self.held
    }

    /// Whether Claude Code, or the keeper, is gone.
    pub fn has_exited(&mut self) -> bool {
        let is_silent = |error: std::io::Error| error.kind() == ErrorKind::TimedOut;
        self.exited = self.exited || !self.link.receive(Instant::now()).is_err_and(is_silent);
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

    /// The screen for a failure's report, even past the deadline.
    pub fn last_screen(&self) -> Result<Screen> {
        self.resume_stopped();
        self.held.clone().until(Some(Instant::now() + BRIEFLY)).screen()
    }

    /// Ends Claude Code, which writes its last rows.
    pub fn stop(&mut self) {
        let deadline = Instant::now() + PATIENCE;
        self.resume_stopped();
        if !std::mem::replace(&mut self.exited, true) {
            // A keeper that does not answer is ended as the lease is dropped.
            let _ =
                self.link.send(&Request::Stop, deadline).and_then(|()| self.link.receive(deadline));
        }
    }

    /// Starts Claude Code again on the conversation `id`, with some flags changed.
    pub fn restart(&mut self, id: &str, changed: Vec<Flag>) -> Result<()> {
        self.stop();
        let deadline = self.held.limit(PATIENCE);
        self.link.send(&Request::Restart(id.to_owned(), changed), deadline)?;
        let held = await_running(&mut self.link, &self.held.folder, deadline)?;
        (self.held, self.exited) = (held.until(self.held.deadline()), false);
        Ok(())
    }

    /// Leaves the session alive until it has idled for `limit`.
    pub fn keep(mut self, limit: Option<Duration>) {
        let deadline = self.held.limit(BRIEFLY);
        self.kept = !self.has_exited() && self.link.send(&Request::Keep(limit), deadline).is_ok();
    }

    /// Waits until a new session is past its start-up dialogs, or `go_on` fails.
    pub fn wait_until_ready(&mut self, go_on: impl Fn() -> Result<()>) -> Result<Session> {
        let (mut startup, began) = (Startup::default(), Instant::now());
        loop {
            go_on()?;
            let session = self.held.session();
            if self.has_exited() {
                return Err(self.why_exited());
            }
            startup.check(&self.held, session.as_ref())?;
            if let Some(session) =
                session.filter(|one| !matches!(one.status, Status::Starting | Status::Waiting))
            {
                return Ok(session);
            }
            ensure!(began.elapsed() < 2 * PATIENCE, "Claude Code did not start in time; try again");
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    /// A stopped keeper or server would never end the session.
    fn resume_stopped(&self) {
        let record = &self.held.record;
        record
            .keeper
            .iter()
            .chain([&record.server])
            .for_each(|one| terminate::signal(one, Signal::CONT));
    }
}

fn await_running(link: &mut Link, folder: &Path, deadline: Instant) -> Result<Held> {
    match link.receive(deadline) {
        Ok(Report::Running) => Held::at(folder),
        Ok(Report::Refused(reason)) => bail!("{reason}"),
        Err(error) if error.kind() == ErrorKind::TimedOut => Err(Exit::OutOfTime
            .because("the session's keeper does not answer; if it is stopped, send it SIGCONT")),
        _ => bail!("the session ended; try again"),
    }
}

impl AsFd for Lease {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.link.as_fd()
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if self.kept {
            // Once the keeper has closed, the next driver can have the lease.
            self.link.close(self.held.limit(BRIEFLY));
            return;
        }
        self.resume_stopped();
        self.link.close(Instant::now() + PATIENCE);
        if self.held.folder.exists() {
            cleanup::clear(&self.held.folder);
        }
        // Either may outlast the other.
        for process in self.held.record.keeper.iter().chain([&self.held.record.server]) {
            terminate::wait_for_exit(process, BRIEFLY);
        }
    }
}
