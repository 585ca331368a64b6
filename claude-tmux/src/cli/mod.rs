//! The `claude-tmux` command.

mod args;
mod input;
mod login;
mod output;
mod source;
#[expect(missing_docs, reason = "public only to be fuzzed")]
pub mod words;

use crate::limits::Limits;
use crate::runner::find_claude;
use crate::{Canceller, Ending, Error, ErrorKind, Log, Options, Runner, helper};
use anyhow::{Result, anyhow};
use args::{Args, PromptSource};
use base::signals::{SIGHUP, SIGINT, SIGTERM, Signals};
use base::{Exit, OrExit};
use claude::interactive::flags::{self, Arity};
use held::{Environment, HELPER_FLAG, editor};
use output::Printer;
use rustix::event::{PollFd, PollFlags};
use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};
use words::Words;

/// What `--help` prints.
pub const HELP: &str = include_str!("help.txt");

/// After a signal, the keeper cleans up even if we are stuck on a full pipe.
const GIVE_UP: Duration = Duration::from_secs(15);

/// The whole program, and the helpers that it starts as inside a session.
pub fn main() -> ExitCode {
    let all: Vec<OsString> = std::env::args_os().collect();
    let helped = match &all[..] {
        [program, words @ ..] if editor::is_editor(Path::new(program)) => editor::edit(words),
        [_, flag, words @ ..] if flag == HELPER_FLAG => helper::run(words),
        _ => {
            return command(all.get(1..).unwrap_or_default())
                .unwrap_or_else(|error| report(&error));
        }
    };
    // Exit 2 from a hook would block the call.
    helped
        .map_err(|error| Exit::Failed.because(format_args!("{error:#}")))
        .map_or_else(|error| base::report(&error), |()| ExitCode::SUCCESS)
}

fn command(words: &[OsString]) -> Result<ExitCode, Error> {
    let text = |word: &OsString| {
        word.clone().into_string().map_err(|_| anyhow!("an argument is not UTF-8; convert it"))
    };
    let words = words.iter().map(text).collect::<Result<Vec<_>>>()?;
    let (loaded, words) = words
        .strip_prefix(&[login::LOADED.to_owned()])
        .map_or((false, &words[..]), |rest| (true, rest));
    // A first reading finds Claude Code, which a second may ask about its newer flags.
    let Words { own, claudes, .. } = words::split(words, &mut |_| None)?;
    if flags::has(&claudes, "--help") {
        return Ok(print(HELP));
    }
    if flags::has(&claudes, "--version") || flags::has(&own, "-V") {
        return Ok(print(concat!("claude-tmux ", env!("CARGO_PKG_VERSION"), "\n")));
    }
    let path = |name| flags::value(&own, name).map(PathBuf::from);
    let (environment, claude_bin, rc_file) =
        (Environment::inherited(), path("--claude-bin"), path("--rc-file"));
    let claude = find_claude(&environment, claude_bin.as_deref());
    let no_rc = flags::has(&own, "--no-rc");
    if no_rc && rc_file.is_some() {
        return Err(anyhow!("--rc-file and --no-rc exclude each other; give one").into());
    }
    if !loaded && !no_rc && (rc_file.is_some() || claude.is_err() && claude_bin.is_none()) {
        return Err(login::run_again(&environment, rc_file.as_deref(), words).into());
    }
    let claude = claude?;
    if flags::has(&own, "-v") {
        return Err(anyhow!(
            "cannot start {}: {}",
            claude.display(),
            Command::new(&claude).arg("--version").exec()
        )
        .into());
    }
    let mut split = words::split(words, &mut arities_from(&claude))?;
    reclaim_prompt(&mut split);
    let log = flags::has(&own, "--wrapper-debug").then(stamped_log);
    let options = Options {
        cwd: path("--cwd"),
        claude_bin: Some(claude),
        helper_bin: std::env::current_exe().ok(),
        log,
        ..Options::default()
    };
    converse(Args::of(split)?, options)
}

