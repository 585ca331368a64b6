//! Starts the server, holds what its pages share, and stops it.

use crate::access::{Devices, Hosts, Pairing};
use crate::http::{self, Strangers};
use crate::once::Ledger;
use crate::views::Sources;
use crate::{Address, admin, limits, lock};
use anyhow::{Context, Result, anyhow, ensure};
use base::log::OrLog;
use claude::Caller;
use claude::sessions::Sessions;
use config::paths::ServerState;
use std::fs::{self, File};
use std::io::Write;
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{Semaphore, watch};

const DEFAULT_PORT: u16 = 7420;
/// How long a prompt or verdict that is under way may take to finish once we are told to stop.
const LAST_ACTIONS: Duration = Duration::from_secs(15);
/// How long a thread waits for more work, so that all have gone soon after a page has loaded.
const SPARE_THREAD: Duration = Duration::from_secs(1);

pub struct Console {
    pub folder: PathBuf,
    pub hosts: Hosts,
    pub sessions: Sessions,
    /// A paired device speaks for whoever started the console, who must be the person.
    pub caller: Caller,
    /// Each page watches this, to learn at once that it was revoked.
    pub devices: watch::Sender<Devices>,
    pub pairing: Mutex<Pairing>,
    pub strangers: Strangers,
    pub pages: Semaphore,
    pub ledger: Ledger,
    pub sources: Sources,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Startup {
    Quiet,
    PrintLink,
    OpenBrowser,
}

impl Console {
    /// One new code, as a link for each of our addresses. A browser sends no fragment to a proxy.
    pub fn pairing_links(&self) -> Result<Vec<String>> {
        let code = lock(&self.pairing).issue(SystemTime::now())?;
        Ok(self.hosts.urls().iter().map(|url| format!("{url}/#pair={code}")).collect())
    }

    /// No open code outlives it, since the device may have asked for one to come back with.
    pub fn revoke(&self, device: &str) -> Result<()> {
        self.change_devices(|devices| {
            *lock(&self.pairing) = Pairing::default();
            devices.remove(device)
        })
    }

    pub fn change_devices<T>(&self, change: impl FnOnce(&mut Devices) -> Result<T>) -> Result<T> {
        let mut result = Err(anyhow!("the devices were not changed"));
        self.devices.send_modify(|devices| result = change(devices));
        result
    }
}

/// Held by the one process that may write the folder. `None` if another has it.
pub fn take_lock(folder: &Path) -> Result<Option<File>> {
    base::files::private_dir(folder)?;
    let file = File::create(folder.join("lock")).context("cannot create the console's lock")?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(fs::TryLockError::WouldBlock) => Ok(None),
        Err(fs::TryLockError::Error(error)) => Err(error).context("cannot lock the console"),
    }
}

pub fn serve(
    folder: &Path,
    address: Address,
    startup: Startup,
    caller: Caller,
    out: &mut dyn Write,
) -> Result<()> {
    let Some(_lock) = take_lock(folder)? else {
        ensure!(
            address.port.is_none() && address.hosts.is_empty() && startup != Startup::Quiet,
            "a console is running already; stop it first, or get a link with `ct-console pair`"
        );
        base::note("a console is running already");
        return announce(&admin::ask_for_links(folder)?, startup, out);
    };
    let port = address.port.unwrap_or(DEFAULT_PORT);
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
        .map_err(|error| anyhow!("cannot listen on port {port}: {error}; choose another --port"))?;
    listener.set_nonblocking(true)?;
    base::log::start(ServerState::beside(tmux::Server::users().socket()).log(), "console");
    follow::allow_many_files();
    let console = Arc::new(Console {
        folder: folder.to_owned(),
        hosts: Hosts::new(listener.local_addr()?.port(), address.hosts),
        sessions: Sessions::users()?,
        caller,
        devices: watch::Sender::new(Devices::load(folder)?),
        pairing: Mutex::default(),
        strangers: Strangers::default(),
        pages: Semaphore::new(limits::PAGES),
        ledger: Ledger::load(folder),
        sources: Sources::default(),
    });
    admin::listen(console.clone())?;
    // Notifications link to the page, and are read on a phone if there is a way in for one.
    let (url_file, urls) = (folder.join("url"), console.hosts.urls());
    base::files::write_atomically(&url_file, urls.get(1).unwrap_or(&urls[0]).as_bytes())?;

    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime = runtime.enable_all().thread_keep_alive(SPARE_THREAD).build()?;
    let served = runtime.block_on(async {
        let (listener, stop) = (tokio::net::TcpListener::from_std(listener)?, stop_signal()?);
        if startup != Startup::Quiet {
            announce(&console.pairing_links()?, startup, out)?;
        }
        tokio::select! {
            () = http::serve(listener, console.clone()) => Ok(()),
            () = stop => Ok(()),
        }
    });
    runtime.shutdown_timeout(LAST_ACTIONS);
    fs::remove_file(url_file).or_log("remove the console's address");
    served
}

fn announce(links: &[String], startup: Startup, out: &mut dyn Write) -> Result<()> {
    admin::show_links(links, out)?;
    let page = links.first().and_then(|link| link.split('#').next());
    if let (Startup::OpenBrowser, Some(page)) = (startup, page) {
        open_browser(page);
    }
    Ok(())
}

/// The browser is given no code, since any program can read another's arguments.
fn open_browser(url: &str) {
    let has_desktop = ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|v| std::env::var_os(v).is_some());
    let mut opener = match cfg!(target_os = "macos") {
        true => Command::new("open"),
        false if has_desktop => Command::new("xdg-open"),
        false => return,
    };
    opener.arg(url).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    // Or Ctrl-C for the console would also end a browser that this starts.
    std::os::unix::process::CommandExt::process_group(&mut opener, 0);
    std::thread::spawn(move || opener.status().or_log("open a browser"));
}

fn stop_signal() -> Result<impl Future<Output = ()>> {
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut suspend = signal(SignalKind::from_raw(rustix::process::Signal::TSTP.as_raw()))?;
    Ok(async move {
        loop {
            tokio::select! {
                _ = interrupt.recv() => return,
                _ = terminate.recv() => return,
                _ = suspend.recv() => base::note(
                    "not suspended, since tmux would hold up the terminals that a page shows; \
                     Ctrl-C ends the console"
                ),
            }
        }
    })
}
