//! Notices when something in a plain call waits for keys on its terminal, and brings the person.

use handoff::{Answer, Asker, Question};
use runner::{Shell, SpareTerminal};
use rustix::event::{PollFd, PollFlags};
use std::path::Path;
use std::time::{Duration, Instant};
use windows::tty::{ROOMY, Tty};
use windows::{SharedSession, waiting};

/// How much of the terminal's text, and of the call's output, is kept to show with a question.
const KEPT: usize = 16 << 10;
const CONTEXT_LINES: usize = 10;
/// After the terminal has printed or been typed into, it is looked at this soon.
const SOON: Duration = Duration::from_millis(20);
const RAREST_LOOK: Duration = Duration::from_secs(1);
/// A password often follows a user name, or a wrong password.
const NEXT_QUESTION: Duration = Duration::from_millis(1000);
/// On a busy machine, a program may seem to wait so long for a report that it has been given.
const REPORT_TAKEN: Duration = Duration::from_millis(500);
/// Programs ask a terminal where its cursor is and what it is, and wait long for the answers.
const REPORTS: [(&[u8], &[u8]); 2] = [(b"\x1b[6n", b"\x1b[1;1R"), (b"\x1b[c", b"\x1b[?1;2c")];

pub struct Questions<'a> {
    terminal: SpareTerminal,
    command: &'a str,
    directory: &'a Path,
    /// What the terminal has printed, and the call's output, since the last question ended.
    printed: Vec<u8>,
    output: Vec<u8>,
    open: Option<Question>,
    /// Keys that the terminal has had no room for yet.
    unsent: Vec<u8>,
    /// The person has begun a line.
    is_typing: bool,
    pub was_answered: bool,
    /// The last look, since which nothing has happened, found what looks like a question.
    is_suspected: bool,
    /// When we last answered a query ourselves.
    reported: Option<Instant>,
    last_event: Instant,
    last_waiting: Instant,
    pub next_look: Instant,
}

/// The person will not answer.
pub struct Declined;

