//! Follows a session through `/clear`, moves and subagents until it ends. It never waits for news.

use super::bookmark::{Bookmark, BookmarkChange, Saved};
use super::deltas::Deltas;
use super::event::now;
use super::mapper::Turn;
use super::status::{RequestReporter, StatusReporter};
use super::transcripts::{Read, Transcripts};
use super::{Mapper, Sink};
use crate::permission::Store;
use anyhow::{Result, ensure};
use base::process::Process;
use claude::sessions::{Found, Session, Sessions, successor};
use claude::transcript::Row;
use follow::{Follower, Line, Watcher};
use serde::Serialize;
use std::cell::Cell;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::Path;
use std::time::{Duration, Instant};

/// How many past rows tell the mode and whether a turn is open.
const CONTEXT: u64 = 200;
/// How often to look for the session's death where the system does not report it.
const HEARTBEAT: Duration = Duration::from_millis(500);
/// How far a cursor's conversation may lie behind the ended one that is named.
const MOST_CLEARS: usize = 1000;

pub enum Begin {
    /// With the session's description, its status and its open requests, then what is new.
    Now,
    Start,
    After(Box<Bookmark>),
}

/// Called after each row that gave events.
pub type OnChange<'a> = &'a mut dyn FnMut(&BookmarkChange<&Mapper>) -> Result<()>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pumped {
    /// More is ready: pump again.
    More,
    CaughtUp,
    /// The session is over, and its last event is out.
    Ended,
}

/// Use it in a loop: [`Feed::pump`], then [`Feed::watch`] and wait on the watcher and
/// [`Feed::descriptors`] until [`Feed::deadline`].
pub struct Feed {
    sessions: Sessions,
    session: Option<Session>,
    /// The process that is followed, or that the cursor followed.
    process: Option<Process>,
    exit: Option<OwnedFd>,
    /// When the caller began to watch. A conversation resumed later has older rows to leave out.
    since: Option<String>,
    current: Transcripts,
    /// The files from before `/clear`, which a subagent may still write to.
    previous: Option<Transcripts>,
    /// When a subagent stops waiting for the call that started it.
    subagent_due: Option<Instant>,
    mapper: Mapper,
    announced: bool,
    /// Whether the history has been read.
    is_caught_up: bool,
    status: StatusReporter,
    requests: RequestReporter,
    deltas: Option<Deltas>,
}

impl Feed {
    pub fn open(sessions: Sessions, found: Found, begin: Begin) -> Result<Feed> {
        let (id, session) = match found {
            Found::Live(session) => (session.id.clone(), Some(*session)),
            Found::Ended { id, .. } => (id, None),
        };
        let mut feed = Feed {
            sessions,
            process: None,
            session,
            exit: None,
            since: None,
            current: Transcripts::new(id),
            previous: None,
            subagent_due: None,
            mapper: Mapper::default(),
            announced: false,
            is_caught_up: false,
            status: StatusReporter::default(),
            requests: RequestReporter::default(),
            deltas: None,
        };
        match begin {
            Begin::Start => {}
            Begin::Now => feed.skip_history()?,
            Begin::After(bookmark) => feed.resume(*bookmark)?,
        }
        feed.process =
            feed.session.as_ref().map(|session| session.process.clone()).or(feed.process);
        feed.exit = feed.session.as_ref().and_then(|session| session.process.exit_descriptor());
        feed.describe(None, None, feed.session.is_some())?;
        Ok(feed)
    }

    /// The session as last seen; `None` if it had ended before the feed was opened.
    pub fn session(&self) -> Option<&Session> {
        self.session.as_ref()
    }

    pub fn bookmark(&self) -> impl Serialize {
        Saved {
            process: self.process.clone(),
            since: self.since.clone(),
            current: self.current.reached(),
            previous: self.previous.as_ref().map(Transcripts::reached),
            requests: self.requests.clone(),
            mapper: &self.mapper,
        }
    }

    /// Adds `text_delta` events, whenever the session has the mod.
    pub fn stream(&mut self) {
        self.deltas = Some(Deltas::default());
    }

    /// Gives `sink` the events that are ready, or a batch of them.
    pub fn pump(&mut self, sink: Sink) -> Result<Pumped> {
        self.pump_noting(sink, None)
    }

