//! A connection to the watcher, and how one is started when there is none. Every wait here has a
//! limit, so a watcher that is stopped hangs nobody.

use crate::address::Address;
use crate::protocol::{Event, Request, Status};
use anyhow::{Result, anyhow, bail, ensure};
use ipc::Connection;
use rustix::event::{PollFd, PollFlags};
use rustix::process::Signal;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::fd::BorrowedFd;
use std::path::PathBuf;
use std::time::{Duration, Instant};
use tmux::Server;
use windows::SharedSession;

const PROGRAM: &str = "handoff-exec";
const USUAL_LIMIT: Duration = Duration::from_secs(10);
const RETRY: Duration = Duration::from_millis(1);
/// A window that we have just opened is not looked for again so soon: tmux would slow its start.
const STARTING: Duration = Duration::from_millis(200);

/// How long to wait for a watcher to start or to answer.
#[derive(Clone, Copy)]
pub struct Patience<'a> {
    pub deadline: Instant,
    /// The wait also ends once this is readable.
    pub cancel: Option<BorrowedFd<'a>>,
}

impl Patience<'_> {
    pub fn usual() -> Patience<'static> {
        Patience::of(USUAL_LIMIT)
    }

    pub fn of(limit: Duration) -> Patience<'static> {
        Patience { deadline: Instant::now() + limit, cancel: None }
    }

    /// Waits for `socket`, or a moment if there is none. False once patience has run out.
    fn wait(&self, socket: Option<PollFd>) -> bool {
        let until = if socket.is_some() { self.deadline } else { Instant::now() + RETRY };
        let cancel = self.cancel.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN));
        let mut fds: Vec<_> = cancel.into_iter().chain(socket).collect();
        Instant::now() < self.deadline
            && base::time::poll_until(&mut fds, Some(until)).is_ok()
            && (self.cancel.is_none() || fds[0].revents().is_empty())
    }
}

pub struct Link {
    pub connection: Connection,
    /// As the watcher gave it on connecting.
    pub status: Status,
}

/// The error for a watcher that is there, but stopped or stuck.
#[derive(Debug)]
pub struct NoAnswer;

impl Link {
    /// None if no watcher is running.
    pub fn connect(server: &Server, patience: Patience) -> Result<Option<Link>> {
        let address = Address::of(server);
        let mut connection = loop {
            match Connection::connect(&address.socket(), patience.deadline) {
                Ok(connection) => break connection,
                Err(error) if error.kind() == ErrorKind::TimedOut => bail!(NoAnswer),
                Err(error) if !is_absence(&error) => {
                    bail!("cannot reach the watcher at {}: {error}", address.socket().display())
                }
                Err(_) if !address.signal_watcher(Signal::WINCH) => return Ok(None),
                Err(_) => ensure!(patience.wait(None), NoAnswer),
            }
        };
        Ok(match next_event(&mut connection, patience)? {
            Some(Event::Hello(status)) => Some(Link { connection, status }),
            _ => None,
        })
    }

    /// Connects, first starting a watcher in the `handoff` window if none is running.
    pub fn connect_or_start(
        session: &SharedSession,
        keys: bool,
        patience: Patience,
    ) -> Result<Link> {
        if let Some(link) = Link::connect(&session.server, patience)? {
            return Ok(link);
        }
        let starting = Address::of(&session.server).lock_start(patience.deadline)?;
        Link::start(session, keys, patience, starting)
    }

    /// Another client may have started one while this one waited for the lock.
    fn start(
        session: &SharedSession,
        keys: bool,
        patience: Patience,
        _starting: File,
    ) -> Result<Link> {
        let arguments =
            ["start", "--in-window"].into_iter().chain((!keys).then_some("--no-attend"));
        let arguments: Vec<_> = arguments.map(Into::into).collect();
        let mut opened: Option<Instant> = None;
        loop {
            if let Some(link) = Link::connect(&session.server, patience)? {
                return Ok(link);
            }
            // Asked again, because the window that is found may be a stopped watcher's.
            if opened.is_none_or(|opened| opened.elapsed() > STARTING) {
                let (window, is_new) =
                    session.find_or_create_handoff(program()?, arguments.clone())?;
                ensure!(
                    !window.is_private(),
                    "a window of the person's own is called handoff; rename it, or run \
                     `handoff-exec start --foreground` in a terminal"
                );
                opened = is_new.then(Instant::now);
            }
            ensure!(
                patience.wait(None),
                "no watcher came up in window handoff; close it with `claude-term kill handoff`, \
                 or run `handoff-exec start --foreground` in a terminal"
            );
        }
    }

