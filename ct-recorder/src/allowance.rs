//! Keys that the person has allowed the agent "while this program runs".
//!
//! None of them may reach the shell behind the program. So keys are refused once the program has
//! left the terminal's foreground, and what it left unread is discarded before the shell's next
//! prompt: the shell's hooks run `after-run`, which reads up to a fence that the recorder types.

use super::Recorder;
use super::shell::Kind;
use anyhow::{Context, Result};
use base::log::OrLog;
use base::process::{Process, inspect};
use base::quote::posix;
use claude::Caller;
use rustix::event::{PollFd, PollFlags};
use rustix::termios::{self, OptionalActions, QueueSelector};
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::time::{Duration, Instant};
use windows::protocol::{Party, Request, RunId};
use windows::shell::is_interactive_shell;
use windows::store;

/// In the window's folder while keys may be unread.
pub const AFTER_RUN: &str = "after-run";
const FENCED_WITHIN: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Allowance {
    program: Option<Program>,
    /// Keys were typed for this run, and no fence has followed them.
    unfenced: Option<RunId>,
    fence_due: Option<Instant>,
}

/// Whether a shell that reads the terminal is among the command's programs. In `a; bash` no hook runs
/// between the two, so it would get the keys that `a` left unread.
fn starts_a_shell(command: &str) -> bool {
    let mut found = false;
    let _ = syntax::calls(command, |call| {
        let program = if call.program.contains("SHELL") { "sh" } else { call.program };
        let words = call.arguments.iter().map(|word| word.text.clone());
        let words = Vec::from_iter([program.to_owned()].into_iter().chain(words));
        found |= !call.is_given_input && is_interactive_shell(&words);
    });
    found
}

/// What had the terminal when the person allowed keys.
struct Program {
    run: RunId,
    group: i32,
    /// The program and the shells that started it, each with its image. In `a; b` one shell has the
    /// terminal throughout, so it is the end of `a` that counts.
    processes: Vec<(Process, u64)>,
}

impl Program {
    fn in_group(run: RunId, group: i32, session: i32) -> Program {
        let name = |process: &Process| process.arguments().into_iter().next().unwrap_or_default();
        let is_router = |process: &Process| Path::new(&name(process)).ends_with("ct-route");
        let starts_programs =
            |process: &Process| base::program::is_shell(&name(process)) || is_router(process);
        let facts = |process: &Process| inspect(process.pid as i32).filter(|it| it.group == group);
        let processes = windows::processes::in_session(session).filter_map(|pid| {
            let process = Process::with_pid(pid.as_raw_pid() as u32);
            let image = facts(&process)?.image;
            let mut above = process.ancestors().take_while(|parent| facts(parent).is_some());
            // ct-route's helpers are in the group for an instant, while they still look like it.
            let is_helper =
                is_router(&process) && process.ancestors().take(1).any(|it| is_router(&it));
            let is_part = !is_helper && above.all(|parent| starts_programs(&parent));
            // Asked again, as a helper may have moved on meanwhile.
            (is_part && facts(&process).is_some()).then_some((process, image))
        });
        Program { run, group, processes: processes.collect() }
    }

    fn is_running(&self) -> bool {
        let is_same = |(process, image): &(Process, u64)| {
            process.is_alive() && inspect(process.pid as i32).is_some_and(|it| it.image == *image)
        };
        !self.processes.is_empty() && self.processes.iter().all(is_same)
    }
}

impl Recorder {
    pub(crate) fn allow_keys(&mut self, by: Caller, run: Option<RunId>) -> Result<(), String> {
        let Some(run) = run else {
            self.allowance.program = None;
            return Ok(());
        };
        if by.is_agent() {
            return Err("only the person can allow keys".to_owned());
        }
        let is_alone = self
            .runs
            .outermost()
            .zip(self.runs.innermost())
            .is_some_and(|(a, b)| a.id == run && b.id == run);
        let front = self.pane.foreground().filter(|_| is_alone).ok_or("that program has ended")?;
        let leader = Process::with_pid(front.group as u32);
        let above = std::iter::once(leader.clone()).chain(leader.ancestors());
        let mut between = above.take_while(|process| process.pid != self.shell.pid() as u32);
        let discards = matches!(self.shell.kind, Kind::Hooked(dialect)
            if fs::read_to_string(self.dir.join(dialect.hooks_file())).is_ok_and(|hooks| hooks.contains(AFTER_RUN)));
        let command = self.last_submitted.as_ref().filter(|(id, _)| *id == run);
        let command = command.map(|(_, text)| text).or(self.history.get(run).map(|it| &it.text));
        if !discards
            || command.is_some_and(|command| starts_a_shell(command))
            || leader.started.is_none()
            || front.group == self.shell.pid()
            || between.any(|process| is_interactive_shell(&process.arguments()))
        {
            return Err("keys there could reach a shell; allow each call by itself".to_owned());
        }
        self.allowance.program = Some(Program::in_group(run, front.group, self.pane.leader));
        Ok(())
    }

