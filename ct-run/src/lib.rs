//! Runs a command in a named, visible window, and gives its output and exit code.
//!
//! It sends the command as a [`Job`] to the window's recorder, which queues it and gives it to the
//! shell. [`client::follow`] prints what comes back, and [`client::conclude`] picks the exit code.

mod input;

use anyhow::{Context, Result, ensure};
use base::signals::{SIGINT, SIGTERM, Signals};
use base::{Exit, OrExit};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};
use windows::client::{self, Plan, Printer, Streaming};
use windows::protocol::{Job, Request};
use windows::{Prompt, ServerArgs, SharedSession, Target};

const EXAMPLES: &str = "\
Examples:
  ct-run build -- cargo build
  ct-run build -t 600 'make && make test'
  ct-run web --until 'listening on' -- npm run dev
  ct-run build < script.sh

Exit codes: the command's own; or, with a message on stderr, 2 (nothing was run), 124 (still
running: do not run it again), 125 (the window was lost) or 130 (interrupted).";

/// Run a command in a named tmux window that a person can watch and type into
#[derive(clap::Parser)]
#[command(name = "ct-run", version, after_help = EXAMPLES)]
pub struct Args {
    /// The window, opened if it is missing
    #[arg(value_name = "NAME")]
    window: Target,
    /// Stop waiting after this long; the command runs on
    #[arg(short, long, value_name = "SEC", default_value = "120", value_parser = base::time::seconds)]
    timeout: Duration,
    /// Type into a shell's prompt behind ssh or the like; also lifts CLAUDE_TERM_MAXLEN
    #[arg(short, long)]
    force: bool,
    /// When the command asks for input, wait for the person to answer
    #[arg(short, long)]
    wait: bool,
    /// Move the window to this directory first
    #[arg(short = 'C', long, value_name = "DIR")]
    directory: Option<PathBuf>,
    /// Print one JSON object: window, run, state, exit_code, output, duration_ms
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    server: ServerArgs,
    /// Words, joined by spaces, for the window's shell; without any, stdin is read
    #[arg(value_name = "CMD", trailing_var_arg = true)]
    command: Vec<String>,
}

pub fn run(args: Args, out: &mut dyn Write) -> Result<ExitCode> {
    let command = input::command(&args.command, args.force)?;
    let deadline = Instant::now() + args.timeout;
    let session = SharedSession::from_env()?.until(deadline);
    let directory =
        args.directory.as_deref().map(|dir| destination(dir, args.force)).transpose()?;
    let signals = Signals::catch(&[SIGINT, SIGTERM])?;
    let start_in = directory.as_deref().map(Path::new).filter(|dir| dir.is_dir());

    let request = Request::Run(Job {
        directory: directory.clone(),
        force: args.force,
        patient: args.wait,
        ..Job::new(command)
    });
    let tell = |prompt: &Prompt| {
        let attach = session.attach_command_for(&args.window);
        base::note(format_args!(
            "window {} is {prompt}; the person can answer there (`{attach}`)",
            args.window
        ));
    };
    let plan = Plan {
        deadline: Some(deadline),
        streaming: if args.json { Streaming::Final } else { Streaming::Held },
        until: args.server.until.as_ref(),
        with_screen: args.server.until.is_some(),
        stop_when_started: args.server.detach,
        stop_at_prompt: !args.wait,
        on_prompt: Some(&tell),
        signals: Some(&signals),
        ..Plan::default()
    };
    let mut printer = Printer::new(out, &args.window, args.json);
    let (_, outcome) =
        session.in_window(&args.window, start_in.unwrap_or(&session.directory), |window| {
            window.require_open_to_caller(&args.window)?;
            if signals.take() {
                return Err(Exit::Interrupted.because("interrupted; nothing was run"));
            }
            client::follow(window, &request, &plan, &mut |text| printer.print(text))
        })?;
    printer.close(&outcome).or_exit(Exit::Lost)?;
    client::conclude(&outcome, &session, &args.window, plan.until.is_some())
}

/// With `force` the directory may be on another machine, so only that shell can check it.
fn destination(dir: &Path, force: bool) -> Result<String> {
    ensure!(force || dir.is_dir(), "{} is not a directory; give -C one that exists", dir.display());
    let dir = if dir.is_dir() { std::path::absolute(dir)? } else { dir.to_owned() };
    // A shell's `cd` takes `link/..` to the link's own parent, unlike the system.
    let dir =
        if dir.iter().any(|part| part == "..") { dir.canonicalize().unwrap_or(dir) } else { dir };
    dir.into_os_string()
        .into_string()
        .ok()
        .context("the path of -C is not UTF-8; cd there in the command")
}
