//! Reads records, newest first, and no further back than the caller goes.

use crate::files::{Folder, last_write};
use crate::line::{Event, Line};
use crate::scan::{Backwards, Forwards};
use crate::{Id, Journal, Record};
use std::collections::{BinaryHeap, HashMap};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// A line may be written this long after the time in its id, and a file's time may lag the clock.
const SLACK: Duration = Duration::from_secs(60);

/// Which records are wanted. The default is all of them.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// A project's root.
    pub project: Option<PathBuf>,
    /// A session's id, or how it begins.
    pub session: Option<String>,
    pub window: Option<String>,
    pub since: Option<SystemTime>,
    pub failed: bool,
}

impl Filter {
    /// Judges all but the project, which decides where to read.
    pub fn admits(&self, record: &Record) -> bool {
        let is_of = |wanted| record.session_id.as_ref().is_some_and(|id| id.starts_with(wanted));
        self.session.as_deref().is_none_or(is_of)
            && (self.window.is_none() || self.window == record.window)
            && self.since.is_none_or(|since| record.started >= since)
            && (!self.failed || record.has_failed())
    }
}

impl Journal {
    pub fn newest_first(&self, filter: &Filter) -> impl Iterator<Item = Record> + use<> {
        let since = filter.since.into_iter().fold(self.oldest_time(), SystemTime::max);
        let filter = Filter { since: Some(since), ..filter.clone() };
        let mut projects = Vec::from_iter(self.folders_of(&filter).into_iter().map(Project::new));
        let mut order = projects.iter().map(Project::first_bound).zip(0..).collect();
        std::iter::from_fn(move || take_newest(&mut projects, &mut order, since))
            .filter(move |record| filter.admits(record))
    }

    pub fn find(&self, id: Id) -> Option<Record> {
        let found = self.folders().iter().find_map(|folder| find_in(folder, id));
        found.filter(|record| record.started >= self.oldest_time())
    }

    /// The project that a folder is in: its git root, else the nearest folder above with records.
    pub fn project_of<'a>(&self, dir: &'a Path) -> &'a Path {
        let nearest = || dir.ancestors().find(|root| self.folder(root).0.exists());
        base::files::git_root(dir).or_else(nearest).unwrap_or(dir)
    }

    pub(crate) fn folders_of(&self, filter: &Filter) -> Vec<Folder> {
        filter.project.as_ref().map_or_else(|| self.folders(), |root| vec![self.folder(root)])
    }
}

pub fn find_in(folder: &Folder, id: Id) -> Option<Record> {
    let mut record = read_record(folder, id)?;
    if record.is_abandoned() {
        // The writer may have ended it, and exited, since the lines were read.
        let gone = record.writer;
        record = read_record(folder, id)?;
        if record.writer == gone && record.is_abandoned() {
            record.lose();
        }
    }
    Some(record)
}

fn read_record(folder: &Folder, id: Id) -> Option<Record> {
    let name = id.to_string();
    let is_recent =
        |path: &PathBuf| path.metadata().is_ok_and(|file| last_write(&file) + SLACK >= id.time());
    // Opened before the others are listed, it is read even if it is renamed meanwhile.
    let (current, mut paths) = folder.open_current();
    paths.retain(is_recent);
    let files = paths.iter().filter_map(|path| File::open(path).ok()).chain(current);
    let mut events = files.flat_map(|mut file| {
        let mut bytes = Vec::new();
        // What cannot be read has no lines.
        let _ = std::io::Read::read_to_end(&mut file, &mut bytes);
        let lines = memchr::memmem::find_iter(&bytes, &name).filter_map(|at| {
            let start = memchr::memrchr(b'\n', &bytes[..at]).map_or(0, |newline| newline + 1);
            Line::parse(&bytes[start..at + memchr::memchr(b'\n', &bytes[at..])?])
        });
        Vec::from_iter(lines.filter(|line| line.id == id).map(|line| line.event))
    });
    let Event::Started(start) = events.next()? else { return None };
    Record::new(id, start).after(events)
}

/// Opens a project only once its last write could be newer than what the others have next. `order`
/// has each project's index, after a time than which none of its remaining records is newer.
fn take_newest(
    projects: &mut [Project],
    order: &mut BinaryHeap<(SystemTime, usize)>,
    since: SystemTime,
) -> Option<Record> {
    loop {
        let (_, newest) = order.pop().filter(|(bound, _)| *bound + SLACK >= since)?;
        let project = &mut projects[newest];
        let taken = project.next.take();
        project.next = project.advance();
        match &project.next {
            Some(next) => order.push((next.started, newest)),
            None => project.lines = None,
        }
        if taken.is_some() {
            return taken;
        }
    }
}

/// One project's records, read backwards.
struct Project {
    folder: Folder,
    next: Option<Record>,
    lines: Option<(Backwards, Forwards)>,
    /// Lines that were added after the reading began.
    appended: Vec<Line>,
    /// Lines whose start is further back, newest first.
    later: HashMap<Id, Vec<Event>>,
}

impl Project {
    fn new(folder: Folder) -> Project {
        Project { folder, next: None, lines: None, appended: Vec::new(), later: HashMap::new() }
    }

    fn first_bound(&self) -> SystemTime {
        let written = fs::metadata(self.folder.current()).map(|file| last_write(&file));
        written.unwrap_or_else(|_| SystemTime::now()) + SLACK
    }

    fn advance(&mut self) -> Option<Record> {
        let (lines, appended) = self.lines.get_or_insert_with(|| {
            let appended = Forwards::from_end(&self.folder);
            (Backwards::new(&self.folder), appended)
        });
        lines.find_map(|Line { id, event }| {
            let Event::Started(start) = event else {
                self.later.entry(id).or_default().push(event);
                return None;
            };
            let later = self.later.remove(&id).unwrap_or_default();
            let mut record = Record::new(id, start).after(later.into_iter().rev())?;
            // The writer may have ended it, and exited, since the reading began.
            while record.is_abandoned() {
                self.appended.extend(appended.read());
                let own = Vec::from_iter(self.appended.extract_if(.., |line| line.id == id));
                if own.is_empty() {
                    record.lose();
                }
                record = record.after(own.into_iter().map(|line| line.event))?;
            }
            Some(record)
        })
    }
}