impl<'a> Questions<'a> {
    pub fn new(terminal: SpareTerminal, command: &'a str, directory: &'a Path) -> Questions<'a> {
        let now = Instant::now();
        Questions {
            terminal,
            command,
            directory,
            printed: Vec::new(),
            output: Vec::new(),
            open: None,
            unsent: Vec::new(),
            is_typing: false,
            was_answered: false,
            is_suspected: false,
            reported: None,
            last_event: now,
            last_waiting: now,
            next_look: now + SOON * 5,
        }
    }

    pub fn terminal(&self) -> &SpareTerminal {
        &self.terminal
    }

    pub fn poll_fds(&self) -> impl Iterator<Item = PollFd<'_>> {
        let question = self.open.iter().map(|question| PollFd::new(question, PollFlags::IN));
        question.chain([PollFd::from_borrowed_fd(self.terminal.screen(), PollFlags::IN)])
    }

    /// `read -p` and the like put their question in the output, so the person is shown that too.
    pub fn on_output(&mut self, bytes: &[u8]) {
        keep(&mut self.output, bytes);
        if let Some(question) = self.open.as_ref().filter(|_| !bytes.is_empty()) {
            question.show(for_screen(bytes).as_bytes());
        }
    }

    pub fn advance(&mut self, shell: &Shell) -> Result<(), Declined> {
        self.read_terminal();
        while let Some(answer) = self.open.as_ref().and_then(Question::next) {
            match answer {
                Answer::Keys(keys) => {
                    self.is_typing = !keys.ends_with(b"\r")
                        && !keys.ends_with(b"\n")
                        && !keys.ends_with(b"\x04");
                    self.was_answered = true;
                    self.unsent.extend(keys);
                    self.on_event();
                }
                Answer::Resized(size) => self.terminal.resize(size.columns, size.rows),
                Answer::Declined | Answer::WatcherGone => return Err(Declined),
            }
        }
        if !self.unsent.is_empty() {
            self.unsent.drain(..self.terminal.type_keys(&self.unsent));
        }
        if Instant::now() >= self.next_look { self.look(shell) } else { Ok(()) }
    }

    pub fn read_terminal(&mut self) {
        let mut buffer = [0; 4096];
        let bytes = self.terminal.read(&mut buffer);
        if bytes.is_empty() {
            return;
        }
        keep(&mut self.printed, bytes);
        match &self.open {
            Some(question) => question.show(bytes),
            None => {
                let asks = |query: &[u8]| bytes.windows(query.len()).any(|found| found == query);
                let reports = REPORTS.iter().filter(|(query, _)| asks(query));
                for (_, report) in reports {
                    self.unsent.extend(*report);
                    self.reported = Some(Instant::now());
                }
                self.printed = REPORTS.iter().fold(std::mem::take(&mut self.printed), without);
            }
        }
        self.on_event();
    }

    fn on_event(&mut self) {
        (self.last_event, self.is_suspected) = (Instant::now(), false);
        self.next_look = self.next_look.min(self.last_event + SOON);
    }

    fn look(&mut self, shell: &Shell) -> Result<(), Declined> {
        let now = Instant::now();
        self.next_look = now + (self.last_event.elapsed() / 4).clamp(SOON * 5, RAREST_LOOK);
        shell.continue_stopped(self.terminal.device());
        let was_suspected = self.is_suspected;
        let evidence = self.evidence(shell);
        self.is_suspected = evidence != Evidence::None;
        if self.is_suspected {
            self.last_waiting = now;
        }
        if self.open.is_none() {
            let waits = evidence == Evidence::Reads || (self.is_suspected && was_suspected);
            // A query may have come since the terminal was last read.
            self.read_terminal();
            if waits && self.reported.is_none_or(|at| at.elapsed() > REPORT_TAKEN) {
                self.ask(shell)?;
            }
        } else if now > self.last_waiting + NEXT_QUESTION {
            self.open = None;
            self.printed.clear();
            self.output.clear();
        }
        Ok(())
    }

    fn evidence(&mut self, shell: &Shell) -> Evidence {
        let activity = windows::activity::of_job(shell.pid().as_raw_pid(), self.terminal.path());
        let Ok(modes) = Tty::open(self.terminal.path()).map(|tty| tty.modes()) else {
            return Evidence::None;
        };
        self.is_typing &= !modes.raw && (activity.hidden || activity.reads || activity.watches);
        let mut screen = plain::Transcript::new(ROOMY, false);
        screen.feed(&self.printed);
        let is_full_screen = screen.is_alternate();
        let mut text = plain::render(&self.printed, ROOMY);
        // Asking the terminal would hand a half-typed line to its reader.
        let may_hide_reader =
            activity.hidden && !self.is_typing && !(base::process::has_proc() && text.is_empty());
        let has_reader = may_hide_reader.then(|| self.terminal.has_blocked_reader());
        if activity.reads || self.is_typing || has_reader == Some(Some(true)) {
            return Evidence::Reads;
        }
        // Where nothing tells of a reader, a question at the end of the output has to do.
        if text.is_empty() && (has_reader == Some(None) || activity.watches) {
            text = plain::render(&self.output, ROOMY);
        }
        let is_touched =
            activity.watches || is_full_screen || !text.is_empty() || modes.raw || !modes.echo;
        match is_touched && waiting::assess(activity, modes, is_full_screen, &text).is_some() {
            true => Evidence::LooksLikeQuestion,
            false => Evidence::None,
        }
    }

    fn ask(&mut self, shell: &Shell) -> Result<(), Declined> {
        let asker = Asker {
            command: self.command.to_owned(),
            // The shell always has the terminal open, also when a daemon such as gpg's agent asks.
            program: shell.program_on_terminal().filter(|name| !base::program::is_shell(name)),
            directory: self.directory.into(),
            session_id: claude::environment::session_id(),
        };
        let question = SharedSession::from_env().and_then(|session| Question::ask(session, asker));
        let question = self.open.insert(question.map_err(|_| Declined)?);
        let output = for_screen(&self.output);
        question.show(base::text::last_lines(&output, CONTEXT_LINES).as_bytes());
        question.show(&self.printed);
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Evidence {
    None,
    /// It counts once two looks agree.
    LooksLikeQuestion,
    /// A program is blocked reading the terminal.
    Reads,
}

fn keep(kept: &mut Vec<u8>, bytes: &[u8]) {
    kept.extend_from_slice(bytes);
    kept.drain(..kept.len().saturating_sub(KEPT));
}

/// A query that we have answered must not reach the person's terminal, which would answer it again.
fn without(mut printed: Vec<u8>, (query, _): &(&[u8], &[u8])) -> Vec<u8> {
    while let Some(at) = printed.windows(query.len()).position(|found| found == *query) {
        printed.drain(at..at + query.len());
    }
    printed
}

fn for_screen(output: &[u8]) -> String {
    base::text::harmless(&crate::activity::as_text(output)).replace('\n', "\r\n")
}
