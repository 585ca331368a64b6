//! How a recorder is started through `pipe-pane`, and how its starter learns that it is up.

use super::log::Log;
use super::pane::Pane;
use crate::store::{self, RECORDER, STARTED};
use crate::tty::Tty;
use anyhow::{Context, Result, bail, ensure};
use std::os::unix::net::UnixDatagram;
use std::path::Path;
use std::time::{Duration, Instant};
use tmux::{PaneId, Script};

const PATIENCE: Duration = Duration::from_secs(20);

#[derive(Clone, Copy, PartialEq)]
pub enum Arrival {
    /// The recorder sees the shell's first byte.
    WithShell,
    Late,
}

/// Adds the commands that tag a pane and give it a recorder.
pub fn attach(script: Script, dir: &Path, pane: &PaneId, arrival: Arrival) -> Script {
    let program = base::quote::posix(&dir.join(RECORDER).to_string_lossy());
    // pipe-pane expands its command with strftime too.
    let program = tmux::literal(&program).replace('%', "%%");
    let late = u8::from(arrival == Arrival::Late);
    let facts = "'#{pane_id}' #{pane_pid} #{pane_tty} #{alternate_on} #{keypad_cursor_flag}";
    script
        .then(["set-option", "-p", "-t", pane.as_str(), tmux::Pane::TAG, store::id_of(dir)])
        .then(["pipe-pane", "-IO", "-t", pane.as_str(), &format!("exec {program} {facts} {late}")])
}

/// The pane that [`attach`] described in our arguments.
pub(super) fn pane_from_arguments(dir: &Path) -> Result<(Pane, Arrival)> {
    let arguments: Vec<String> =
        std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    let [id, pid, tty, alternate, arrows, late] = &arguments[..] else {
        bail!("only tmux starts a recorder")
    };
    let mut pane = Pane {
        id: PaneId::parse(id).context("tmux named no pane")?,
        pid: pid.parse()?,
        tty: Tty::open(tty.as_ref()).with_context(|| format!("cannot open {tty}"))?,
        tty_path: tty.into(),
        log: Log::new(dir),
        alternate: alternate == "1",
        switches: Default::default(),
        application_arrows: arrows == "1",
        last_output: Instant::now(),
    };
    if late == "0" {
        return Ok((pane, Arrival::WithShell));
    }
    if !pane.alternate {
        let shown = store::server_of(dir)?.text_before_cursor(&pane.id)?;
        pane.log.append(shown.replace('\n', "\r\n").as_bytes());
    }
    Ok((pane, Arrival::Late))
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
