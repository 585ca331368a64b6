//! What the window's shell is, and whether it can take a command now.

use super::family;
use super::pane::Pane;
use super::scripts::typed;
use base::process;
use base::process::Facts;
use serde::{Deserialize, Serialize};
use std::path::Path;
use std::time::{Duration, Instant};
use windows::at_prompt::is_at_prompt;
use windows::shell::{Dialect, is_interactive_shell};
use windows::{store, waiting};

/// Tells the next recorder that the shell has our hooks.
const HOOKED: &str = "hooked.json";

/// A shell without hooks gives no sign of its prompt but falling silent.
pub const SETTLED: Duration = Duration::from_millis(15);

/// A shell without hooks has drawn its prompt this long after a command's end.
const PROMPT_DRAWN: Duration = Duration::from_millis(150);

/// Dotfiles may draw a prompt early. If the hooks are this late, Ctrl-C has cut them off.
const HOOKS_OVERDUE: Duration = Duration::from_secs(10);
/// The system's own start-up file can keep ours from being read.
const BOOT_OVERDUE: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    /// It reads its dotfiles; after `booted`, our hooks are sure to follow.
    Starting {
        booted: bool,
    },
    Hooked(Dialect),
    /// It has no hooks; they can be typed in unless it has `refused` them.
    Bare {
        refused: bool,
    },
}

#[derive(Serialize, Deserialize)]
pub struct Shell {
    pub kind: Kind,
    pid: i32,
    image: u64,
    /// Its last mark ended a command, so whatever runs now is drawing the prompt.
    #[serde(skip)]
    pub prompt_due: bool,
    /// It changes directory for a command, and a hook may be asking something.
    #[serde(skip)]
    pub moving: bool,
    /// Our hooks saw it replace itself, and had the new shell read our start-up script.
    #[serde(skip)]
    was_restarted: bool,
    /// Where the log ended when a wrapper was last looked for.
    #[serde(skip)]
    searched_at: u64,
    /// Output up to this moment is the prompt. Any later may be the person's typing.
    #[serde(skip)]
    pub untouched_until: Option<Instant>,
}

/// How a command gets into the shell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Way {
    Key(Dialect),
    TypeHooksFirst(Dialect),
    Type,
}

/// Why no command can go in now.
#[derive(Clone, Debug, PartialEq)]
pub enum Obstacle {
    /// Dotfiles or prompt hooks are running.
    Preparing,
    /// They have stopped at a question.
    Question,
    Program(String),
    /// A key of the person's has opened this program at the prompt.
    Widget(String),
    /// A forced command would go to the shell that a dropped login was made from.
    LoginLost,
}

impl Shell {
    pub fn starting(pane: &Pane) -> Shell {
        Shell::new(Kind::Starting { booted: false }, pane.leader)
    }

    pub fn already_running(pane: &mut Pane, dir: &Path) -> Shell {
        if typed::ends_with_reader(&pane.text_since(0), store::nonce_of(dir)) {
            // The recorder that typed it died before it could send the script.
            pane.type_bytes(b"\x03");
        }
        let saved = std::fs::read(dir.join(HOOKED)).ok();
        let saved = saved.and_then(|bytes| serde_json::from_slice::<Shell>(&bytes).ok());
        let Some(saved) = saved.filter(|saved| !saved.was_replaced()) else {
            return Shell::new(Kind::Bare { refused: false }, pane.leader);
        };
        if let Some(tty) = family::terminal_of(saved.pid).filter(|tty| *tty != pane.tty_path) {
            pane.enter(saved.pid, tty);
        }
        saved
    }

    /// What this shell is once our start-up script has begun to run.
    pub fn booting(&self, pane: &Pane) -> Shell {
        let was_restarted = matches!(self.kind, Kind::Hooked(_));
        Shell { was_restarted, ..Shell::new(Kind::Starting { booted: true }, pane.leader) }
    }

    /// Dotfiles may put a wrapper such as `script` in the shell's place, with a new shell inside.
    pub fn follow_wrapper(&mut self, pane: &mut Pane) {
        if pane.alternate || pane.quiet_for() < SETTLED || self.searched_at == pane.log.end() {
            return;
        }
        self.searched_at = pane.log.end();
        let is_shell = |pid| is_interactive_shell(&process::arguments(pid));
        let is_starting = matches!(self.kind, Kind::Starting { .. });
        if !pane.tty.modes().raw || (!is_starting && is_shell(pane.leader)) {
            return;
        }
        let wrapper = pane.foreground().map(|front| front.group).filter(|front| !is_shell(*front));
        let wrapped = wrapper.and_then(|wrapper| family::wrapped_shell(wrapper, &pane.tty_path));
        if wrapped.is_some_and(|(shell, tty)| pane.enter(shell, tty)) {
            self.kind = Kind::Starting { booted: false };
        }
    }

    pub fn new(kind: Kind, pid: i32) -> Shell {
        let image = process::inspect(pid).map_or(0, |process| process.image);
        Shell {
            kind,
            pid,
            image,
            prompt_due: false,
            moving: false,
            was_restarted: false,
            searched_at: 0,
            untouched_until: None,
        }
    }

