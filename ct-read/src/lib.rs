//! Shows what a window displays, or waits for it. Never types into it.
//!
//! A bare read takes the last lines from `screen`. One that waits, follows or gives only what is new
//! asks the window's recorder for its output [`Since`] some point.

mod screen;

use anyhow::{Result, ensure};
use claude::Caller;
use screen::Extent;
use serde_json::json;
use std::io::Write;
use std::process::ExitCode;
use std::time::{Duration, Instant};
use windows::client::{self, End, Plan, Printer, Streaming};
use windows::protocol::{Request, RunId, Since};
use windows::{Pattern, Reach, SharedSession, Target, Window};

const EXAMPLES: &str = "\
Examples:
  ct-read build                 the last 40 lines
  ct-read web --new             what came since the last read
  ct-read build --wait          the rest of the running command's output, and its exit code
  ct-read web --until 'ready'   wait for a line
  ct-read repl --idle 1         wait for a second of quiet";

/// Read a window, or wait for it
#[derive(clap::Parser)]
#[command(name = "ct-read", version, after_help = EXAMPLES)]
#[command(group = clap::ArgGroup::new("waiting").conflicts_with_all(["lines", "all", "new", "follow"]))]
pub struct Args {
    /// The window
    #[arg(value_name = "NAME")]
    window: Target,
    /// How many of the last lines to show [default: 40]
    #[arg(short = 'n', long, value_name = "N")]
    lines: Option<usize>,
    /// Show all that the window has kept
    #[arg(short, long, conflicts_with = "lines")]
    all: bool,
    /// Show only what came since the last read
    #[arg(long)]
    new: bool,
    /// Keep printing until the window closes
    #[arg(short, long)]
    follow: bool,
    /// Do not mask credentials
    #[arg(long)]
    raw: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Wait for a run (the latest by default) to end; give the rest of its output and its exit code
    #[arg(long, value_name = "RUN", group = "waiting")]
    wait: Option<Option<RunId>>,
    /// Wait until output of the current command that you have not been given matches
    #[arg(long, value_name = "REGEX", group = "waiting")]
    until: Option<Pattern>,
    /// Wait until the window has been quiet for this long
    #[arg(long, value_name = "SEC", group = "waiting", value_parser = base::time::seconds)]
    idle: Option<Duration>,
    /// Stop waiting after this long [default: 120; with --follow, never]
    #[arg(short, long, value_name = "SEC", value_parser = base::time::seconds)]
    timeout: Option<Duration>,
}

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);

/// `ct-read`, which the agent may call unasked, and so must be safe unasked.
pub fn run(args: Args, out: &mut dyn Write) -> Result<ExitCode> {
    let caller = Caller::detect();
    if !caller.is_agent() {
        return run_as_allowed(args, caller, out);
    }
    let ask = "`claude-term read` can, once the person allows it";
    ensure!(!args.raw, "--raw would show credentials; {ask}");
    ensure!(
        !args.window.is_handoff(),
        "window handoff is where the person logs in, so ct-read does not show it; {ask}"
    );
    let session = args.session(caller)?;
    let window = session.require(&args.window, Reach::Project)?;
    window.require_not_private(&args.window)?;
    let trust_runs = window.require_open_to_project(&args.window).is_ok();
    read(&args, &session, window, trust_runs, out)
}

/// `claude-term read`, which Claude Code asks the person about.
pub fn run_as_allowed(args: Args, caller: Caller, out: &mut dyn Write) -> Result<ExitCode> {
    let session = args.session(caller)?;
    let window = session.require(&args.window, Reach::of(caller))?;
    let elsewhere = window.project().filter(|(root, _)| !session.project.belongs_to(root));
    if let (Some((root, _)), None) = (elsewhere, args.window.project()) {
        base::note(format_args!("this is {}, a window of {}", window.full_name(), root.display()));
    }
    read(&args, &session, window, true, out)
}

impl Args {
    fn deadline(&self) -> Option<Instant> {
        let timeout = self.timeout.or((!self.follow).then_some(DEFAULT_TIMEOUT));
        timeout.map(|timeout| Instant::now() + timeout)
    }

    fn session(&self, caller: Caller) -> Result<SharedSession> {
        let session = SharedSession::for_caller(caller)?;
        Ok(match self.deadline() {
            Some(deadline) => session.until(deadline),
            None => session,
        })
    }
}

fn read(
    args: &Args,
    session: &SharedSession,
    mut window: Window,
    trust_runs: bool,
    out: &mut dyn Write,
) -> Result<ExitCode> {
    let extent =
        if args.all { Extent::All } else { args.lines.map_or(Extent::Default, Extent::Lines) };
    let lines = extent.lines();
    let since = match args.wait {
        Some(run) => Since::RestOfRun(run),
        None if args.until.is_some() => Since::CommandStart,
        None if args.idle.is_some() => Since::Activity,
        None if args.new => Since::LastRead,
        None if args.follow => screen::enough_for(lines),
        None => {
            let (text, state) = screen::last_lines(session, &mut window, extent, !args.raw)?;
            if args.json {
                writeln!(
                    out,
                    "{}",
                    json!({"window": args.window.as_str(), "state": state.name(), "output": text})
                )?;
            } else {
                out.write_all(text.as_bytes())?;
            }
            return Ok(ExitCode::SUCCESS);
        }
    };

    let request = Request::Watch(since);
    let plan = Plan {
        deadline: args.deadline(),
        streaming: if args.follow { Streaming::Live } else { Streaming::Held },
        until: args.until.as_ref(),
        idle: args.idle,
        stop_when_caught_up: args.new && !args.follow,
        mask: !args.raw,
        trust_runs,
        with_screen: args.wait.is_none(),
        backlog: if args.new { args.lines } else { lines.filter(|_| args.follow) },
        ..Plan::default()
    };
    if args.follow {
        let outcome = client::follow(&mut window, &request, &plan, &mut |text| {
            match args.json {
                true if text.is_empty() => {}
                true => {
                    writeln!(out, "{}", json!({"window": args.window.as_str(), "output": text}))?
                }
                false => out.write_all(text.as_bytes())?,
            }
            out.flush()
        })?;
        return match outcome.end {
            // The window's end is the end of following it.
            End::Lost(_) if window.is_closed() => Ok(ExitCode::SUCCESS),
            _ => client::conclude(&outcome, session, &args.window, false),
        };
    }
    let mut printer = Printer::new(out, &args.window, args.json);
    let outcome = client::follow(&mut window, &request, &plan, &mut |text| printer.print(text))?;
    if outcome.run.is_none() && outcome.end == End::Satisfied && args.json {
        printer.close_with_state(&window.status(false)?.1)?;
    } else {
        printer.close(&outcome)?;
    }
    client::conclude(&outcome, session, &args.window, args.until.is_some())
}
