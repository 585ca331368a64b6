//! `ct-console`: every session, terminal and login on one local page.
//!
//! It is a view over the crates that the other tools use, and keeps no state of theirs.
//!
//! ```text
//! browser ── http ──> the page's own files, and nothing else
//!    └──── socket ──> access: is this a paired device?
//!                       ├── views      what to show, pushed as it changes; `render` shapes it
//!                       └── actions    prompts, verdicts and controls, each done `once`
//! ```
//!
//! The page's script is in `page/`. It builds elements from the trees of `render`, and never parses
//! HTML. tokio serves the sockets on one thread; whatever can block runs on a thread of its own.

mod access;
mod actions;
mod admin;
mod assets;
mod http;
mod images;
mod limits;
mod once;
#[doc(hidden)]
pub mod protocol;
#[doc(hidden)]
pub mod render;
mod server;
mod socket;
mod unit;
mod views;

#[doc(hidden)]
pub use access::{Hosts, PublicHost};
pub use admin::uninstall_state;
pub use unit::UNIT;

use anyhow::Result;
use claude::Caller;
use std::io::Write;
use std::process::ExitCode;

const EXAMPLES: &str = "\
Examples:
  ct-console
      Start, and print a link that
      pairs one browser.
  ct-console --host box.tail1234.ts.net
      Also answer through a proxy,
      such as Tailscale Serve.
  ct-console pair
      Show a QR code for a phone.";

/// Serve a page with every session, terminal and login
#[derive(clap::Parser)]
#[command(name = "ct-console", version, after_help = EXAMPLES)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Args {
    #[command(flatten)]
    address: Address,
    /// Do not open a browser
    #[arg(long)]
    no_open: bool,
    /// Print no pairing link, since stdout is a log
    #[arg(long, hide = true)]
    service: bool,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Args)]
struct Address {
    /// The port on 127.0.0.1; 0 takes a free one [default: 7420]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// A name under which a proxy serves the page; may be repeated
    #[arg(long = "host", value_name = "NAME")]
    hosts: Vec<PublicHost>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print a one-time link and a QR code that pair a device
    Pair,
    /// List the paired devices
    Devices,
    /// Unpair a device, and cut it off at once
    Revoke { id: String },
    /// Start the console at login, with systemd or launchd
    Install(Address),
    /// Remove that unit
    Uninstall,
}

pub fn run(args: Args, out: &mut dyn Write) -> Result<ExitCode> {
    let folder = config::paths::UserState::from_env()?.console();
    match args.command {
        None => {
            let caller = Caller::require_person("the console and its pairing links")?;
            let startup = match (args.service, args.no_open) {
                (true, _) => server::Startup::Quiet,
                (false, true) => server::Startup::PrintLink,
                (false, false) => server::Startup::OpenBrowser,
            };
            server::serve(&folder, args.address, startup, caller, out)?;
        }
        Some(Command::Pair) => {
            Caller::require_person("pairing links")?;
            admin::pair(&folder, out)?;
        }
        Some(Command::Devices) => admin::list_devices(&folder, out)?,
        Some(Command::Revoke { id }) => admin::revoke(&folder, &id)?,
        Some(Command::Install(address)) => {
            Caller::require_person("the console and its pairing links")?;
            unit::install(&folder, &address, out)?;
        }
        Some(Command::Uninstall) => UNIT.uninstall(out)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// A panic on one thread must not lock every page out: what these locks guard stays whole.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// Milliseconds since 1970, which is how the page gets every time.
fn millis(time: std::time::SystemTime) -> u64 {
    time.duration_since(std::time::UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64)
}
