//! The files of one session id: its transcript and its subagents', read as one in order of time.

use anyhow::Result;
use claude::sessions::{shows_launch, subagent_folder, subagents};
use follow::{Follower, Line, Position, Start, Watcher};
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// The main transcript's key among the subagents' ids.
const MAIN: &str = "";
/// How many bytes one call reads, so that the caller can save its place now and then.
const BATCH: usize = 1 << 20;
/// How much later than a subagent's first row the call that started it may be written.
const LAUNCH_LAG: Duration = Duration::from_secs(2);

pub struct Transcripts {
    pub id: String,
    files: BTreeMap<String, Follower>,
    /// Where to begin in the files that are not open yet.
    saved: BTreeMap<String, Vec<Position>>,
}

#[derive(Serialize, Deserialize)]
pub struct Reached {
    pub id: String,
    pub files: BTreeMap<String, Vec<Position>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Read {
    Nothing,
    All,
    Part,
}

impl Transcripts {
    pub fn new(id: String) -> Transcripts {
        Transcripts::after(Reached { id, files: BTreeMap::new() })
    }

    pub fn after(Reached { id, files }: Reached) -> Transcripts {
        Transcripts { id, files: BTreeMap::new(), saved: files }
    }

    pub fn reached(&self) -> Reached {
        let mut files = self.saved.clone();
        files.extend(self.files.iter().map(|(key, file)| (key.clone(), file.positions())));
        Reached { id: self.id.clone(), files }
    }

    pub fn path(&self) -> Option<&Path> {
        self.files.get(MAIN).map(Follower::path)
    }

    /// Says where the transcript is now, and takes in new subagents. With `last`, reading begins
    /// that many lines before the transcript's end, and at each subagent's end.
    pub fn locate(&mut self, transcript: &Path, last: Option<u64>) -> Result<()> {
        self.locate_if(transcript, last, |_| true)
    }

    /// As [`Transcripts::locate`], but a new subagent waits until its launch can be read. Gives the
    /// time at which one stops waiting, as it does if another subagent has started it.
    pub(super) fn locate_in_order(&mut self, transcript: &Path) -> Result<Option<Instant>> {
        let mut again = None;
        self.locate_if(transcript, None, |subagent| {
            let born = subagent.metadata().and_then(|file| file.created().or(file.modified()));
            let left = born.ok().and_then(|born| LAUNCH_LAG.checked_sub(born.elapsed().ok()?));
            let left = left.filter(|_| !shows_launch(transcript, subagent));
            again = again.into_iter().chain(left.map(|left| Instant::now() + left)).min();
            left.is_none()
        })?;
        Ok(again)
    }

    fn locate_if(
        &mut self,
        transcript: &Path,
        last: Option<u64>,
        mut admits: impl FnMut(&Path) -> bool,
    ) -> Result<()> {
        let main = (MAIN.to_owned(), PathBuf::from(transcript));
        for (key, path) in subagents(transcript).chain([main]) {
            if let Some(file) = self.files.get_mut(&key) {
                file.moved_to(path);
                continue;
            }
            if key != MAIN && !admits(&path) {
                continue;
            }
            let saved = self.saved.remove(&key).unwrap_or_default();
            let last = last.map(|last| Start::Last(if key == MAIN { last } else { 0 }));
            self.files.insert(key, Follower::open(path, last.unwrap_or(Start::After(&saved)))?);
        }
        Ok(())
    }

    pub fn watch(&self, watcher: &mut Watcher) {
        self.files.values().for_each(|file| watcher.watch(file.path()));
        self.path().into_iter().for_each(|path| watcher.watch(&subagent_folder(path)));
    }

    pub fn read(&mut self, mut each: impl FnMut(&Path, Line) -> Result<()>) -> Result<Read> {
        self.read_with(&mut (), |(), path, line| each(path, line), |(), _, _| Ok(()))
    }

    /// After each line, `taken` gets its file and that file's key. Both closures get `state`.
    pub(super) fn read_with<S>(
        &mut self,
        state: &mut S,
        mut each: impl FnMut(&mut S, &Path, Line) -> Result<()>,
        mut taken: impl FnMut(&mut S, &str, &Follower) -> Result<()>,
    ) -> Result<Read> {
        let mut ready = Vec::new();
        for (key, file) in &mut self.files {
            if file.peek()?.is_some() {
                ready.push((key, file.path().to_owned(), file));
            }
        }
        // Each file's next row, earliest first. A file that is alone needs no time.
        let place = |index: usize, file: &mut Follower, several: bool| {
            let time = |line: Line| several.then(|| claude::transcript::timestamp(line.bytes));
            anyhow::Ok(file.peek()?.map(|line| Reverse((time(line), index))))
        };
        let (several, mut queue, mut bytes) = (ready.len() > 1, BinaryHeap::new(), 0);
        for (index, (_, _, file)) in ready.iter_mut().enumerate() {
            queue.extend(place(index, file, several)?);
        }
        while bytes < BATCH
            && let Some(Reverse((_, index))) = queue.pop()
        {
            let (key, path, file) = &mut ready[index];
            if let Some(line) = file.next_line()? {
                bytes += line.bytes.len();
                each(state, path, line)?;
                taken(state, key, file)?;
            }
            queue.extend(place(index, file, !queue.is_empty())?);
        }
        Ok(match (queue.is_empty(), bytes) {
            (true, 0) => Read::Nothing,
            (true, _) => Read::All,
            (false, _) => Read::Part,
        })
    }
}
