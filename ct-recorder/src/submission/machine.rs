//! The stages of one submission, as a state machine without I/O.
//!
//! It keeps two promises. The command's text is typed only once a shell has proved that it reads
//! it. And a command is given up as not run only when nothing can start it any more.

use crate::scan::Decline;
use crate::shell::Way;
use std::time::{Duration, Instant};
use windows::protocol::RunId;
use windows::shell::Dialect;

/// How long a shell at its prompt may take to react, on a loaded machine or a slow link.
const REACTION: Duration = Duration::from_secs(5);
/// How long it may take to start a command that it has.
const STARTING: Duration = Duration::from_secs(30);
/// A command of the person's may have swallowed the key, so it is pressed again after this long.
const PRESS_AGAIN: Duration = Duration::from_millis(200);
/// An interrupted command that has not started after this long gets its Ctrl-C all the same.
const INTERRUPT_WITHIN: Duration = Duration::from_millis(300);

#[derive(Debug)]
pub struct Machine {
    pub run: RunId,
    pub way: Way,
    stage: Stage,
    pub deadline: Instant,
    /// What the caller did too late to keep the command from the shell.
    pub departure: Option<Departure>,
    owes_interrupt: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Stage {
    /// The offer is out and the key is pressed. `again`: try anew if it is not taken.
    Offered { again: bool },
    /// Waiting for an empty prompt to type at.
    Clearing,
    /// The reader's line is typed.
    Probing,
    /// The shell has the command or the hooks, and nothing can take them back.
    Taken,
}

/// How a caller stops waiting.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Departure {
    Interrupted,
    OutOfTime,
    Gone,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Input {
    Tick,
    /// A shell without hooks shows an empty prompt.
    PromptClear,
    Departed(Departure),
    WindowClosing,
    PersonRanCommand,
    /// The typed hooks have loaded, or were turned down.
    HooksSettled,
    /// The reader waits for its script. `is_meant`: in the shell that the line was typed for.
    Reader {
        run: RunId,
        is_meant: bool,
    },
    Evaluated(RunId),
    Declined(RunId, Decline),
    Started(RunId),
}

/// What the recorder must do next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    Wait,
    TypeReader,
    SendScript,
    /// Undo a Ctrl-S, which would hold the command back until some later time.
    ResumeOutput,
    PressCtrlC,
    Done(Outcome),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    /// `interrupt`: the caller's Ctrl-C is still to be pressed.
    Started {
        interrupt: bool,
    },
    Evaluated,
    /// The command did not run, and goes to the front of the queue.
    Retry,
    /// The same, once the shell has changed directory.
    Moved,
    Refused(Refusal),
    /// It cannot be known whether it ran.
    Lost,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Refusal {
    NoAnswer,
    Departed(Departure),
    PersonIsTyping,
    Directory,
    LoginLost,
}

impl Machine {
    /// For [`Way::Key`], the offer must be out and the key pressed.
    pub fn new(run: RunId, way: Way, now: Instant) -> Machine {
        let is_key = matches!(way, Way::Key(_));
        let stage = if is_key { Stage::Offered { again: false } } else { Stage::Clearing };
        Machine {
            run,
            way,
            stage,
            deadline: now + REACTION,
            departure: None,
            owes_interrupt: false,
        }
    }

    pub fn is_clearing(&self) -> bool {
        self.stage == Stage::Clearing
    }

    /// Whether a reader was typed and has not been given its script.
    pub fn is_probing(&self) -> bool {
        self.stage == Stage::Probing
    }

    /// `withdraw` removes the offer, and tells whether that was surely before the shell read it.
    pub fn step(&mut self, input: Input, now: Instant, withdraw: impl FnOnce() -> bool) -> Step {
        let refuse = |refusal| Step::Done(Outcome::Refused(refusal));
        match (input, self.stage) {
            (Input::Started(run), _) if run == self.run => {
                Step::Done(Outcome::Started { interrupt: self.owes_interrupt })
            }
            (Input::Evaluated(run), _) if run == self.run => Step::Done(Outcome::Evaluated),
            (Input::Declined(run, why), _) if run == self.run => match (why, self.departure) {
                (_, Some(departure)) => refuse(Refusal::Departed(departure)),
                (Decline::Typing, None) => refuse(Refusal::PersonIsTyping),
                (Decline::Directory, None) => refuse(Refusal::Directory),
                (Decline::Moving, None) => Step::Done(Outcome::Moved),
            },
            (Input::PromptClear, Stage::Clearing) => {
                // fish is typed one line that loads the hooks, and no reader.
                let is_fish = self.way == Way::TypeHooksFirst(Dialect::Fish);
                self.enter(if is_fish { Stage::Taken } else { Stage::Probing }, now + REACTION);
                Step::TypeReader
            }
            (Input::Reader { run, is_meant }, Stage::Probing) if run == self.run => {
                if !is_meant {
                    return refuse(Refusal::LoginLost);
                }
                self.enter(Stage::Taken, now + STARTING);
                Step::SendScript
            }
            (Input::HooksSettled, _) if self.loads_hooks() => Step::Done(Outcome::Retry),
            (Input::PersonRanCommand, Stage::Offered { .. }) => {
                self.enter(Stage::Offered { again: true }, now + PRESS_AGAIN);
                Step::Wait
            }
            (Input::WindowClosing, _) => {
                Step::Done(if self.give_up(withdraw) { Outcome::Retry } else { Outcome::Lost })
            }
            (Input::Departed(departure), _) => self.on_departure(departure, now, withdraw),
            (Input::Tick, _) if now >= self.deadline => self.on_deadline(now, withdraw),
            _ => Step::Wait,
        }
    }

    fn on_departure(
        &mut self,
        how: Departure,
        now: Instant,
        withdraw: impl FnOnce() -> bool,
    ) -> Step {
        if self.give_up(withdraw) {
            return Step::Done(Outcome::Refused(Refusal::Departed(how)));
        }
        self.departure = Some(how);
        if how == Departure::Interrupted {
            self.owes_interrupt = true;
            self.enter(Stage::Taken, now + INTERRUPT_WITHIN);
        } else if self.stage != Stage::Taken {
            self.enter(Stage::Taken, now + STARTING);
        }
        Step::ResumeOutput
    }

    fn on_deadline(&mut self, now: Instant, withdraw: impl FnOnce() -> bool) -> Step {
        match (self.give_up(withdraw), self.stage) {
            (true, Stage::Offered { again: true }) => Step::Done(Outcome::Retry),
            (true, _) => Step::Done(Outcome::Refused(Refusal::NoAnswer)),
            (false, Stage::Taken) if std::mem::take(&mut self.owes_interrupt) => {
                self.enter(Stage::Taken, now + REACTION);
                Step::PressCtrlC
            }
            (false, Stage::Taken) => Step::Done(Outcome::Lost),
            (false, _) => {
                self.enter(Stage::Taken, now + STARTING);
                Step::ResumeOutput
            }
        }
    }

    /// Says whether the command will never run.
    fn give_up(&self, withdraw: impl FnOnce() -> bool) -> bool {
        match self.stage {
            Stage::Offered { .. } => withdraw(),
            Stage::Clearing | Stage::Probing => true,
            Stage::Taken => self.loads_hooks(),
        }
    }

    fn loads_hooks(&self) -> bool {
        matches!(self.way, Way::TypeHooksFirst(_))
    }

    fn enter(&mut self, stage: Stage, deadline: Instant) {
        (self.stage, self.deadline) = (stage, deadline);
    }
}