    /// As [`Feed::pump`], for a caller that keeps a cursor.
    pub fn pump_noting(&mut self, sink: Sink, on_change: Option<OnChange>) -> Result<Pumped> {
        let Some(mut deltas) = self.deltas.take() else { return self.pump_files(sink, on_change) };
        let pump = || {
            self.session.iter().for_each(|session| deltas.connect(session));
            let live = self.session.clone().filter(|_| self.is_caught_up);
            // A block's pieces come before its row, so they are read first.
            live.iter().try_for_each(|session| deltas.read(session, sink))?;
            self.pump_files(&mut |event| deltas.pass(event, live.as_ref(), sink), on_change)
        };
        let pumped = pump();
        self.is_caught_up |= matches!(pumped, Ok(Pumped::CaughtUp));
        self.deltas = Some(deltas);
        pumped
    }

    fn pump_files(&mut self, sink: Sink, on_change: Option<OnChange>) -> Result<Pumped> {
        if !std::mem::replace(&mut self.announced, true) {
            self.mapper.announce(sink)?;
        }
        // Asked before reading, so that the last rows of a session that ends meanwhile are read.
        let alive = self.session.as_ref().is_some_and(|session| session.process.is_alive());
        let before = self.session.clone();
        self.session = before.as_ref().and_then(Session::refreshed).or(before.clone());
        if self.describe(before.as_ref(), None, alive)? {
            self.mapper.announce(sink)?;
        }
        let live = self.session.clone().filter(|_| alive);
        let requests = live.as_ref().map(|session| Store::of(session).all(session));
        let requests = requests.unwrap_or_default();
        self.requests.before_rows(&requests, &mut self.mapper);
        if let Some(session) = &live {
            self.status.before_rows(session, &self.mapper, sink)?;
        }
        let read = self.read(sink, on_change)?;
        if read == Read::Part || self.switch(alive, sink)? {
            return Ok(Pumped::More);
        }
        let Some(session) = live else {
            self.mapper.finish(sink)?;
            self.status.show("exited", None, &self.mapper, sink)?;
            return Ok(Pumped::Ended);
        };
        self.status.after_rows(&session, read == Read::All, &mut self.mapper, sink)?;
        self.requests.after_rows(&requests, &session, &mut self.mapper, sink)?;
        Ok(Pumped::CaughtUp)
    }

    pub fn watch(&self, watcher: &mut Watcher) {
        self.previous.iter().chain([&self.current]).for_each(|files| files.watch(watcher));
        if let Some(session) = &self.session {
            watcher.watch(&session.status_file);
            watcher.watch(Store::of(session).folder());
            if self.deltas.is_some() {
                watcher.watch(&bridge::Bridge::socket(&session.config, session.process.pid));
            }
        }
    }

