//! Who goes next, who waits on and who is refused, as a state machine without I/O.

use crate::peer::PeerId;
use crate::shell::{Obstacle, Way};
use std::collections::VecDeque;
use std::mem::discriminant;
use std::time::{Duration, Instant};
use windows::protocol::{Job, Party};

/// A program that was just sent Ctrl-C, or a quick command of the person's, gets this long to end.
pub const GRACE: Duration = Duration::from_millis(300);
/// For a remote shell that is still logging in, and the prompt hooks of one that has just moved.
const LONG_GRACE: Duration = Duration::from_secs(3);
const LONGEST_PREPARATION: Duration = Duration::from_secs(30);
/// A terminal's modes change without an event, so a blocked request looks again, at first this often.
const RECHECK: Duration = Duration::from_millis(1);

/// A request that needs the shell at its prompt.
pub struct Queued {
    pub peer: PeerId,
    pub party: Party,
    pub task: Task,
    /// The shell has been sent to the job's directory.
    pub has_moved: bool,
}

pub enum Task {
    AwaitReady,
    Evaluate(String),
    Run(Job),
}

#[derive(Default)]
pub struct Queue {
    waiting: VecDeque<Queued>,
    /// What has kept the first one waiting, and since when.
    blocked: Option<(Obstacle, Instant)>,
}

pub enum Turn {
    Go(Queued, Way),
    Refuse(Queued, Obstacle),
    LookAgainAt(Instant),
}

impl Queue {
    pub fn push(&mut self, queued: Queued) {
        self.waiting.push_back(queued);
    }

    /// For one that has had its turn and must have another.
    pub fn put_back(&mut self, queued: Queued) {
        self.waiting.push_front(queued);
    }

    pub fn first(&self) -> Option<&Queued> {
        self.waiting.front()
    }

    /// Drops a caller's request, and gives what has kept the queue waiting, if that is known.
    pub fn remove(&mut self, peer: PeerId) -> Option<Option<Obstacle>> {
        self.waiting.remove(self.waiting.iter().position(|queued| queued.peer == peer)?);
        let obstacle = self.blocked.as_ref().map(|(obstacle, _)| obstacle.clone());
        self.blocked.take_if(|_| self.waiting.is_empty());
        Some(obstacle)
    }

    pub fn take_all(&mut self) -> VecDeque<Queued> {
        std::mem::take(self).waiting
    }

    /// Decides on the first request, given how it could get into the shell now.
    pub fn turn(&mut self, way: Result<Way, Obstacle>, now: Instant) -> Option<Turn> {
        let obstacle = match way {
            Ok(way) => {
                self.blocked = None;
                return Some(Turn::Go(self.waiting.pop_front()?, way));
            }
            Err(obstacle) => obstacle,
        };
        let patience = self.waiting.front()?.patience_with(&obstacle);
        let known =
            self.blocked.take().filter(|(known, _)| discriminant(known) == discriminant(&obstacle));
        let since = known.map_or(now, |(_, since)| since);
        let waited = now - since;
        let refused = self.waiting.pop_front_if(|_| waited >= patience);
        // Those behind it have waited as long.
        self.blocked = self.first().map(|_| (obstacle.clone(), since));
        Some(match refused {
            Some(queued) => Turn::Refuse(queued, obstacle),
            None => Turn::LookAgainAt(now + (waited / 8).clamp(RECHECK, GRACE / 3)),
        })
    }
}

impl Queued {
    pub fn job(&self) -> Option<&Job> {
        match &self.task {
            Task::Run(job) => Some(job),
            _ => None,
        }
    }

    pub fn is_forced(&self) -> bool {
        self.job().is_some_and(|job| job.force)
    }

    pub fn moved(mut self) -> Queued {
        if let Task::Run(job) = &mut self.task {
            // From the new directory, a relative path would name another.
            job.directory.take_if(|directory| !directory.starts_with('/'));
        }
        Queued { has_moved: true, ..self }
    }

    fn patience_with(&self, obstacle: &Obstacle) -> Duration {
        let is_patient = self.job().is_some_and(|job| job.patient);
        match obstacle {
            Obstacle::Program(_) if self.is_forced() || self.has_moved => LONG_GRACE,
            Obstacle::Program(_) | Obstacle::LoginLost => GRACE,
            Obstacle::Preparing | Obstacle::Question if is_patient => Duration::MAX,
            Obstacle::Preparing => LONGEST_PREPARATION,
            // For an instant, a shell that is about to draw its prompt looks like one that asks.
            Obstacle::Question => GRACE,
            Obstacle::Widget(_) => Duration::ZERO,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use windows::shell::Command;

    fn queued(peer: PeerId, force: bool, patient: bool) -> Queued {
        let job = Job { force, patient, ..Job::new(Command::new("true".to_owned()).unwrap()) };
        Queued { peer, party: Party::default(), task: Task::Run(job), has_moved: false }
    }

    #[test]
    fn each_obstacle_is_waited_out_for_its_own_time() {
        let program = || Obstacle::Program("vim".to_owned());
        for (obstacle, force, patient, refused_after) in [
            (program(), false, true, Some(GRACE)),
            (program(), true, false, Some(LONG_GRACE)),
            (Obstacle::Preparing, false, false, Some(LONGEST_PREPARATION)),
            (Obstacle::Question, false, false, Some(GRACE)),
            (Obstacle::Question, false, true, None),
        ] {
            let (mut queue, start) = (Queue::default(), Instant::now());
            queue.push(queued(1, force, patient));
            let mut moments = (0..1000).map(|tenths| Duration::from_millis(tenths * 100));
            let refuses = |after: &Duration| {
                matches!(queue.turn(Err(obstacle.clone()), start + *after), Some(Turn::Refuse(..)))
            };
            assert_eq!(moments.find(refuses), refused_after, "{obstacle:?}");
        }
    }

    proptest! {
        #![proptest_config(testkit::seeded())]

        #[test]
        fn each_request_is_answered_once_in_order_and_goes_only_to_a_ready_shell(
            steps in prop::collection::vec((0..6u8, 0..8u64, 0..400u64), 0..60),
        ) {
            let (mut queue, mut now) = (Queue::default(), Instant::now());
            let (mut unanswered, mut peers) = (VecDeque::new(), 0..);
            for (action, number, milliseconds) in steps {
                now += Duration::from_millis(milliseconds);
                let way = match action {
                    0 | 1 => {
                        unanswered.extend(peers.next());
                        queue.push(queued(*unanswered.back().unwrap(), action == 1, false));
                        continue;
                    }
                    2 => {
                        let peer = number as PeerId;
                        prop_assert_eq!(queue.remove(peer).is_some(), unanswered.contains(&peer));
                        unanswered.retain(|other| *other != peer);
                        continue;
                    }
                    3 => Ok(Way::Type),
                    4 => Err(Obstacle::Program("vim".to_owned())),
                    _ => Err(Obstacle::LoginLost),
                };
                match queue.turn(way.clone(), now) {
                    Some(Turn::Go(queued, _)) => {
                        prop_assert!(way.is_ok());
                        prop_assert_eq!(Some(queued.peer), unanswered.pop_front());
                    }
                    Some(Turn::Refuse(queued, _)) => {
                        prop_assert_eq!(Some(queued.peer), unanswered.pop_front());
                    }
                    Some(Turn::LookAgainAt(moment)) => prop_assert!(way.is_err() && moment > now),
                    None => prop_assert!(unanswered.is_empty()),
                }
            }
            prop_assert!(queue.take_all().iter().map(|queued| queued.peer).eq(unanswered));
        }
    }
}
