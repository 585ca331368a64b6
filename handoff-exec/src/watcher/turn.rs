//! A request's turn in front of the person, from its start line to its end line.

use super::asked::{Asked, Task};
use super::command::{self, CommandTurn};
use super::console::Console;
use super::question::QuestionTurn;
use handoff::admission;
use handoff::protocol::{AbortReason, Current, Event, Finished, Pending, Stage};
use rustix::event::PollFd;
use waiting::project_name;

pub type Ending = Result<Finished, AbortReason>;

pub struct Turn {
    pub asked: Asked,
    number: u32,
    work: Work,
    /// As of the last [`Turn::look`].
    needs_person: bool,
}

pub enum Work {
    Command(Box<CommandTurn>),
    Question(QuestionTurn),
}

/// The last checks, made when a request's turn has come.
pub fn admit(asked: &mut Asked, console: &Console) -> Result<Work, AbortReason> {
    let work = match &asked.task {
        Task::Run(job) => {
            let causes = command::admit(job, console)?;
            asked.item.summarize(&causes[0].call);
            Work::Command(Box::new(CommandTurn::new(job, &causes)))
        }
        Task::Answer(asker)
            if console.takes_keys() && admission::admit_question(&asker.command).is_ok() =>
        {
            Work::Question(QuestionTurn::new(asker))
        }
        Task::Answer(_) => return Err(AbortReason::Declined),
    };
    asked.lapse(console.last_key).map_or(Ok(work), Err)
}

impl Turn {
    pub fn begin(number: u32, mut asked: Asked, mut work: Work, console: &mut Console) -> Turn {
        console.discard_keys();
        console.ring();
        console.say(&format!("── #{number} {}: {}", project_name(&asked.project), asked.command()));
        match &mut work {
            Work::Command(command) => command.begin(&mut asked, console),
            Work::Question(question) => question.begin(console),
        }
        asked.peer.send(&Event::Raised(asked.item.clone()));
        Turn { asked, number, work, needs_person: true }
    }

    pub fn stage(&self) -> Stage {
        match &self.work {
            Work::Command(command) if !command.is_running() => Stage::Confirming,
            _ => Stage::Running,
        }
    }

    /// Whether it could go to another watcher with nothing lost.
    pub fn can_move(&self) -> bool {
        match &self.work {
            Work::Command(command) => !command.is_running(),
            Work::Question(question) => !question.is_answered(),
        }
    }

    /// A running command's output is held back, and its terminal looked at, by the clock.
    pub fn needs_clock(&self) -> bool {
        self.asked.needs_clock()
            || !self.needs_person
            || matches!(&self.work, Work::Command(it) if it.is_running())
    }

    pub fn poll_fds(&self) -> Vec<PollFd<'_>> {
        let mut fds: Vec<_> = self.asked.peer.poll_fd().into_iter().collect();
        if let Work::Command(command) = &self.work {
            fds.extend(command.poll_fds(!self.asked.peer.is_behind()));
        }
        fds
    }

    pub fn on_keys(&mut self, keys: &[u8], console: &mut Console) {
        match &mut self.work {
            Work::Command(command) => command.on_keys(keys, &mut self.asked, console),
            Work::Question(question) => question.on_keys(keys, &mut self.asked),
        }
    }

    /// As Ctrl-C would, except that a command which has not started is declined.
    pub fn decline(&mut self) {
        let has_started = matches!(&self.work, Work::Command(it) if it.is_running());
        self.abort(if has_started { AbortReason::Interrupted } else { AbortReason::Declined });
    }

    /// The first reason given stands.
    pub fn abort(&mut self, reason: AbortReason) {
        match &mut self.work {
            Work::Command(command) => command.abort(reason),
            Work::Question(question) => question.abort(reason),
        }
    }

    /// Passes output on, and gives the ending once there is one.
    pub fn advance(&mut self, console: &mut Console) -> Option<Ending> {
        let (ending, in_words) = match &mut self.work {
            Work::Command(command) => command.advance(&mut self.asked, console)?,
            Work::Question(question) => question.advance(&mut self.asked, console)?,
        };
        console.reset();
        console.say(&format!("── #{} {in_words}", self.number));
        Some(ending)
    }

    /// Finds out whether the command waits for the person, or works on their answer.
    pub fn look(&mut self) {
        self.needs_person = match &self.work {
            Work::Command(command) => command.needs_person(),
            Work::Question(question) => question.needs_person(),
        };
    }

    pub fn pending(&self) -> Option<Pending> {
        self.needs_person.then(|| Pending {
            item: self.asked.item.clone(),
            stage: self.stage(),
            command: Some(self.asked.command().to_owned()),
        })
    }

    pub fn describe(&self) -> Current {
        Current {
            id: self.number,
            project: self.asked.project.clone(),
            call: self.asked.item.summary.clone(),
            running: self.stage() == Stage::Running,
            needs_person: self.needs_person,
        }
    }
}
