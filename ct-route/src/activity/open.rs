//! The way from a call to its project's `activity` window, and how that is opened.

use super::{Event, OPEN, VIEW};
use anyhow::{Context, Result};
use base::files::private_dir;
use config::paths::ServerState;
use ipc::Connection;
use std::fs::File;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::time::{Duration, Instant};
use windows::{Project, SharedSession};

const WINDOW: &str = "activity";
const PATIENCE: Duration = Duration::from_secs(20);

/// It does not wait for tmux: if the window is missing, another process opens it, and passes our
/// connection on.
pub fn connect_or_open(project: &Project) -> Option<Connection> {
    connect(project).or_else(|| {
        let (ours, theirs) = UnixStream::pair().ok()?;
        let mut opener = Command::new(crate::this_program().ok()?);
        opener.arg(OPEN).current_dir(&project.root).process_group(0);
        opener.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).stderr(Stdio::null());
        let mut opener = opener.spawn().ok()?;
        std::thread::spawn(move || opener.wait());
        Connection::calling(ours).ok()
    })
}

fn state() -> ServerState {
    ServerState::beside(tmux::Server::users().socket())
}

fn socket_of(root: &Path) -> PathBuf {
    let session = std::env::var_os("CLAUDE_TERM_SESSION").unwrap_or_default();
    let hash = base::hash::stable(&[session.as_bytes(), root.as_os_str().as_bytes()].join(&0));
    state().activity().join(format!("{hash:x}"))
}

/// Outside a repository, a folder belongs to the project of any folder above it.
fn connect(project: &Project) -> Option<Connection> {
    let mut roots = project.root.ancestors().take_while(|root| project.belongs_to(root));
    let connection =
        roots.find_map(|root| Connection::connect(&socket_of(root), Instant::now()).ok())?;
    private_dir(state().root()).ok().map(|()| connection)
}

/// The opener's `main`. Its stdin is a call's connection.
pub fn open_for_stdin() -> Result<ExitCode> {
    let session = SharedSession::from_env()?;
    private_dir(state().root())?;
    private_dir(&state().activity())?;
    base::log::start(state().log(), WINDOW);
    let opened = open(&session).and_then(|mut window| {
        window.attach([std::io::stdin().as_fd().try_clone_to_owned()?]);
        Ok(window.send(&Event::Adopt, Instant::now() + PATIENCE)?)
    });
    opened
        .inspect_err(|error| base::log::write(format_args!("cannot open the window: {error:#}")))?;
    Ok(ExitCode::SUCCESS)
}

fn open(session: &SharedSession) -> Result<Connection> {
    let one_opener = File::open(state().activity())?;
    one_opener.lock()?;
    if let Some(connection) = connect(&session.project) {
        return Ok(connection);
    }
    let name = WINDOW.parse().map_err(anyhow::Error::msg)?;
    // Its socket has been cleared away, or its program is of a release that had none.
    if let Some(deaf) = session.find(&name, windows::Reach::Project)?
        && deaf.project().is_some_and(|(root, _)| session.project.belongs_to(root))
    {
        let mut deaf = deaf;
        if deaf.pane()?.program == "ct-route" {
            deaf.kill()?;
        }
    }
    let arguments = vec![VIEW.into(), socket_of(&session.project.root).into()];
    session.find_or_create_service(&name, crate::this_program()?, arguments)?;
    let deadline = Instant::now() + PATIENCE;
    let looks = std::iter::repeat_with(|| {
        std::thread::sleep(Duration::from_millis(1));
        connect(&session.project)
    });
    let connection = looks.take_while(|_| Instant::now() < deadline).flatten().next();
    connection.context("another program has the window `activity`")
}
