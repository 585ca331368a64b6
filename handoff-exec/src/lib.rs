//! `handoff-exec`: runs handed-off commands in front of the person.
//!
//! `watcher` is the long-lived process that does so, and `control` starts, stops and describes it.
//! Whoever asks it for something, `handoff-exec run` included, goes through the `handoff` crate.

mod alone;
mod control;
mod service;
mod watcher;

pub use service::uninstall_with;

use anyhow::Result;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};
use windows::SharedSession;
use windows::shell::Dialect;

const EXAMPLES: &str = "\
Examples:
  handoff-exec start --foreground     answer logins and passwords in this terminal
  handoff-exec start                  answer them in the shared session's `handoff` window
  handoff-exec run -- gh auth login
  handoff-exec status --json";

/// Run handed-off commands in front of the person
#[derive(clap::Parser)]
#[command(name = "handoff-exec", version, after_help = EXAMPLES)]
pub enum Args {
    /// Start the watcher, in the shared session's `handoff` window
    #[command(after_help = EXAMPLES)]
    Start {
        /// Watch in this terminal instead
        #[arg(long)]
        foreground: bool,
        /// Take no keys: serve only flows that need none, such as a browser login
        #[arg(long)]
        no_attend: bool,
        /// This terminal is the `handoff` window
        #[arg(long, hide = true)]
        in_window: bool,
    },
    /// End the watcher, and the command that it is running
    Stop,
    /// Show the watcher, and each project's pending and done counts
    Status {
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Start the watcher at every login, with a systemd or launchd user unit
    Install,
    /// Remove that unit
    Uninstall,
    /// Hand a command to the watcher and wait: its output and exit code
    #[command(after_help = EXAMPLES)]
    Run {
        /// Withdraw the command after this long, and exit 124
        #[arg(short, long, value_name = "SEC", value_parser = base::time::seconds)]
        timeout: Option<Duration>,
        /// The command; its words are joined by spaces
        #[arg(value_name = "CMD", required = true, trailing_var_arg = true)]
        words: Vec<String>,
    },
}

pub fn run(args: Args, out: &mut dyn Write) -> Result<ExitCode> {
    let session = &SharedSession::from_env()?;
    match args {
        Args::Start { no_attend, in_window: true, .. } => {
            watcher::run(&session.server, watcher::Start::InWindow, !no_attend)?;
        }
        Args::Start { no_attend, foreground: true, .. } => {
            watcher::run(&session.server, watcher::Start::Foreground, !no_attend)?;
        }
        Args::Start { no_attend, .. } => control::start(session, !no_attend, out)?,
        Args::Stop => control::stop(&session.server, out)?,
        Args::Status { json } => control::show_status(&session.server, json, out)?,
        Args::Install => service::install(out)?,
        Args::Uninstall => service::uninstall(out)?,
        Args::Run { timeout, words } => return run_one(session, &words.join(" "), timeout, out),
    }
    Ok(ExitCode::SUCCESS)
}

fn run_one(
    session: &SharedSession,
    command: &str,
    timeout: Option<Duration>,
    out: &mut dyn Write,
) -> Result<ExitCode> {
    // The gate reads bash's grammar, so fish and the like must not be the ones to run it.
    let callers = std::env::var("SHELL")
        .ok()
        .filter(|shell| matches!(Dialect::of(shell), Some(Dialect::Bash | Dialect::Zsh)));
    let program = PathBuf::from(callers.as_deref().unwrap_or("bash"));
    let deadline = timeout.map(|timeout| Instant::now() + timeout);
    let call = handoff::Handoff {
        command,
        shell: &program,
        setup: "",
        directory: &session.directory,
        environment: std::env::vars_os().collect(),
        attended: claude::environment::is_attended(),
        timeout,
    };
    let mut print = |text: &str| out.write_all(text.as_bytes()).and_then(|()| out.flush());
    match handoff::hand_off(session, call, &mut print)? {
        handoff::Outcome::Finished(finished) => Ok(finished.code.into()),
        handoff::Outcome::NeedsNobody => alone::run(&program, command, deadline),
    }
}
