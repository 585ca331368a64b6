//! How a recorder is started through `pipe-pane`, and how its starter learns that it is up.

use crate::store::{self, STARTED};
use anyhow::{Context, Result, ensure};
use std::os::unix::net::UnixDatagram;
use std::path::{Path, PathBuf};
use std::time::Duration;
use tmux::{PaneId, Script};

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
    let sibling = std::env::current_exe().and_then(|own| own.canonicalize());
    let sibling = sibling.ok().and_then(|own| base::program::find(own.with_file_name(PROGRAM)));
    sibling.or_else(|| base::program::find(PROGRAM)).with_context(|| {
        format!("{PROGRAM} is neither beside this program nor on PATH; install claude-term again")
    })
}

/// Adds the commands that tag a pane and give it a recorder.
pub fn attach(script: Script, dir: &Path, pane: &PaneId, arrival: Arrival) -> Result<Script> {
    // pipe-pane expands its command with strftime too.
    let word = |path: &Path| {
        tmux::literal(&base::quote::posix(&path.to_string_lossy())).replace('%', "%%")
    };
    let arrival = if arrival == Arrival::Late { "late" } else { "with-shell" };
    let facts = "'#{pane_id}' #{pane_pid} #{pane_tty} #{alternate_on} #{keypad_cursor_flag}";
    let command = format!("exec {} record {} {arrival} {facts}", word(&program()?), word(dir));
    Ok(script
        .then(["set-option", "-p", "-t", pane.as_str(), tmux::Pane::TAG, store::id_of(dir)])
        .then(["pipe-pane", "-IO", "-t", pane.as_str(), &command]))
}

/// Runs `start`, and waits for the recorder that it leads to.
pub fn await_start(dir: &Path, start: impl FnOnce() -> Result<()>) -> Result<()> {
    let path = dir.join(STARTED);
    let _ = std::fs::remove_file(&path);
    let socket = base::socket::at(&path, |path| UnixDatagram::bind(path))?;
    socket.set_read_timeout(Some(PATIENCE))?;
    start()?;
    let mut failure = [0; 1024];
    let length = socket
        .recv(&mut failure)
        .context("the recorder did not start; see `tmux show-messages`")?;
    let _ = std::fs::remove_file(&path);
    ensure!(length == 0, "{}", String::from_utf8_lossy(&failure[..length]));
    Ok(())
}

/// Tells [`await_start`] what failed; nothing, if all is well.
pub fn announce(dir: &Path, failure: &str) {
    let send = |path: &Path| UnixDatagram::unbound()?.send_to(failure.as_bytes(), path);
    let _ = base::socket::at(&dir.join(STARTED), send);
}
