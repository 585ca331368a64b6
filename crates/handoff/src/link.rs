//! The way to the one watcher of a tmux server, and how one is started when there is none.

use crate::protocol::{Event, Request, Status};
use anyhow::{Context, Result, bail, ensure};
use rustix::event::{PollFd, PollFlags};
use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::{Duration, Instant};
use windows::Session;
use windows::protocol::{self, Frame, Inbox};

const PROGRAM: &str = "handoff-exec";
const PATIENCE: Duration = Duration::from_secs(10);
const RETRY: Duration = Duration::from_millis(1);
/// A window that we have just opened is not looked for again so soon: tmux would slow its start.
const STARTING: Duration = Duration::from_millis(200);

/// The watcher's private folder.
pub struct Folder(PathBuf);

impl Folder {
    pub fn of(session: &Session) -> Folder {
        Folder(session.state_dir().join("handoff"))
    }

    pub fn socket(&self) -> PathBuf {
        self.0.join("socket")
    }

    /// Held by whoever is starting a watcher.
    pub fn lock_start(&self) -> Result<File> {
        let lock = self.open("start.lock")?;
        lock.lock()?;
        Ok(lock)
    }

    /// The watcher locks this for as long as it lives.
    pub fn life_lock(&self) -> Result<File> {
        self.open("watcher.lock")
    }

    fn open(&self, name: &str) -> Result<File> {
        self.0.ancestors().take(2).try_for_each(base::files::private_dir)?;
        let path = self.0.join(name);
        File::create(&path).with_context(|| format!("cannot write {}", path.display()))
    }
}

pub struct Link {
    pub socket: UnixStream,
    pub inbox: Inbox,
    /// As the watcher gave it on connecting.
    pub status: Status,
}

impl Link {
    /// None if no watcher is running.
    pub fn connect(session: &Session) -> Result<Option<Link>> {
        let path = Folder::of(session).socket();
        let socket = match base::socket::at(&path, |path| UnixStream::connect(path)) {
            Ok(socket) => socket,
            Err(error) if is_absence(&error) => return Ok(None),
            Err(error) => bail!("cannot reach the watcher at {}: {error}", path.display()),
        };
        socket.set_read_timeout(Some(PATIENCE))?;
        let mut inbox = Inbox::default();
        let status = loop {
            match inbox.take() {
                Ok(Some(Frame::Message(Event::Hello(status)))) => break status,
                Ok(None) => {}
                _ => bail!("the watcher is of another version; end it with Ctrl-C in its terminal"),
            }
            match inbox.fill(&socket) {
                Ok(true) => {}
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    bail!("the watcher does not answer; resume it, or close its terminal")
                }
                _ => return Ok(None),
            }
        };
        socket.set_read_timeout(None)?;
        Ok(Some(Link { socket, inbox, status }))
    }

    /// Connects, first starting a watcher in the `handoff` window if none is running.
    pub fn connect_or_start(session: &Session, keys: bool) -> Result<Link> {
        match Link::connect(session)? {
            Some(link) => Ok(link),
            None => Link::start(session, keys, Folder::of(session).lock_start()?),
        }
    }

    /// Another caller may have started one while this one waited for the lock.
    pub fn start(session: &Session, keys: bool, _starting: File) -> Result<Link> {
        let deadline = Instant::now() + PATIENCE;
        let arguments =
            ["start", "--in-window"].into_iter().chain((!keys).then_some("--no-attend"));
        let arguments: Vec<_> = arguments.map(Into::into).collect();
        let mut opened: Option<Instant> = None;
        loop {
            if let Some(link) = Link::connect(session)? {
                return Ok(link);
            }
            ensure!(
                Instant::now() < deadline,
                "no watcher came up in window handoff; close it with `claude-term kill handoff`, \
                 or run `handoff-exec start --foreground` in a terminal"
            );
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
            std::thread::sleep(RETRY);
        }
    }

    pub fn send(&mut self, request: &Request) -> io::Result<()> {
        let mut frame = Vec::new();
        protocol::push_message(&mut frame, request);
        self.socket.write_all(&frame)
    }

    pub fn send_output(&mut self, bytes: &[u8]) -> io::Result<()> {
        let mut frame = Vec::new();
        protocol::push_output(&mut frame, bytes);
        self.socket.write_all(&frame)
    }

    /// Reads what has come, without waiting, and tells whether the watcher is still there.
    pub fn read_available(&mut self) -> bool {
        let mut fds = [PollFd::new(&self.socket, PollFlags::IN)];
        base::time::poll_until(&mut fds, Some(Instant::now())).is_ok()
            && (fds[0].revents().is_empty() || self.inbox.fill(&self.socket).unwrap_or(false))
    }

    /// Has this watcher give way to a new one in the `handoff` window.
    pub fn replace(self, session: &Session, keys: bool) -> Result<Link> {
        let (old, starting) = (self.status.pid, Folder::of(session).lock_start()?);
        // Another caller may have replaced it while this one waited for the lock.
        if let Some(link) = Link::connect(session)?.filter(|link| link.status.pid == old) {
            link.take_over();
        }
        Link::start(session, keys, starting)
    }

    /// Waits until the watcher has gone.
    pub fn stop(self) {
        self.end_with(&Request::Stop);
    }

    /// Waits until the watcher has finished its command and gone, and gives its last status.
    pub fn take_over(self) -> Status {
        self.end_with(&Request::GiveWay)
    }

    fn end_with(mut self, request: &Request) -> Status {
        // An error means that it has gone already.
        let _ = self.send(request);
        while self.inbox.fill(&self.socket).unwrap_or(false) {}
        match self.inbox.take() {
            Ok(Some(Frame::Message(Event::Hello(last)))) => last,
            _ => self.status,
        }
    }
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
