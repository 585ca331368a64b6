//! The process that a window's shell starts for a routed call. Its own environment is the window's.

use super::order::{self, Order};
use super::reply::Reply;
use super::variables::WindowVariables;
use anyhow::{Context, Result};
use base::Exit;
use base::quote::posix;
use base::signals::{SIGCHLD, SIGINT, Signals};
use claude::environment::AGENTS_COMMAND;
use runner::{Effects, Outline, Script, Shell};
use rustix::event::{PollFd, PollFlags};
use rustix::process::{self, Pid, Resource, Rlimit};
use rustix::termios::{self, OptionalActions};
use std::ffi::OsString;
use std::os::fd::AsFd;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus};
use std::time::{Duration, Instant};
use std::{env, fs, io};
use windows::shell::lending;

/// ct-route's first argument in this role. The order's path and the shell's `$0` follow.
pub const IN_WINDOW: &str = "--in-window";
/// It comes last once the shell has listed its functions.
const AGAIN: &str = "again";
const BUILTINS: &str = ". : [[ alias break builtin command continue declare disown eval exec exit export \
    getopts hash jobs let local popd print pushd read readonly return set setopt shift shopt source time \
    trap type typeset ulimit umask unalias unset wait";
const FIRST_LOOK: Duration = Duration::from_millis(100);
const RAREST_LOOK: Duration = Duration::from_secs(1);

pub fn run_in_window(arguments: &[OsString]) -> Result<ExitCode> {
    // Ctrl-C is for the command. We stay, to reply to the shell.
    let signals = Signals::catch(&[SIGCHLD, SIGINT, libc::SIGQUIT])?;
    let path = Path::new(arguments.first().context("only a window's shell starts this")?);
    let reply = Reply::new(path, arguments.len() == 1);
    let withdrawn = || reply.give(Exit::Interrupted as u8, None);
    let Some(order) = Order::read(path) else { return withdrawn() };

    let functions = path.with_file_name("functions");
    let wanted = wanted_functions(&order);
    if !wanted.is_empty() && arguments.len() == 2 {
        return reply.ask_for_functions(
            &order.shell,
            &wanted,
            &functions,
            &order::line_for(path, &format!(" {AGAIN}"))?,
        );
    }
    if fs::remove_file(path).is_err() {
        return withdrawn();
    }
    let mut variables = WindowVariables::of(path.parent().unwrap_or(path), &order.environment);
    super::own_names::note(path.parent().unwrap_or(path), &variables.own);
    let report = path.with_extension("report");
    let setup = setup(&order, &variables, &wanted, &functions);
    let ran = setup.and_then(|setup| run(&order, &variables, &setup, &report, &signals));
    let effects = Effects::read(&report, order.command.text());
    let _ = fs::remove_file(report);
    let status = match ran {
        Ok(status) => status,
        Err(error) => {
            base::note(format_args!("{error:#}"));
            return reply.give(Exit::Refused as u8, None);
        }
    };

    let caller = Pid::from_raw(order.caller as i32);
    if caller.is_some_and(|caller| process::test_kill_process(caller).is_ok()) {
        effects
            .directory
            .iter()
            .for_each(|directory| super::move_session(&order.cwd_file, directory));
        let _ =
            status.signal().map(|signal| fs::write(order::signal_file(path), signal.to_string()));
    }
    if let Err(error) = variables.keep(&order, &effects) {
        base::note(format_args!("the command ran, but its variables are not all kept: {error:#}"));
    }
    reply.give(runner::exit_code(status), Some((&order, &effects)))
}

/// The names that may be functions which only the window's interactive shell has, such as `nvm`.
fn wanted_functions(order: &Order) -> Vec<String> {
    let path = order.environment.iter().find(|(name, _)| name == "PATH").map(|(_, path)| &**path);
    let is_wanted = |name: &String| {
        !BUILTINS.split_whitespace().any(|builtin| builtin == name)
            && (order.needs_functions || base::program::find_on(path, name).is_none())
    };
    Outline::of(order.command.text()).programs.into_iter().filter(is_wanted).collect()
}

/// Claude Code's set-up, then what the session and the window have added, each over the last.
fn setup(
    order: &Order,
    variables: &WindowVariables,
    wanted: &[String],
    functions: &Path,
) -> Result<String> {
    let word = |path: &Path| posix(&path.to_string_lossy());
    let mut setup = order.setup.clone();
    setup.extend(order.session_exports.iter().map(|file| runner::loading(file)));
    let has_text = |file: &PathBuf| file.metadata().is_ok_and(|file| file.len() > 0);
    if let Some(file) = Some(variables.definitions_file(&order.shell)).filter(has_text) {
        setup += &format!(r"{{ \builtin . {} || :; }} 2>/dev/null && ", word(&file));
    }
    if !wanted.is_empty() && has_text(&functions.to_owned()) {
        // A shell lists its functions with their aliases expanded, and bash's may use any glob.
        let (before, after) = match runner::is_zsh(&order.shell) {
            true => (r"\builtin unsetopt aliases", r"\builtin setopt aliases"),
            false => (
                r"\builtin shopt -u expand_aliases; \builtin shopt -s extglob",
                r"\builtin shopt -s expand_aliases; \builtin shopt -u extglob",
            ),
        };
        setup +=
            &format!(r"{{ {before}; \builtin . {}; {after}; }} 2>/dev/null && ", word(functions));
    }
    if !variables.own.is_empty() {
        // Not an argument, which `ps` would show. The file empties itself as it is read.
        let file = functions.with_file_name("own-variables");
        let script = format!("{{\n: >| {}\n{}}}\n", word(&file), variables.own.script());
        fs::write(&file, script).context(
            "nothing was run: cannot write the window's variables; make room on its disk",
        )?;
        setup += &runner::loading(&file);
    }
    Ok(setup)
}

fn run(
    order: &Order,
    variables: &WindowVariables,
    setup: &str,
    report: &Path,
    signals: &Signals,
) -> Result<ExitStatus> {
    let mut lent = lending::lent_to(&order.command);
    lent.retain(|(name, _)| {
        *name == AGENTS_COMMAND || !variables.own.variables.contains_key(*name)
    });
    let script = Script {
        shell: &order.shell,
        setup,
        command: order.command.text(),
        lent: &lent,
        umask: order.umask,
        report,
    };
    let mut command = Command::new(&order.shell);
    command.args(script.arguments()).env_clear().envs(variables.for_process(order));
    env::set_current_dir(&order.directory)
        .context("nothing was run: the call's directory is gone")?;
    let maximum = process::getrlimit(Resource::Nofile).maximum;
    let _ = process::setrlimit(Resource::Nofile, Rlimit { current: order.open_files, maximum });

    let (terminal, started) = (io::stdin(), Instant::now());
    let modes = termios::tcgetattr(&terminal);
    let shell = Shell::start(&mut command)
        .with_context(|| format!("nothing was run: cannot start {}", order.shell.display()))?;
    let status = loop {
        signals.take();
        if let Some(status) = shell.status(Some(terminal.as_fd()))? {
            break status;
        }
        let next_look = Instant::now() + (started.elapsed() / 4).clamp(FIRST_LOOK, RAREST_LOOK);
        base::time::poll_until(&mut [PollFd::new(signals, PollFlags::IN)], Some(next_look))?;
        if Instant::now() >= next_look {
            shell.continue_stopped(terminal.as_fd());
        }
    };
    // A shell does this after a program that was killed, and it does not see that this one was.
    let _ = modes.map(|modes| termios::tcsetattr(&terminal, OptionalActions::Now, &modes));
    Ok(status)
}