    /// Whether it is a watcher of the first release, which knows only `Run`, `Stop` and `GiveWay`.
    pub fn is_first_version(&self) -> bool {
        self.connection.version() == Some(ipc::FIRST_VERSION)
    }

    /// Sends a request and gives the next event. None if the watcher has gone.
    pub fn ask(&mut self, request: &Request, patience: Patience) -> Result<Option<Event>> {
        self.connection.queue(request);
        next_event(&mut self.connection, patience)
    }

    /// Has this watcher give way to a new one in the `handoff` window, as in [`Link::take_over`].
    pub fn replace(self, session: &SharedSession, keys: bool, asked: fn(&Status)) -> Result<Link> {
        let starting = Address::of(&session.server).lock_start(Patience::usual().deadline)?;
        // Another client may have replaced it while this one waited for the lock.
        let found = Link::connect(&session.server, Patience::usual())?;
        if let Some(link) = found.filter(|link| link.status.pid == self.status.pid) {
            link.take_over(asked)?;
        }
        Link::start(session, keys, Patience::usual(), starting)
    }

    /// Waits until the watcher has gone.
    pub fn stop(mut self) -> Result<()> {
        self.connection.queue(&Request::Stop);
        self.await_end(Some(Patience::usual().deadline)).map(drop)
    }

    /// Waits until the watcher has finished its command and gone, and gives its last status.
    /// `asked` is called before the wait.
    pub fn take_over(mut self, asked: fn(&Status)) -> Result<Status> {
        self.connection.queue(&Request::GiveWay);
        // Sent first, since a person who is told of the wait may end the command at once.
        self.connection.flush();
        asked(&self.status);
        let deadline = self.status.current.is_none().then(|| Patience::usual().deadline);
        self.await_end(deadline)
    }

    fn await_end(mut self, deadline: Option<Instant>) -> Result<Status> {
        loop {
            match self.connection.receive_message(deadline) {
                Ok(Event::Hello(last)) => self.status = last,
                Ok(_) => {}
                Err(error) if error.kind() == ErrorKind::TimedOut => bail!(NoAnswer),
                Err(_) => return Ok(self.status),
            }
        }
    }
}

/// None if the watcher has gone.
fn next_event(connection: &mut Connection, patience: Patience) -> Result<Option<Event>> {
    loop {
        connection.exchange();
        while let Some(frame) = connection.take() {
            match frame {
                ipc::Frame::Message(event) => return Ok(Some(event)),
                ipc::Frame::Bytes(_) => {}
                ipc::Frame::NotUnderstood => return Err(too_old()),
            }
        }
        if connection.is_closed() {
            return Ok(None);
        }
        ensure!(patience.wait(Some(connection.poll_fd())), NoAnswer);
    }
}

pub(crate) fn too_old() -> anyhow::Error {
    anyhow!("the watcher is too old for that; end it with `handoff-exec stop` once it is idle")
}

fn is_absence(error: &io::Error) -> bool {
    use ErrorKind::{ConnectionRefused, ConnectionReset, NotFound};
    matches!(error.kind(), NotFound | ConnectionRefused | ConnectionReset)
}

/// The binaries are installed side by side.
pub fn program() -> Result<PathBuf> {
    let program = std::env::current_exe()?.canonicalize()?.with_file_name(PROGRAM);
    ensure!(program.is_file(), "{} is missing; run `claude-term install`", program.display());
    Ok(program)
}

impl std::fmt::Display for NoAnswer {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("the watcher does not answer; resume it, or end it with `handoff-exec stop`")
    }
}

impl std::error::Error for NoAnswer {}
