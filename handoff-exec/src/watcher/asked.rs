//! A request, from when it is queued until its turn has ended.

use super::peer::Peer;
use base::process::Process;
use handoff::protocol::{AbortReason, Asker, Job, UNANSWERED};
use std::time::{Instant, SystemTime};
use waiting::{Item, Kind};

pub enum Task {
    Run(Box<Job>),
    Answer(Asker),
}

pub struct Asked {
    pub peer: Peer,
    pub task: Task,
    pub item: Item,
    pub project: String,
    /// From when its ten minutes count, if its session has no person.
    unattended_since: Option<Instant>,
    /// The Claude Code that asked, if it was alive then.
    agent: Option<Process>,
}

impl Asked {
    pub fn to_run(peer: Peer, job: Box<Job>) -> Asked {
        let agent = job.agent.map(|pid| Process::with_pid(pid as u32)).filter(Process::is_alive);
        let project = job.project.clone();
        let item = item(&job.command, job.asked, &project, &job.session_id);
        let unattended_since = (!job.attended).then(Instant::now);
        Asked { peer, task: Task::Run(job), item, project, unattended_since, agent }
    }

    pub fn to_answer(peer: Peer, asker: Asker, asked: SystemTime) -> Asked {
        let root = windows::Project::of(asker.directory.as_ref()).root;
        let project = root.to_string_lossy().into_owned();
        let what = match &asker.program {
            Some(program) if asker.command.split_whitespace().next() != Some(program) => {
                format!("{program}, in {}", asker.command.trim())
            }
            _ => asker.command.clone(),
        };
        let item = item(&what, asked, &project, &asker.session_id);
        Asked {
            peer,
            task: Task::Answer(asker),
            item,
            project,
            unattended_since: None,
            agent: None,
        }
    }

    pub fn command(&self) -> &str {
        match &self.task {
            Task::Run(job) => job.command.trim(),
            Task::Answer(asker) => asker.command.trim(),
        }
    }

    /// Whether it can lapse with no event to say so.
    pub fn needs_clock(&self) -> bool {
        self.agent.is_some() || self.unattended_since.is_some()
    }

    /// Why it is to be waited for no longer, if so.
    pub fn lapse(&mut self, last_key: Option<Instant>) -> Option<AbortReason> {
        if !self.peer.is_there() || !self.agent.as_ref().is_none_or(Process::is_alive) {
            return Some(AbortReason::Withdrawn);
        }
        is_unanswered(self.unattended_since?, last_key, Instant::now())
            .then_some(AbortReason::Unanswered)
    }
}

fn item(what: &str, asked: SystemTime, project: &str, session_id: &Option<String>) -> Item {
    let mut item = Item::new(Item::new_id(Kind::Handoff), Kind::Handoff, what, asked);
    item.session_id.clone_from(session_id);
    item.in_project(project.as_ref())
}

fn is_unanswered(asked: Instant, last_key: Option<Instant>, now: Instant) -> bool {
    now >= last_key.map_or(asked, |key| key.max(asked)) + UNANSWERED
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::Duration;

    #[test]
    fn ten_minutes_count_from_the_request_or_a_later_key() {
        let start = Instant::now();
        let minute = |count: u64| start + Duration::from_secs(60 * count);
        assert!(!is_unanswered(minute(1), None, minute(10)));
        assert!(is_unanswered(minute(1), None, minute(11)));
        assert!(!is_unanswered(minute(1), Some(minute(0)), minute(10)));
        assert!(!is_unanswered(minute(1), Some(minute(5)), minute(14)));
        assert!(is_unanswered(minute(1), Some(minute(5)), minute(15)));
    }
}
