//! A request's turn in front of the person, whichever kind it is.

use super::caller::{Asked, Task};
use super::command::{self, CommandTurn, Ending};
use super::console::Console;
use super::question::QuestionTurn;
use handoff::admission;
use handoff::protocol::{Current, Cut};
use rustix::event::PollFd;

pub enum Turn {
    Command(Box<CommandTurn>),
    Question(Box<QuestionTurn>),
}

impl Turn {
    /// Makes the last checks, and shows the request if it passes them.
    pub fn begin(id: u32, asked: Asked, console: &mut Console) -> Result<Turn, Box<(Asked, Cut)>> {
        let (mut asked, task) = asked.swap(());
        let lapse = asked.lapse(console.last_key).map_or(Ok(()), Err);
        let (task, cut) = match task {
            Task::Run(job) => match lapse.and_then(|()| command::admit(&job, console)) {
                Ok(causes) => {
                    let turn = CommandTurn::begin(id, asked.swap(*job).0, &causes, console);
                    return Ok(Turn::Command(Box::new(turn)));
                }
                Err(cut) => (Task::Run(job), cut),
            },
            Task::Ask(asker) => match lapse {
                Err(cut) => (Task::Ask(asker), cut),
                _ if console.takes_keys() && admission::admit_question(&asker.command).is_ok() => {
                    let turn = QuestionTurn::begin(id, asked.swap(asker).0, console);
                    return Ok(Turn::Question(Box::new(turn)));
                }
                _ => (Task::Ask(asker), Cut::Declined),
            },
        };
        Err(Box::new((asked.swap(task).0, cut)))
    }

    /// Whether it could not move to another watcher without a loss.
    pub fn is_under_way(&self) -> bool {
        match self {
            Turn::Command(turn) => turn.is_running(),
            Turn::Question(turn) => turn.answered,
        }
    }

    pub fn poll_fds(&self) -> Vec<PollFd<'_>> {
        match self {
            Turn::Command(turn) => turn.poll_fds().collect(),
            Turn::Question(turn) => turn.asked.caller.poll_fd().into_iter().collect(),
        }
    }

    pub fn on_keys(&mut self, keys: &[u8], console: &mut Console) {
        match self {
            Turn::Command(turn) => turn.on_keys(keys, console),
            Turn::Question(turn) => turn.on_keys(keys),
        }
    }

    pub fn cut_short(&mut self, cut: Cut) {
        match self {
            Turn::Command(turn) => turn.cut_short(cut),
            Turn::Question(turn) => turn.cut_short(cut),
        }
    }

    pub fn advance(&mut self, console: &mut Console) -> Option<Ending> {
        match self {
            Turn::Command(turn) => turn.advance(console),
            Turn::Question(turn) => turn.advance(console).map(Err),
        }
    }

    pub fn describe(&self) -> Current {
        match self {
            Turn::Command(turn) => turn.describe(),
            Turn::Question(turn) => turn.describe(),
        }
    }

    pub fn into_asked(self) -> Asked {
        match self {
            Turn::Command(turn) => turn.asked.map(|job| Task::Run(Box::new(job))),
            Turn::Question(turn) => turn.asked.map(Task::Ask),
        }
    }
}
