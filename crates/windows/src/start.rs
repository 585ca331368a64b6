//! How a recorder is started through `pipe-pane`, and how its starter learns that it is up.

use crate::store::{Entry, STARTED};
use anyhow::{Context, Result, ensure};
use std::os::unix::net::UnixDatagram;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use tmux::{Pipe, Server};

const PROGRAM: &str = "ct-recorder";
const PATIENCE: Duration = Duration::from_secs(20);

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Arrival {
    /// The recorder sees the shell's first byte.
    WithShell,
    Late,
}

/// The `ct-recorder` that was installed with the running program.
pub fn program() -> Result<PathBuf> {
    sibling(PROGRAM)
}

/// A tool that was installed with the running program.
pub fn sibling(name: &str) -> Result<PathBuf> {
    let sibling = std::env::current_exe().and_then(|own| own.canonicalize());
    let sibling = sibling.ok().and_then(|own| base::program::find(own.with_file_name(name)));
    sibling.or_else(|| base::program::find(name)).with_context(|| {
        format!("{name} is neither beside this program nor on PATH; install claude-term again")
    })
}

/// What gives the pane of this folder a recorder.
pub fn pipe(entry: &Entry, arrival: Arrival) -> Result<Pipe> {
    let word = |path: &Path| base::quote::posix(&path.to_string_lossy());
    let arrival = if arrival == Arrival::Late { "late" } else { "with-shell" };
    // The pipe would have the variables of whoever started the tmux server.
    let config = entry.record.config_dir.as_deref().map(word);
    let config = config.map(|dir| format!("export CLAUDE_CONFIG_DIR={dir}; ")).unwrap_or_default();
    let command =
        format!("{config}exec {} record {} {arrival}", word(&program()?), word(&entry.dir));
    Ok(Pipe { tag: entry.id().to_owned(), note: entry.note(), command })
}

/// Runs `start`, and waits for the recorder that it leads to.
pub fn await_start(server: &Server, dir: &Path, start: impl FnOnce() -> Result<()>) -> Result<()> {
    let path = dir.join(STARTED);
    let _ = std::fs::remove_file(&path);
    let socket = base::socket::at(&path, |path| UnixDatagram::bind(path))?;
    start()?;
    // However short the caller's limit, two programs have to start.
    let deadline = server.limit(PATIENCE).max(Instant::now()) + Duration::from_secs(2);
    let mut failure = [0; 1024];
    let length = base::time::wait_until_readable(&socket, deadline)
        .and_then(|()| socket.recv(&mut failure))
        .map_err(|_| explain(server, "its recorder did not start", "see `tmux show-messages`"))?;
    let _ = std::fs::remove_file(&path);
    ensure!(length == 0, "{}", String::from_utf8_lossy(&failure[..length]));
    Ok(())
}

/// The error for a window that did not come up. tmux's hooks are the likeliest cause, if it has any.
pub(crate) fn explain(server: &Server, what: &str, otherwise: &str) -> anyhow::Error {
    match server.opening_hooks().join("`, `") {
        none if none.is_empty() => anyhow::anyhow!("{what}; {otherwise}"),
        hooks => anyhow::anyhow!(
            "{what}; tmux's hook `{hooks}` may close new windows or take their pipe, so make it skip \
             this session, or else {otherwise}"
        ),
    }
}

/// Tells [`await_start`] what failed; nothing, if all is well.
pub fn announce(dir: &Path, failure: &str) {
    let send = |path: &Path| UnixDatagram::unbound()?.send_to(failure.as_bytes(), path);
    let _ = base::socket::at(&dir.join(STARTED), send);
}