    /// Pump again when one of these is readable.
    pub fn descriptors(&self) -> impl Iterator<Item = BorrowedFd<'_>> {
        let exit = self.exit.as_ref().map(AsFd::as_fd);
        exit.into_iter().chain(self.deltas.as_ref().and_then(Deltas::descriptor))
    }

    /// When to pump again even if nothing wakes the caller.
    pub fn deadline(&self) -> Option<Instant> {
        let prompted = self.session.as_ref().is_some_and(|session| session.prompted_at.is_some());
        let blind = self.exit.is_none() || prompted && self.current.path().is_none();
        let heartbeat = blind.then(|| Instant::now() + HEARTBEAT);
        [self.status.deadline, self.subagent_due, heartbeat].into_iter().flatten().min()
    }

    fn skip_history(&mut self) -> Result<()> {
        self.since = Some(now());
        self.describe(None, Some(CONTEXT), true)?;
        let ignore: Sink = &mut |_| Ok(());
        while self.read(ignore, None)? == Read::Part {}
        if self.session.as_ref().is_none_or(|session| session.status.is_idle()) {
            self.mapper.finish(ignore)?;
            self.mapper.turn = Turn::Closed;
        }
        Ok(())
    }

    fn resume(&mut self, bookmark: Bookmark) -> Result<()> {
        let running = bookmark.process.as_ref().filter(|process| process.is_alive());
        let after = |id: &String| successor(&self.sessions.transcript(id)?);
        let later = std::iter::successors(Some(bookmark.current.id.clone()), after);
        let ids = bookmark.previous.iter().chain([&bookmark.current]);
        ensure!(
            ids.into_iter().any(|reached| reached.id == self.current.id)
                || later.take(MOST_CLEARS).any(|id| id == self.current.id)
                || self.session.as_ref().is_some_and(|session| Some(&session.process) == running),
            "the cursor belongs to session {}; name that one, or another cursor",
            bookmark.current.id
        );
        // An id from before `/clear` still means the process that the cursor followed.
        self.session = self.session.take().or_else(|| self.sessions.of_pid(running?.pid));
        self.process = bookmark.process;
        self.current = Transcripts::after(bookmark.current);
        self.previous = bookmark.previous.map(Transcripts::after);
        (self.since, self.requests, self.mapper) =
            (bookmark.since, bookmark.requests, bookmark.mapper);
        Ok(())
    }

    /// Finds the files, and tells the mapper what changed since `before`. True if anything did.
    fn describe(
        &mut self,
        before: Option<&Session>,
        last: Option<u64>,
        is_alive: bool,
    ) -> Result<bool> {
        self.subagent_due = None;
        for files in self.previous.iter_mut().chain([&mut self.current]) {
            let known = files.path().filter(|path| path.exists()).map(Into::into);
            let path = known.or_else(|| match &self.session {
                Some(session) if session.id == files.id => session.transcript(),
                _ => self.sessions.transcript(&files.id),
            });
            let Some(path) = path else { continue };
            match is_alive && last.is_none() {
                true => {
                    self.subagent_due =
                        self.subagent_due.into_iter().chain(files.locate_in_order(&path)?).min()
                }
                false => files.locate(&path, last)?,
            }
        }
        let text = |path: &Path| path.to_string_lossy().into_owned();
        Ok(self.mapper.tell(&self.current.id, |about| {
            about.path = self.current.path().map(text);
            let Some(session) = &self.session else { return };
            // Rows name these too, and whichever speaks last is right.
            if before.is_none_or(|before| before.cwd != session.cwd) {
                about.cwd = Some(text(&session.cwd));
            }
            if before.is_none_or(|before| before.name != session.name) {
                about.name.clone_from(&session.name);
            }
        }))
    }

    fn read(&mut self, sink: Sink, mut on_change: Option<OnChange>) -> Result<Read> {
        let switched = self.previous.is_some();
        let is_new = |row: &Row| {
            let time = row.timestamp.as_deref();
            !row.copied && time.is_none_or(|time| Some(time) >= self.since.as_deref())
        };
        let mut most = Read::Nothing;
        for files in self.previous.iter_mut().chain([&mut self.current]) {
            let (id, gave_events) = (files.id.clone(), Cell::new(false));
            let each = |mapper: &mut Mapper, path: &Path, line: Line| {
                let wanted = |row: &Row| !switched || is_new(row);
                mapper.line_if(line, &path.display(), wanted, &mut |event| {
                    gave_events.set(true);
                    sink(event)
                })
            };
            let taken = |mapper: &mut Mapper, key: &str, file: &Follower| match &mut on_change {
                Some(on_change) if gave_events.take() => {
                    let (id, positions) = (id.clone(), file.positions());
                    on_change(&BookmarkChange { id, file: key.to_owned(), positions, mapper })
                }
                _ => Ok(()),
            };
            most = most.max(files.read_with(&mut self.mapper, each, taken)?);
            if most == Read::Part {
                break;
            }
        }
        Ok(most)
    }

    /// Turns to the next conversation, if there is one. Several may have passed unseen.
    fn switch(&mut self, is_alive: bool, sink: Sink) -> Result<bool> {
        let latest = self.session.as_ref().map(|session| &session.id).filter(|_| is_alive);
        if self.process.is_none() || latest == Some(&self.current.id) {
            return Ok(false);
        }
        let id = self.current.path().and_then(successor).or(latest.cloned());
        let Some(id) = id else { return Ok(false) };
        let back = self.previous.take().filter(|previous| previous.id == id);
        let next = back.unwrap_or_else(|| Transcripts::new(id));
        self.previous = Some(std::mem::replace(&mut self.current, next));
        self.mapper.finish(sink)?;
        Ok(true)
    }
}
