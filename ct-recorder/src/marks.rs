//! Keeps the recorder's picture of the window in step with what the pane prints.

use super::Recorder;
use super::runs::Run;
use super::scan::{Mark, Piece};
use super::shell::{Kind, Shell};
use super::submission::Input;
use std::time::Instant;
use windows::protocol::Ending;

impl Recorder {
    pub(crate) fn absorb(&mut self, piece: Piece) {
        self.look_for_writes();
        match piece {
            // Our own bell comes back this way, and is no sign of life.
            Piece::Output(b"\x07") if !awaits_bell(&self.pane.tail_since(0)) => {}
            Piece::Output(bytes) => {
                self.look_for_echo(bytes);
                self.pane.log.append(bytes);
                self.pane.last_output = Instant::now();
                self.attention.on_output(bytes);
                let mentions = |word: &[u8]| memchr::memmem::find(bytes, word).is_some();
                self.sudo_may_remember =
                    self.sudo_may_remember || mentions(b"sudo") || mentions(b"assword");
                if self.shell.untouched_until.is_some() && bytes.contains(&b'\n') {
                    self.shell.untouched_until = None;
                }
            }
            Piece::AlternateScreen(on) => {
                self.pane.switch_screen(on);
                // A full-screen program must draw for the width that is really there.
                self.pane.tty.restore_width();
            }
            Piece::ApplicationArrows(on) => self.pane.application_arrows = on,
            Piece::Mark(mark) => self.on_mark(mark),
        }
    }

    fn on_mark(&mut self, mark: Mark) {
        let end = self.pane.log.end();
        let persons = self.runs.outermost().filter(|run| run.label.is_none()).map(|run| run.id);
        let agent_runs = self.runs.outermost().is_some() && persons.is_none();
        match mark {
            Mark::Boot => {
                // After `exec zsh` the run stays open until the new shell greets us.
                self.shell = self.shell.booting(&self.pane);
            }
            Mark::Hello { pid, dialect } => {
                self.shell = Shell::hooked(dialect, pid, &self.dir);
                self.on_new_shell();
            }
            Mark::Unsupported => {
                self.shell = Shell::new(Kind::Bare { refused: true }, self.shell.pid());
                self.on_new_shell();
            }
            Mark::Reader { run } => self.on_reader(run),
            Mark::Evaluated { run } => self.step_submission(Input::Evaluated(run)),
            Mark::Declined { run, why } => self.on_declined(run, why),
            // A recording of this very window may be played back by the agent's command.
            Mark::Start { run: 0, .. } | Mark::End { run: 0, .. } if agent_runs => {}
            Mark::Start { run: 0, .. } => {
                self.shell.prompt_due = false;
                // bash starts each line of a pasted block, and ends them all at once.
                if persons.is_none() {
                    let run = Run::new(self.runs.next_id(), self.pane.position());
                    self.runs.begin(run);
                }
                self.step_submission(Input::PersonRanCommand);
            }
            Mark::Start { run, has_jobs } => self.on_started(run, has_jobs),
            Mark::Cut { run } => self.runs.cut(run, end),
            Mark::End { run, code, keeps_typed } => {
                // Without a start, the shell has rejected the line, or Ctrl-C came first.
                self.step_submission(Input::Started(run));
                let run = if run == 0 { persons.unwrap_or(0) } else { run };
                if run != 0 && !self.runs.is_open(run) {
                    return;
                }
                self.runs.end(run, end, Ending::Exited(code));
                if let Some(run) = self.runs.get(run).filter(|_| code != 0) {
                    self.remote.on_failure(run);
                }
                self.shell.moving = false;
                self.on_run_over();
                self.shell.prompt_due = self.runs.outermost().is_none();
                self.shell.expect_prompt();
                (self.keyboard.owes_typed, self.keyboard.line_is_agents) = (keeps_typed, false);
            }
            Mark::Exit { code } => {
                self.exit_code = Some(code);
                if agent_runs {
                    super::farewell::confirm(&self.dir);
                }
            }
        }
    }

    /// Says whether a shell without hooks has come to its first prompt.
    pub(crate) fn notice_new_shell(&mut self) -> bool {
        self.shell.follow_wrapper(&mut self.pane);
        let noticed = self.shell.notice_new_prompt(&self.pane);
        if noticed {
            self.on_new_shell();
        }
        noticed
    }

    /// The command that replaced the shell has done its work.
    fn on_new_shell(&mut self) {
        self.step_submission(Input::HooksSettled);
        let Some(run) = self.runs.outermost().map(|run| run.id) else { return };
        // The prompt is no part of the run's output, but readers have been sent it: the log wipes
        // it within the run, and has it again afterwards.
        let prompt = self.pane.cursor_line();
        self.pane.log.append(b"\r\x1b[K");
        // A shell that an error ended has said with which code.
        self.runs.end(run, self.pane.log.end(), Ending::Exited(self.exit_code.take().unwrap_or(0)));
        self.pane.log.append(prompt.trim_start().as_bytes());
        self.on_run_over();
    }

    pub(crate) fn on_run_over(&mut self) {
        self.pane.tty.restore_width();
        if self.pane.leave_alternate_screen() && !matches!(self.shell.kind, Kind::Hooked(_)) {
            // The prompt went with that screen, and without hooks it is all that we go by.
            self.pane.type_bytes(b"\x03");
        }
        self.attention.on_run_over();
    }
}

/// Whether the output ends within a string, such as a title, that hides all text until a bell.
fn awaits_bell(output: &[u8]) -> bool {
    memchr::memrchr2(0x1b, 0x07, output).is_some_and(|at| output[at..].starts_with(b"\x1b]"))
}

#[test]
fn only_an_unfinished_string_awaits_a_bell() {
    assert!(awaits_bell(b"a\x07\x1b]0;title"));
    for finished in ["", "a", "\x1b]0;title\x07a", "\x1b]0;title\x1b\\", "\x1b[1m"] {
        assert!(!awaits_bell(finished.as_bytes()), "{finished:?}");
    }
}