fn converse(
    Args { request, source, format, replay }: Args,
    options: Options,
) -> Result<ExitCode, Error> {
    let runner = Runner::new(options)?;
    let mut run = runner.begin(request)?;
    let limits = run.limits().clone();
    cancel_on_signal(run.canceller())?;
    let mut printer = Printer::new(format, replay, run.canceller());
    // A failure to read is the timeout's or the signal's, if there was one.
    let got =
        |prompt: Result<String>| prompt.map_err(|error| limits.check().err().unwrap_or(error));
    let outcome = match source {
        PromptSource::File(path) => {
            run.last_turn(&got(input::file(&path, &limits))?, |event| printer.show(event))
        }
        PromptSource::Given(argument) => {
            run.last_turn(&got(input::given(argument, &limits))?, |event| printer.show(event))
        }
        PromptSource::Lines => {
            let none =
                Err(anyhow!("stdin held no prompt; send one user message on each line").into());
            let mut turns = input::lines(&limits)?
                .map(|prompt| run.turn(&got(prompt)?, |event| printer.show(event)));
            // Exit 2 would say that nothing was run.
            let after_a_turn = |error: Error| match error.kind {
                ErrorKind::Refused => Error { kind: ErrorKind::Failed, ..error },
                _ => error,
            };
            turns
                .next()
                .unwrap_or(none)
                .and_then(|first| turns.try_fold(first, |_, turn| turn.map_err(after_a_turn)))
        }
    };
    let screen = run.last_screen().map(str::to_owned);
    drop(run);
    if !printer.finish(outcome.as_ref().ok()).or_exit(Exit::Failed)? {
        return Ok(ExitCode::SUCCESS);
    }
    let outcome = outcome?;
    let (kind, message) = match outcome.ending {
        Ending::Completed => return Ok(ExitCode::SUCCESS),
        Ending::Interrupted => (ErrorKind::Cancelled, Limits::interrupted().to_string()),
        _ => (ErrorKind::Failed, format!("the run failed: {}", outcome.to_text().trim_end())),
    };
    Err(Error { kind, message, session_id: Some(outcome.session_id), screen })
}

fn print(text: &str) -> ExitCode {
    let _ = io::stdout().write_all(text.as_bytes());
    ExitCode::SUCCESS
}

fn report(error: &Error) -> ExitCode {
    let mut text = error.message.clone();
    if error.kind != ErrorKind::Refused {
        text.extend(error.session_id.iter().map(|id| format!("\nsession id: {id}")));
        let rows: Vec<_> = error
            .screen
            .iter()
            .flat_map(|screen| screen.lines())
            .map(str::trim_end)
            .filter(|row| !row.is_empty())
            .collect();
        text.extend((!rows.is_empty()).then(|| format!("\nlast screen:\n{}", rows.join("\n"))));
    }
    base::note(base::text::harmless(&text));
    error.exit().into()
}

/// Asks `claude --help`, once, and only if a flag is new to us.
fn arities_from(claude: &Path) -> impl FnMut(&str) -> Option<Arity> {
    let help = std::cell::LazyCell::new(move || {
        let said = Command::new(claude).arg("--help").stdin(Stdio::null()).output();
        said.map(|said| String::from_utf8_lossy(&said.stdout).into_owned()).unwrap_or_default()
    });
    move |flag| flags::arity_in_help(&help, flag)
}

/// A flag that not even Claude Code's help lists must not swallow the only prompt.
fn reclaim_prompt(split: &mut Words) {
    if let Some(at) = split.guessed.filter(|_| !split.has_prompt() && !input::is_fed()) {
        split.others.append(&mut split.claudes[at].values);
    }
}

fn stamped_log() -> Log {
    let began = Instant::now();
    Arc::new(move |line| {
        base::note(format_args!("[{:.3} s] {line}", began.elapsed().as_secs_f64()))
    })
}

fn cancel_on_signal(canceller: Canceller) -> Result<()> {
    let signals = Signals::catch(&[SIGINT, SIGTERM, SIGHUP])?;
    std::thread::spawn(move || {
        while !signals.take() {
            let _ = base::time::poll_until(&mut [PollFd::new(&signals, PollFlags::IN)], None);
        }
        canceller.cancel();
        std::thread::sleep(GIVE_UP);
        std::process::exit(Exit::Interrupted as i32);
    });
    Ok(())
}
