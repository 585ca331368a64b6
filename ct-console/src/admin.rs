//! `pair`, `devices` and `revoke`, and the private socket through which they reach the server.

use crate::access::{Devices, qr_code};
use crate::server::{Console, take_lock};
use anyhow::{Context, Result, anyhow};
use base::log::OrLog;
use ipc::{Connection, Listener};
use rustix::event::{PollFd, PollFlags};
use serde::{Deserialize, Serialize};
use std::fs;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant, UNIX_EPOCH};

const SOCKET: &str = "socket";
const VERSION: u32 = 2;
const PATIENCE: Duration = Duration::from_secs(10);
/// The light margin that a scanner needs around a QR code.
const QUIET_ZONE: usize = 2;

#[derive(Serialize, Deserialize)]
enum AdminRequest {
    Pair,
    Revoke { id: String },
}

/// Pairing links, if those were asked for; or why it failed.
type AdminReply = Result<Vec<String>, String>;

pub fn pair(folder: &Path, out: &mut dyn Write) -> Result<()> {
    show_links(&ask_for_links(folder)?, out)
}

pub fn ask_for_links(folder: &Path) -> Result<Vec<String>> {
    ask(folder, &AdminRequest::Pair)
}

pub fn list_devices(folder: &Path, out: &mut dyn Write) -> Result<()> {
    let devices = Devices::load(folder)?;
    if devices.all().next().is_none() {
        base::note("no device is paired; `ct-console pair` pairs one");
    }
    for device in devices.all() {
        let paired = UNIX_EPOCH + Duration::from_millis(device.paired);
        let time = humantime::format_rfc3339_seconds(paired);
        writeln!(out, "{}  {:.10}  {}", device.id, time.to_string(), device.name)?;
    }
    Ok(())
}

pub fn revoke(folder: &Path, id: &str) -> Result<()> {
    match take_lock(folder)? {
        Some(_no_server_runs) => Devices::load(folder)?.remove(id),
        None => ask(folder, &AdminRequest::Revoke { id: id.to_owned() }).map(drop),
    }
}

/// Removes the paired devices and all else that the console keeps, unless it still runs.
pub fn uninstall_state(folder: &Path, dry_run: bool, out: &mut dyn Write) -> Result<()> {
    if !folder.exists() {
        return Ok(());
    }
    if dry_run {
        return Ok(writeln!(out, "would remove {}", folder.display())?);
    }
    let Some(_no_server_runs) = take_lock(folder)? else {
        let folder = folder.display();
        return Ok(writeln!(
            out,
            "The console still runs; stop it with Ctrl-C, and remove {folder} to unpair its devices."
        )?);
    };
    fs::remove_dir_all(folder).with_context(|| format!("cannot remove {}", folder.display()))?;
    // The installer left the folder above for this one's sake.
    let _ = folder.parent().map(fs::remove_dir);
    Ok(())
}

/// The links go to stdout. A terminal also gets a QR code, if a phone has a way in.
pub fn show_links(links: &[String], out: &mut dyn Write) -> Result<()> {
    links.iter().try_for_each(|link| writeln!(out, "{link}"))?;
    out.flush()?;
    if io::stdout().is_terminal() {
        if let Some(through_proxy) = links.get(1) {
            write!(out, "\n{}\n", drawn(&qr_code(through_proxy)?))?;
            out.flush()?;
        }
        base::note("open the link to pair a browser; it works once, for five minutes");
        if links.len() == 1 {
            base::note("a phone needs a proxy and --host; see `ct-console --help`");
        }
    }
    Ok(())
}

/// Two rows of modules to a line, black on white whatever the terminal's colours.
fn drawn(modules: &[Vec<bool>]) -> String {
    let size = modules.len() + 2 * QUIET_ZONE;
    let is_dark = |x: usize, y: usize| {
        let row = modules.get(y.wrapping_sub(QUIET_ZONE));
        row.and_then(|row| row.get(x.wrapping_sub(QUIET_ZONE))) == Some(&true)
    };
    let line = |y| {
        let block = |x| match (is_dark(x, y), is_dark(x, y + 1)) {
            (true, true) => '█',
            (true, false) => '▀',
            (false, true) => '▄',
            (false, false) => ' ',
        };
        format!("\x1b[38;5;16;48;5;231m{}\x1b[m\n", (0..size).map(block).collect::<String>())
    };
    (0..size).step_by(2).map(line).collect()
}

fn ask(folder: &Path, request: &AdminRequest) -> Result<Vec<String>> {
    let deadline = Instant::now() + PATIENCE;
    let mut server = Connection::connect(&folder.join(SOCKET), deadline)
        .map_err(|_| anyhow!("no console is running; start one with `ct-console`"))?;
    let reply = server
        .send(request, deadline)
        .and_then(|()| server.receive_message::<AdminReply>(Some(deadline)))
        .map_err(|error| anyhow!("the console does not answer ({error}); start it again"))?;
    reply.map_err(anyhow::Error::msg)
}

pub fn listen(console: Arc<Console>) -> Result<()> {
    let path = console.folder.join(SOCKET);
    let listener = Listener::bind(&path, VERSION)
        .with_context(|| format!("cannot listen on {}", path.display()))?;
    std::thread::spawn(move || {
        while base::time::poll_until(&mut [PollFd::new(&listener, PollFlags::IN)], None).is_ok() {
            if let Some(client) = listener.accept() {
                let console = console.clone();
                std::thread::spawn(move || answer(client, &console).or_log("answer a command"));
            }
        }
    });
    Ok(())
}

fn answer(mut client: Connection, console: &Console) -> io::Result<()> {
    let deadline = Instant::now() + PATIENCE;
    let done = match client.receive_message(Some(deadline))? {
        AdminRequest::Pair => console.pairing_links(),
        AdminRequest::Revoke { id } => console.revoke(&id).map(|()| Vec::new()),
    };
    let reply: AdminReply = done.map_err(|error| format!("{error:#}"));
    client.send(&reply, deadline)
}
