//! Runs the CMD of `ct-use NAME && CMD` as a new process on window NAME's terminal.
//!
//! This process leaves an [`order::Order`] in the window's folder, and gives the window's shell a
//! fixed line. That starts `in_window`, which runs the command, and then reads its `reply`, by
//! which the shell takes on what the command exported.

mod in_window;
mod memory;
mod order;
mod output;
pub mod own_names;
mod person;
mod reply;
mod variables;

pub use in_window::{IN_WINDOW, run_in_window};

use crate::{UseArgs, rules};
use anyhow::{Context, Result, anyhow, bail};
use base::signals::{SIGHUP, SIGINT, SIGTERM, Signals};
use base::{Exit, OrExit};
use clap::Parser;
use claude::wrapper::Wrapper;
use config::availability;
use order::Order;
use output::Output;
use runner::SessionFolder;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};
use syntax::routed::{PROGRAM, Routed};
use windows::client::{self, End, Outcome, Plan};
use windows::protocol::Request;
use windows::shell::{Command, Dialect, Job};
use windows::{SharedSession, Window};

/// The window whose exported variables reach the session's later calls.
const LASTING_WINDOW: &str = "env";

/// A call that may run: it has passed every check that does not depend on its window.
pub struct RoutedCall<'a> {
    pub args: UseArgs,
    pub command: Command,
    pub wrapper: &'a Wrapper<'a>,
    /// The bash or zsh that Claude Code judged the command for.
    pub shell: PathBuf,
    pub session: SharedSession,
    pub folder: Option<SessionFolder>,
    /// The gate's verdict, if its configuration can be read.
    pub verdict: Option<gate::Verdict>,
}

pub fn run(wrapper: &Wrapper, routed: &Routed) -> Result<ExitCode> {
    let args = <UseArgs>::try_parse_from(
        [PROGRAM].into_iter().chain(routed.arguments.iter().map(String::as_str)),
    );
    let args = args.map_err(|error| {
        anyhow!("nothing was run: {}", error.to_string().trim_start_matches("error: ").trim_end())
    })?;
    let directory = env::current_dir()
        .context("nothing was run: the call's directory is gone; cd to one that exists")?;
    let layers = availability::layers(&directory);
    if let Some(obstacle) = availability::obstacle_under(&directory, &layers) {
        bail!("nothing was run: {}; {}", obstacle.cause(), obstacle.advice());
    }
    rules::require_allowed(&wrapper.command, routed.command, &directory, layers)?;
    let shell = crate::pass::agents_shell();
    if !matches!(Dialect::of(&shell.to_string_lossy()), Some(Dialect::Bash | Dialect::Zsh)) {
        bail!(
            "nothing was run: the call's shell, {}, is neither bash nor zsh; run the command without `ct-use`",
            shell.display()
        );
    }
    let call = RoutedCall {
        args,
        command: Command::new(routed.command.to_owned())?,
        wrapper,
        shell,
        session: SharedSession::from_env()?.keeping_to_job(),
        folder: SessionFolder::current(),
        verdict: gate::Gate::load().ok().map(|gate| gate.judge(routed.command)),
    };
    if call.args.window.is_handoff() { person::hand_off(&call) } else { in_window(&call) }
}

fn in_window(call: &RoutedCall) -> Result<ExitCode> {
    let RoutedCall { args, session, .. } = call;
    let (mut output, mut signal) = (Output::new()?, None);
    let (_, outcome) = session.in_window(&args.window, &session.directory, |window| {
        window.require_open_to_project(&args.window)?;
        if let Some(folder) = &call.folder {
            memory::require_same(folder, session, window)?;
        }
        let mut order = Order::of(call, window).post(window.folder())?;
        let outcome = follow(window, call, order.line()?, &mut output)?;
        order.may_start_later = matches!(outcome.end, End::Satisfied | End::Waiting(_));
        signal = order.fatal_signal();
        Ok(outcome)
    })?;
    if output.finish(!matches!(outcome.end, End::Exited(0) | End::Satisfied)).or_exit(Exit::Lost)? {
        base::note(format_args!(
            "the middle of the output is left out; `ct-read {} -a` has it all",
            args.window
        ));
    }
    let code = client::conclude(&outcome, session, &args.window, args.server.until.is_some())?;
    Ok(signal.map_or(code, crate::plain_call::end_by_signal))
}

fn follow(
    window: &mut Window,
    call: &RoutedCall,
    line: Command,
    output: &mut Output,
) -> Result<Outcome> {
    let RoutedCall { args, session, .. } = call;
    let watch = person::Watch::new(call, window)?;
    let signals = Signals::catch(&[SIGINT, SIGTERM, SIGHUP])?;
    let job = Job {
        shown: Some(call.command.text().to_owned()),
        directory: session.directory.to_str().map(str::to_owned),
        patient: watch.waits_for_person(),
        ..Job::new(line)
    };
    let plan = Plan {
        deadline: watch.deadline(),
        until: args.server.until.as_ref(),
        with_screen: args.server.until.is_some(),
        stop_when_started: args.server.detach,
        stop_at_prompt: !watch.waits_for_person(),
        on_prompt: Some(&|prompt| watch.on_prompt(prompt)),
        signals: Some(&signals),
        ..Plan::default()
    };
    client::follow(window, &Request::Run(job), &plan, &mut |text| {
        watch.on_output(text);
        output.print(text)
    })
}

/// Makes a `cd` last, as it does after a plain call that succeeds.
fn move_session(cwd_file: &Path, directory: &std::ffi::OsStr) {
    // Without the file, the session only stays where it was.
    let _ = fs::write(cwd_file, [directory.as_encoded_bytes(), b"\n"].concat());
}