    pub fn hooked(dialect: Dialect, pid: i32, dir: &Path) -> Shell {
        let shell = Shell { prompt_due: true, ..Shell::new(Kind::Hooked(dialect), pid) };
        // Without the file, a later recorder only types the hooks in again.
        let _ = serde_json::to_vec(&shell).map(|bytes| std::fs::write(dir.join(HOOKED), bytes));
        shell
    }

    /// What the shell prints next is a fresh prompt.
    pub fn expect_prompt(&mut self) {
        self.untouched_until = Some(Instant::now() + PROMPT_DRAWN);
    }

    pub fn pid(&self) -> i32 {
        self.pid
    }

    /// Whether this shell itself has the terminal, as when it runs a builtin.
    pub fn is_in_front(&self, pane: &Pane) -> bool {
        pane.foreground().is_some_and(|front| front.group == self.pid)
            && is_interactive_shell(&process::arguments(self.pid))
    }

    /// Whether it has exited, or become another program by `exec`.
    pub fn was_replaced(&self) -> bool {
        process::inspect(self.pid).is_none_or(|process| process.image != self.image)
    }

    /// Notices a shell without hooks that has come to its prompt: the first one, or one that
    /// replaced the last. Says whether it did.
    pub fn notice_new_prompt(&mut self, pane: &Pane) -> bool {
        // The prompt may be up before tmux has passed on the marks that precede it.
        let hooks_follow = |patience| {
            (self.was_restarted || is_as_launched(pane.leader)) && pane.quiet_for() < patience
        };
        let due = match self.kind {
            Kind::Starting { .. } if pane.log.end() == 0 => false,
            Kind::Starting { booted } => {
                let nested = pane.foreground().is_some_and(|front| front.group != self.pid);
                nested || !hooks_follow(if booted { HOOKS_OVERDUE } else { BOOT_OVERDUE })
            }
            _ => self.was_replaced() && !hooks_follow(BOOT_OVERDUE),
        };
        let Some(front) = due.then(|| bare_shell_at_prompt(pane, false)).flatten() else {
            return false;
        };
        let untouched_until = matches!(self.kind, Kind::Starting { .. }).then(Instant::now);
        *self = Shell { untouched_until, ..Shell::new(Kind::Bare { refused: false }, front.group) };
        true
    }

    /// Judges the shell alone; the caller knows whether a run is open.
    pub fn way_in(&self, pane: &Pane) -> Result<Way, Obstacle> {
        let busy = || {
            Obstacle::Program(pane.foreground().map_or("nothing".to_owned(), |front| front.name))
        };
        match self.kind {
            Kind::Starting { .. } => Err(Obstacle::Preparing),
            _ if self.moving => Err(Obstacle::Preparing),
            Kind::Hooked(dialect) => {
                let shell = process::inspect(self.pid).filter(|shell| shell.image == self.image);
                let Some(shell) = shell else { return Err(replaced_by(pane)) };
                // In line mode the key would be echoed.
                match (pane.tty.modes().raw, shell.foreground == shell.group && !pane.alternate) {
                    (true, true) => {
                        // A line editor leaves Ctrl-C to the terminal, and a picker does not.
                        let widget = (!pane.tty.sends_signals()).then(|| family::widget(self.pid));
                        widget
                            .flatten()
                            .map_or(Ok(Way::Key(dialect)), |it| Err(Obstacle::Widget(it)))
                    }
                    (false, _) if self.prompt_due => Err(Obstacle::Preparing),
                    _ => Err(busy()),
                }
            }
            Kind::Bare { .. } if self.was_replaced() => Err(replaced_by(pane)),
            Kind::Bare { refused } => {
                let front = bare_shell_at_prompt(pane, self.prompt_due);
                let Some(front) = front.filter(|front| front.group == self.pid) else {
                    return Err(busy());
                };
                let program =
                    process::arguments(front.group).into_iter().next().unwrap_or_default();
                Ok(Dialect::of(&program)
                    .filter(|_| !refused)
                    .map_or(Way::Type, Way::TypeHooksFirst))
            }
        }
    }
}

/// Whether the pane's process is still the shell that ran our start-up script. By the time that
/// its first mark is read it may have exec'd, so its image proves nothing.
fn is_as_launched(pid: i32) -> bool {
    let ours = ["posix", "--rcfile", "login", "--init-command"];
    let arguments = process::arguments(pid);
    is_interactive_shell(&arguments)
        && arguments.iter().any(|argument| ours.contains(&argument.as_str()))
}

fn replaced_by(pane: &Pane) -> Obstacle {
    match pane.foreground() {
        Some(front) if !is_interactive_shell(&process::arguments(pane.leader)) => {
            Obstacle::Program(front.name)
        }
        _ => Obstacle::Preparing,
    }
}

/// `due`: a command has just ended, so a line that ends as a prompt does need not settle first.
fn bare_shell_at_prompt(pane: &Pane, due: bool) -> Option<Facts> {
    let settled = pane.quiet_for() >= SETTLED;
    let front = pane.foreground().filter(|_| (settled || due) && !pane.alternate)?;
    let line = pane.cursor_line();
    let is_whole = settled || (line.ends_with(' ') && waiting::is_shell_prompt(&line));
    (is_whole && is_at_prompt(&front, pane.tty.modes(), &pane.tty_path, &line)).then_some(front)
}
