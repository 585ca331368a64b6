//! The `ct-use` program. ct-route takes a routed call before any shell sees it, so for such a call
//! this runs only when routing has failed, and keeps the rest of the call from running. It also
//! stops a window's command, and is the hook that tells the agent about windows.

mod briefing;

use anyhow::{Result, bail};
use base::{Exit, process};
use config::availability;
use rustix::process::{Pid, Signal};
use std::io::Write;
use std::process::ExitCode;
use std::str::FromStr;
use std::time::{Duration, Instant};
use syntax::routed::{PROGRAM, mentions_use};
use windows::client::{self, End};
use windows::{Pattern, Reach, ServerArgs, SharedSession, Target};

/// How long a command gets to end after Ctrl-C.
const STOPPING: Duration = Duration::from_secs(10);
const EXAMPLES: &str = "\
Examples:
  ct-use deploy -w && ./release.sh
  ct-use web --until 'listening on' && npm run dev
  ct-use web --stop

`ct-use NAME &&` works only as the very start of one of Claude Code's Bash calls. Anywhere else, use ct-run.";

/// Run the rest of this Bash call in a named window: ct-use NAME && CMD
#[derive(clap::Parser)]
#[command(name = "ct-use", version, after_help = EXAMPLES)]
pub struct UseArgs<P = Pattern>
where
    P: FromStr<Err: Into<Box<dyn std::error::Error + Send + Sync>>> + Clone + Send + Sync + 'static,
{
    /// The window, opened if it is missing
    #[arg(value_name = "NAME")]
    pub window: Target,
    /// When the command asks for input, wait for the person to answer
    #[arg(short, long)]
    pub wait: bool,
    #[command(flatten)]
    pub server: ServerArgs<P>,
    /// Press Ctrl-C for the command that the agent started there
    #[arg(long, conflicts_with_all = ["wait", "until", "detach"])]
    pub stop: bool,
}

/// The `main` of ct-use.
pub fn ct_use() -> ExitCode {
    let told = match &Vec::from_iter(std::env::args_os().skip(1))[..] {
        [hook] if hook == "--session-start" => briefing::at_session_start(),
        [hook] if hook == "--news" => briefing::news(),
        // It never searches, so it need not link regular expressions.
        _ => match <UseArgs<String> as clap::Parser>::try_parse() {
            Ok(args) if args.stop => return base::main(stop),
            Err(error)
                if !error.use_stderr() || std::env::args_os().any(|word| word == "--stop") =>
            {
                error.exit()
            }
            _ => return refuse(),
        },
    };
    // If Claude Code has gone, there is nobody to tell.
    let _ = std::io::stdout().write_all(told.as_bytes());
    ExitCode::SUCCESS
}

fn stop(UseArgs { window: target, .. }: UseArgs<String>, _: &mut dyn Write) -> Result<ExitCode> {
    let session = SharedSession::from_env()?.keeping_to_job();
    if let Some(obstacle) = availability::obstacle(&session.directory) {
        bail!("nothing was stopped: {}; {}", obstacle.cause(), obstacle.advice());
    }
    target.require_not_handoff()?;
    let mut window = session.require(&target, Reach::Project)?;
    window.require_open_to_project(&target)?;
    let outcome = client::stop(&mut window, Instant::now() + STOPPING, &mut |_| Ok(()))?;
    match outcome.end {
        End::Exited(_) => Ok(ExitCode::SUCCESS),
        End::OutOfTime => Err(base::Exit::OutOfTime.because(format!(
            "the command in window {target} outlives Ctrl-C; end an interpreter or debugger with \
             `ct-send {target} C-d`, or wait with `ct-read {target} --wait`"
        ))),
        _ => client::conclude(&outcome, &session, &target, false),
    }
}

fn refuse() -> ExitCode {
    let obstacle = std::env::current_dir().ok().and_then(|dir| availability::obstacle(&dir));
    base::note(match obstacle {
        Some(obstacle) => {
            format!("the command was not run: {}; {}", obstacle.cause(), obstacle.advice())
        }
        None => format!(
            "the command was not run: `{PROGRAM} NAME && CMD` works only as the start of a Bash call, with ct-route \
             as Claude Code's shell prefix; use `ct-run NAME -- CMD`, or have the person run `claude-term doctor`"
        ),
    });
    stop_calling_shell();
    Exit::Refused.into()
}

/// Failing would not stop what follows a `;`, `||` or newline. This ends the `sh -c` whose line
/// names us, and its subshells; never an interactive shell or a script file's.
fn stop_calling_shell() {
    let parent = std::os::unix::process::parent_id() as i32;
    let line = process::arguments(parent);
    let is_shell = line.first().is_some_and(|program| base::program::is_shell(program));
    let has_c = line
        .iter()
        .any(|word| word.starts_with('-') && !word.starts_with("--") && word.contains('c'));
    if !is_shell
        || !has_c
        || !line.iter().any(|word| word.contains(" && pwd -P >| ") || mentions_use(word))
    {
        return;
    }
    let ancestors = std::iter::successors(Some(parent), |&pid| Some(process::inspect(pid)?.parent));
    let forks: Vec<_> = ancestors.take_while(|&pid| process::arguments(pid) == line).collect();
    // Outermost first, so that none wakes up to its child's end.
    for pid in forks.into_iter().rev().filter_map(Pid::from_raw) {
        let _ = rustix::process::kill_process(pid, Signal::KILL);
    }
}
