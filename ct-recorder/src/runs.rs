//! The commands that a window has run lately, and where their output lies in the log.

use std::collections::VecDeque;
use std::time::{Duration, Instant};
use windows::protocol::{Ending, Notices, RunId};

const REMEMBERED: usize = 1000;

/// A point in the log at which reading can begin.
#[derive(Clone, Copy, Debug, Default)]
pub struct Position {
    pub offset: u64,
    pub alternate: bool,
}

pub struct Run {
    pub id: RunId,
    /// The start of its text, if a tool ran it; the person's commands have none.
    pub label: Option<String>,
    pub notices: Notices,
    pub start: Position,
    /// Where the last caller that gave up on it stopped.
    pub delivered: Position,
    /// Where its output ends, once that is known.
    pub cut: Option<u64>,
    pub ending: Option<Ending>,
    /// For a forced run, the foreground job that relays for its shell.
    pub relay: Option<i32>,
    began: Instant,
    took: Option<Duration>,
}

impl Run {
    pub fn new(id: RunId, start: Position) -> Run {
        Run {
            id,
            label: None,
            notices: Notices::default(),
            start,
            delivered: start,
            cut: None,
            ending: None,
            relay: None,
            began: Instant::now(),
            took: None,
        }
    }

    pub fn duration_ms(&self) -> u64 {
        self.took.unwrap_or_else(|| self.began.elapsed()).as_millis() as u64
    }
}

pub struct Runs {
    all: VecDeque<Run>,
    /// Those that have not ended, outermost first: `ssh`, then a command forced into it.
    open: Vec<RunId>,
    next: RunId,
}

impl Runs {
    pub fn new() -> Runs {
        // A random start keeps an id of an earlier window or recorder from meaning a run of ours.
        Runs { all: VecDeque::new(), open: Vec::new(), next: fastrand::u32(100_000..900_000) }
    }

    pub fn next_id(&mut self) -> RunId {
        self.next += 1;
        self.next
    }

    pub fn begin(&mut self, run: Run) {
        if self.all.len() >= REMEMBERED {
            let oldest_ended = self.all.iter().position(|run| run.ending.is_some());
            self.all.remove(oldest_ended.unwrap_or(0));
        }
        self.open.push(run.id);
        self.all.push_back(run);
    }

    pub fn get(&self, id: RunId) -> Option<&Run> {
        self.all.iter().rev().find(|run| run.id == id)
    }

    pub fn get_mut(&mut self, id: RunId) -> Option<&mut Run> {
        self.all.iter_mut().rev().find(|run| run.id == id)
    }

    pub fn latest(&self) -> Option<&Run> {
        self.all.back()
    }

    pub fn innermost(&self) -> Option<&Run> {
        self.get(*self.open.last()?)
    }

    pub fn outermost(&self) -> Option<&Run> {
        self.get(*self.open.first()?)
    }

    /// Outermost first.
    pub fn open(&self) -> impl Iterator<Item = &Run> {
        self.open.iter().filter_map(|id| self.get(*id))
    }

    pub fn is_open(&self, id: RunId) -> bool {
        self.open.contains(&id)
    }

    /// Ends the output of a run, and of those inside it, unless it has ended before.
    pub fn cut(&mut self, id: RunId, offset: u64) {
        for inner in self.open.clone().into_iter().skip_while(|open| *open != id) {
            if let Some(run) = self.get_mut(inner) {
                run.cut.get_or_insert(offset);
            }
        }
    }

    /// Ends a run at `offset`. Those inside it are lost with it.
    pub fn end(&mut self, id: RunId, offset: u64, ending: Ending) {
        self.cut(id, offset);
        let Some(depth) = self.open.iter().position(|open| *open == id) else { return };
        for inner in self.open.split_off(depth) {
            let Some(run) = self.get_mut(inner) else { continue };
            run.took = Some(run.began.elapsed());
            run.ending = Some(match &ending {
                Ending::Exited(_) if inner != id => Ending::Lost(SHELL_GONE.to_owned()),
                ending => ending.clone(),
            });
        }
    }

    pub fn end_all(&mut self, offset: u64, ending: Ending) {
        if let Some(&outermost) = self.open.first() {
            self.end(outermost, offset, ending);
        }
    }
}

pub const SHELL_GONE: &str = "the shell that it was forced into exited or was disconnected";
