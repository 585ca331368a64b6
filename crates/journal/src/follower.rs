//! Gives each record as it starts, and again as it ends. It sleeps until one of those comes.

use crate::files::Folder;
use crate::line::{Event, Line};
use crate::read::find_in;
use crate::scan::Forwards;
use crate::{Filter, Id, Journal, Record, State};
use base::Exit;
use follow::Watcher;
use rustix::event::{PollFd, PollFlags};
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::io;
use std::time::{Duration, Instant};

/// How often it checks on a writer whose exit the system will not report.
const CHECK: Duration = Duration::from_secs(1);
const REMEMBERED_ENDS: usize = 1000;

pub struct Follower {
    journal: Journal,
    filter: Filter,
    projects: HashMap<Folder, Forwards>,
    running: BTreeMap<Id, Record>,
    /// Two processes may end one record, and only the first counts.
    recently_ended: VecDeque<Id>,
    watcher: Watcher,
}

impl Journal {
    /// Follows every project from now on.
    pub fn follow(&self) -> Follower {
        self.follow_only(Filter::default())
    }

    /// Make it before reading the history, so that nothing falls between the two.
    pub fn follow_only(&self, filter: Filter) -> Follower {
        let at_end = |folder: Folder| (folder.clone(), Forwards::from_end(&folder));
        Follower {
            projects: self.folders_of(&filter).into_iter().map(at_end).collect(),
            journal: self.clone(),
            filter,
            running: BTreeMap::new(),
            recently_ended: VecDeque::new(),
            watcher: Watcher::default(),
        }
    }
}

impl Follower {
    /// Adds a running record from the history, so that its loss is noticed too.
    pub fn track(&mut self, record: &Record) {
        if record.state == State::Running {
            self.running.insert(record.id, record.clone());
        }
    }

    /// The next changes. It gives none only at the deadline.
    pub fn wait(&mut self, deadline: Option<Instant>) -> Vec<Record> {
        loop {
            let changed = self.read();
            let is_late = deadline.is_some_and(|deadline| Instant::now() >= deadline);
            if !changed.is_empty() || is_late || self.sleep(&mut [], deadline).is_err() {
                return changed;
            }
        }
    }

    /// Returns when there may be something to read, one of `others` is ready, or at the deadline.
    pub fn sleep(&mut self, others: &mut [PollFd], deadline: Option<Instant>) -> io::Result<()> {
        self.watcher.watch(&self.journal.root);
        self.projects.keys().for_each(|folder| self.watcher.watch(&folder.current()));
        let writers = self.running.values().map(|record| (record.writer.pid, &record.writer));
        let writers = HashMap::<_, _>::from_iter(writers);
        let exits = Vec::from_iter(writers.values().filter_map(|writer| writer.exit_descriptor()));
        // Asked after the descriptors were opened, so none of them is another process's.
        if self.running.values().any(Record::is_abandoned) {
            return Ok(());
        }
        let check = (exits.len() < writers.len()).then(|| Instant::now() + CHECK);
        let mut all = others.to_vec();
        all.extend(exits.iter().map(|exit| PollFd::new(exit, PollFlags::IN)));
        self.watcher.wait(&mut all, deadline.into_iter().chain(check).min())?;
        // `all` holds copies, so the caller's own have yet to learn whether they are ready.
        base::time::poll_until(others, Some(Instant::now()))
    }

    /// The records that have started or ended since the last call, each as it is now.
    pub fn read(&mut self) -> Vec<Record> {
        // Asked first, so that an end which came just before the writer's exit is read below.
        let abandoned = self.running.values().filter(|record| record.is_abandoned());
        let abandoned = Vec::from_iter(abandoned.map(|record| (record.id, record.writer.clone())));
        let mut lines = Vec::new();
        for folder in self.journal.folders_of(&self.filter) {
            let project =
                self.projects.entry(folder.clone()).or_insert_with_key(Forwards::from_start);
            lines.extend(project.read().into_iter().map(|line| (folder.clone(), line)));
        }
        let mut changed = Vec::from_iter(
            lines.into_iter().filter_map(|(folder, line)| self.apply(&folder, line)),
        );
        for (id, gone) in abandoned {
            if self.running.get(&id).is_some_and(|record| record.writer == gone) {
                changed.extend(self.running.remove(&id).map(|mut record| {
                    record.lose();
                    record
                }));
            }
        }
        changed.retain(|record| self.filter.admits(record));
        changed
    }

    fn apply(&mut self, folder: &Folder, Line { id, event }: Line) -> Option<Record> {
        let is_start = matches!(event, Event::Started(_));
        let record = match (event, self.running.remove(&id)) {
            (Event::Started(start), _) => Record::new(id, start),
            // Whoever was told of its start must not go on showing it as running.
            (Event::Discarded, Some(running)) => {
                Record { state: State::Ended, exit_code: Some(Exit::Refused as u8), ..running }
            }
            (event, Some(running)) => running.after([event])?,
            (_, None) if self.recently_ended.contains(&id) => return None,
            // It started before the following did.
            (_, None) => find_in(folder, id)?,
        };
        if record.state == State::Running {
            self.track(&record);
            return is_start.then_some(record);
        }
        self.recently_ended.truncate(REMEMBERED_ENDS);
        self.recently_ended.push_front(id);
        Some(record)
    }
}
