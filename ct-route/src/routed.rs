//! Runs the CMD of `ct-use NAME && CMD` in window NAME.

use crate::memory::Memory;
use crate::output::Output;
use crate::{assignments, availability, person, rules};
use anyhow::{Context, Result, anyhow, bail};
use base::quote::posix;
use base::signals::{SIGHUP, SIGINT, SIGTERM, Signals};
use base::{Exit, OrExit};
use clap::Parser;
use claude::wrapper::Wrapper;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};
use syntax::routed::{PROGRAM, Routed};
use windows::client::{self, End, Outcome, Plan};
use windows::protocol::{Job, Request};
use windows::shell::{Command, Dialect};
use windows::{Project, Session, Target, Window};

/// The window whose exported variables reach the session's later calls.
const LASTING_WINDOW: &str = "env";

const EXAMPLES: &str = "\
Examples:
  ct-use build && cargo test
  ct-use web --until 'listening on' && npm run dev
  ct-use deploy -w && ./release.sh

It works only as the very start of one of Claude Code's Bash calls. Anywhere else, use ct-run.";

/// Run the rest of this Bash call in a named window: ct-use NAME && CMD
#[derive(Parser)]
#[command(name = "ct-use", version, after_help = EXAMPLES)]
pub struct UseArgs {
    /// The window, opened if it is missing
    #[arg(value_name = "NAME")]
    pub window: Target,
    /// When the command asks for input, wait for the person to answer
    #[arg(short, long)]
    pub wait: bool,
    #[command(flatten)]
    pub server: windows::ServerArgs,
}

/// A call that may run: it has passed every check that does not depend on its window.
pub struct Call<'a> {
    pub args: UseArgs,
    pub command: Command,
    pub wrapper: &'a Wrapper<'a>,
    /// The bash or zsh that Claude Code judged the command for.
    pub shell: PathBuf,
    pub dialect: Dialect,
    pub session: Session,
    pub memory: Option<Memory>,
}

pub fn run(wrapper: &Wrapper, routed: &Routed) -> Result<ExitCode> {
    let args = UseArgs::try_parse_from(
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
    rules::require_unmatched(routed.command, layers)?;
    let shell = PathBuf::from(env::var_os("SHELL").unwrap_or_default());
    let Some(dialect @ (Dialect::Bash | Dialect::Zsh)) = Dialect::of(&shell.to_string_lossy())
    else {
        bail!(
            "nothing was run: the call's shell, {}, is neither bash nor zsh; run the command without `ct-use`",
            shell.display()
        );
    };
    let is_exported =
        |name: &str| env::var_os(name).is_some() || windows::shell::lending::is_lent(name);
    assignments::if_harmless(routed.command, dialect == Dialect::Zsh, is_exported)?;
    let call = Call {
        args,
        command: Command::new(routed.command.to_owned())?,
        wrapper,
        shell,
        dialect,
        session: Session::from_env()?.keeping_to_job(),
        memory: Memory::of_session(),
    };
    if call.args.window.is_handoff() { person::hand_off(&call) } else { in_window(&call) }
}

fn in_window(call: &Call) -> Result<ExitCode> {
    let Call { args, session, .. } = call;
    let mut output = Output::new()?;
    let (mut window, outcome) = session
        .in_window(&args.window, &session.directory, |window| run_in(window, call, &mut output))?;
    if output.finish(!matches!(outcome.end, End::Exited(0) | End::Satisfied)).or_exit(Exit::Lost)? {
        base::note(format_args!(
            "the middle of the output is left out; `ct-read {} -a` has it all",
            args.window
        ));
    }
    if let (End::Exited(0), Some(directory)) = (&outcome.end, &outcome.directory) {
        move_session(call, Path::new(directory));
    }
    let lasting = call.memory.as_ref().filter(|_| window.name() == LASTING_WINDOW);
    if let (End::Exited(_), Some(memory)) = (&outcome.end, lasting) {
        take_exports(memory, &session.project, &mut window).unwrap_or_else(|error| {
            base::note(format_args!(
                "the command ran, but its variables stay in window {LASTING_WINDOW}: {error:#}"
            ));
        });
    }
    client::conclude(&outcome, session, &args.window, args.server.until.is_some())
}

fn run_in(window: &mut Window, call: &Call, output: &mut Output) -> Result<Outcome> {
    let Call { args, session, .. } = call;
    window.require_open_to_project(&args.window)?;
    if let Some(memory) = &call.memory {
        memory.require_same(session, window)?;
        give_exports(memory, window)
            .with_context(|| format!("nothing was done in window {}", args.window))?;
    }
    let directory = session.directory.to_str().context(
        "nothing was run: the directory's path is not UTF-8, so make the call without `ct-use`",
    )?;
    let watch = person::Watch::new(call, window)?;
    let signals = Signals::catch(&[SIGINT, SIGTERM, SIGHUP])?;
    let job = Job {
        directory: Some(directory.to_owned()),
        force: false,
        patient: watch.waits_for_person(),
        ..Job::new(call.command.clone())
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
    let outcome = client::follow(window, &Request::Run(job), &plan, &mut |text| {
        watch.on_output(text);
        output.print(text)
    })?;
    watch.on_end(&outcome.end);
    Ok(outcome)
}

/// Makes a `cd` last, as it does in the hidden shell after a command that succeeds.
pub fn move_session(call: &Call, directory: &Path) {
    // Without the file, the session only stays where it was.
    let _ = fs::write(
        &call.wrapper.cwd_file,
        [directory.as_os_str().as_encoded_bytes(), b"\n"].concat(),
    );
}

/// Sets the session's variables in a window that lacks them. In the lasting window it also notes
/// where the environment starts from.
fn give_exports(memory: &Memory, window: &mut Window) -> Result<()> {
    let lasting = window.name() == LASTING_WINDOW;
    let origin = window.folder().join("origin");
    let mut code = if lasting && !origin.exists() { dump_to(&origin) } else { String::new() };
    code.push_str(&memory.exports_new_to(window).unwrap_or_default());
    if !code.is_empty() {
        window.ask(&Request::Evaluate(code))?.expect_ok()?;
        memory.mark_exports_given(window)?;
    }
    Ok(())
}

/// The dump is taken at the next prompt, by when direnv and the like have had their turn. A session
/// that finds an environment already active gets it all the same.
fn take_exports(memory: &Memory, project: &Project, window: &mut Window) -> Result<()> {
    let seen = memory.about(window, "seen");
    let before = fs::read(&seen).or_else(|_| fs::read(window.folder().join("origin")))?;
    window.ask(&Request::Evaluate(dump_to(&seen)))?.expect_ok()?;
    let exports = base::exports::between(&before, &fs::read(&seen)?);
    let path = before.split(|&byte| byte == 0).find_map(|pair| pair.strip_prefix(b"PATH="));
    memory.add_exports(project, &exports, &String::from_utf8_lossy(path.unwrap_or_default()))?;
    memory.mark_exports_given(window)
}

fn dump_to(file: &Path) -> String {
    format!("/usr/bin/env -0 >| {}\n", posix(&file.to_string_lossy()))
}