    pub(crate) fn are_keys_allowed(&self) -> bool {
        self.allowance.program.as_ref().is_some_and(|program| {
            self.runs.is_open(program.run)
                && program.is_running()
                && self.pane.foreground().is_some_and(|front| front.group == program.group)
        })
    }

    /// Call it just before typing keys on the strength of the allowance.
    pub(crate) fn use_allowance(&mut self, run: RunId) -> Result<(), String> {
        let ended = "the program that keys were allowed for has ended; read the window";
        if self.allowance.program.as_ref().is_none_or(|program| program.run != run) {
            return Err(ended.to_owned());
        }
        // The file comes first: if the program is still there afterwards, its shell will find it.
        let word = |path: &std::ffi::OsStr| posix(&path.to_string_lossy());
        let own = std::env::args_os().next().unwrap_or_default();
        let line = format!("exec {} discard {}\n", word(&own), word(self.dir.as_os_str()));
        let file = self.dir.join(AFTER_RUN);
        base::files::write_atomically(&file, line.as_bytes())
            .map_err(|error| format!("{error:#}"))?;
        if !self.are_keys_allowed() {
            if self.allowance.unfenced.is_none() {
                let _ = fs::remove_file(file);
            }
            return Err(ended.to_owned());
        }
        self.allowance.unfenced = Some(run);
        Ok(())
    }

    pub(crate) fn fence(&mut self, text: &str) {
        self.allowance = Allowance::default();
        self.pane.type_bytes(text.as_bytes());
    }

    /// Whether the shell is about to discard what is typed, which would take a command's key too.
    pub(crate) fn awaits_fence(&mut self) -> bool {
        if self.allowance.unfenced.is_none_or(|run| self.runs.is_open(run)) {
            return false;
        }
        let due = *self.allowance.fence_due.get_or_insert_with(|| Instant::now() + FENCED_WITHIN);
        if Instant::now() >= due {
            base::log::write("the shell did not discard a program's unread keys");
            self.allowance = Allowance::default();
        }
        self.wake_at(due);
        self.allowance.unfenced.is_some()
    }
}

/// Runs in the window, between a command's end and the shell's prompt.
pub fn discard_unread_keys(dir: &Path) -> Result<()> {
    // macOS cannot poll /dev/tty, so it is opened by its own name.
    let name = termios::ttyname(std::io::stdin(), Vec::new())
        .or_else(|_| termios::ttyname(std::io::stderr(), Vec::new()))?;
    let terminal = File::open(&*name.to_string_lossy()).context("cannot open the terminal")?;
    let modes = termios::tcgetattr(&terminal)?;
    let mut raw = modes.clone();
    raw.make_raw();
    raw.output_modes = modes.output_modes;
    termios::tcsetattr(&terminal, OptionalActions::Now, &raw)?;
    base::log::start(store::state_of(dir)?.log(), "discard");
    if read_to_fence(dir, &terminal).or_log("discard unread keys").is_none() {
        termios::tcflush(&terminal, QueueSelector::IFlush)?;
    }
    termios::tcsetattr(&terminal, OptionalActions::Now, &modes)?;
    Ok(fs::remove_file(dir.join(AFTER_RUN))?)
}

fn read_to_fence(dir: &Path, mut terminal: &File) -> Result<()> {
    let (fence, limit) = (format!("<{:016x}>", fastrand::u64(..)), Instant::now() + FENCED_WITHIN);
    let mut recorder = ipc::Connection::connect(&dir.join(store::SOCKET), limit)?;
    recorder.queue(&Request::From(Party::default()));
    recorder.send(&Request::Fence(fence.clone()), limit)?;
    let mut read = Vec::new();
    // A byte at a time, since what follows the fence is the person's.
    while !read.ends_with(fence.as_bytes()) {
        let mut fds = [PollFd::new(terminal, PollFlags::IN)];
        base::time::poll_until(&mut fds, Some(limit))?;
        anyhow::ensure!(Instant::now() < limit, "the recorder typed no fence");
        if !fds[0].revents().is_empty() {
            let mut byte = [0];
            terminal.read_exact(&mut byte)?;
            read.extend(byte);
        }
    }
    Ok(())
}
