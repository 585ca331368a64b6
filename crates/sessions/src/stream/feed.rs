//! Follows a session through `/clear`, moves and subagents until it ends. It never blocks.

use super::event::now;
use super::mapper::Turn;
use super::status::{RequestReporter, StatusReporter};
use super::transcripts::{Reached, Read, Transcripts};
use super::{Mapper, Sink};
use crate::permission::Store;
use anyhow::{Result, ensure};
use base::process::Process;
use claude::sessions::{Found, Session, Sessions};
use claude::transcript::Row;
use follow::Watcher;
use serde::{Deserialize, Serialize};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::{Duration, Instant};

/// How many past rows tell the mode and whether a turn is open.
const CONTEXT: u64 = 200;
/// How often to look for the session's death where the system does not report it.
const HEARTBEAT: Duration = Duration::from_millis(500);

pub enum Begin {
    /// With the session's description, its status and its open requests, then what is new.
    Now,
    Start,
    After(Box<Place>),
}

/// Where a feed stood: what [`Feed::place`] serializes to.
pub type Place = Saved<Mapper>;

#[derive(Serialize, Deserialize)]
pub struct Saved<M> {
    process: Option<Process>,
    since: Option<String>,
    current: Reached,
    previous: Option<Reached>,
    requests: RequestReporter,
    mapper: M,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pumped {
    /// More is ready: pump again.
    More,
    CaughtUp,
    /// The session is over, and its last event is out.
    Ended,
}

/// Use it in a loop: [`Feed::pump`], then [`Feed::watch`] and wait on the watcher and
/// [`Feed::exit_descriptor`] until [`Feed::deadline`].
pub struct Feed {
    sessions: Sessions,
    session: Option<Session>,
    exit: Option<OwnedFd>,
    /// When the caller began to watch. A conversation resumed later has older rows to leave out.
    since: Option<String>,
    current: Transcripts,
    /// The files from before `/clear`, which a subagent may still write to.
    previous: Option<Transcripts>,
    mapper: Mapper,
    announced: bool,
    status: StatusReporter,
    requests: RequestReporter,
}

impl Feed {
    pub fn open(sessions: Sessions, found: Found, begin: Begin) -> Result<Feed> {
        let (id, session) = match found {
            Found::Live(session) => (session.id.clone(), Some(*session)),
            Found::Ended { id, .. } => (id, None),
        };
        let mut feed = Feed {
            sessions,
            session,
            exit: None,
            since: None,
            current: Transcripts::new(id),
            previous: None,
            mapper: Mapper::default(),
            announced: false,
            status: StatusReporter::default(),
            requests: RequestReporter::default(),
        };
        match begin {
            Begin::Start => {}
            Begin::Now => feed.skip_history()?,
            Begin::After(place) => feed.resume(*place)?,
        }
        feed.exit = feed.session.as_ref().and_then(|session| session.process.exit_descriptor());
        feed.describe(None, None)?;
        Ok(feed)
    }

    /// The session as last seen; `None` if it had ended before the feed was opened.
    pub fn session(&self) -> Option<&Session> {
        self.session.as_ref()
    }

    pub fn place(&self) -> impl Serialize {
        Saved {
            process: self.session.as_ref().map(|session| session.process.clone()),
            since: self.since.clone(),
            current: self.current.reached(),
            previous: self.previous.as_ref().map(Transcripts::reached),
            requests: self.requests.clone(),
            mapper: &self.mapper,
        }
    }

    /// Gives `sink` the events that are ready, or a batch of them.
    pub fn pump(&mut self, sink: Sink) -> Result<Pumped> {
        if !std::mem::replace(&mut self.announced, true) {
            self.mapper.announce(sink)?;
        }
        // Asked before reading, so that the last rows of a session that ends meanwhile are read.
        let alive = self.session.as_ref().is_some_and(|session| session.process.is_alive());
        let before = self.session.clone();
        self.session = before.as_ref().and_then(Session::refreshed).or(before.clone());
        if self.describe(before.as_ref(), None)? {
            self.mapper.announce(sink)?;
        }
        let live = self.session.clone().filter(|_| alive);
        let requests = live.as_ref().map(|session| Store::of(session).all(session));
        let requests = requests.unwrap_or_default();
        self.requests.before_rows(&requests, &mut self.mapper);
        if let Some(session) = &live {
            self.status.before_rows(session, &self.mapper, sink)?;
        }
        let read = self.read(sink)?;
        if read == Read::Part || self.switch(sink)? {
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
        }
    }

    pub fn exit_descriptor(&self) -> Option<BorrowedFd<'_>> {
        self.exit.as_ref().map(AsFd::as_fd)
    }

    /// When to pump again even if nothing wakes the caller.
    pub fn deadline(&self) -> Option<Instant> {
        let prompted = self.session.as_ref().is_some_and(|session| session.prompted_at.is_some());
        let blind = self.exit.is_none() || prompted && self.current.path().is_none();
        self.status.deadline.into_iter().chain(blind.then(|| Instant::now() + HEARTBEAT)).min()
    }

    fn skip_history(&mut self) -> Result<()> {
        self.since = Some(now());
        self.describe(None, Some(CONTEXT))?;
        let ignore: Sink = &mut |_| Ok(());
        while self.read(ignore)? == Read::Part {}
        if self.session.as_ref().is_none_or(|session| session.status.is_idle()) {
            self.mapper.finish(ignore)?;
            self.mapper.turn = Turn::Closed;
        }
        Ok(())
    }

    fn resume(&mut self, place: Place) -> Result<()> {
        let running = place.process.as_ref().filter(|process| process.is_alive());
        let ids = place.previous.iter().chain([&place.current]);
        ensure!(
            ids.into_iter().any(|reached| reached.id == self.current.id)
                || self.session.as_ref().is_some_and(|session| Some(&session.process) == running),
            "the cursor belongs to session {}; name that one, or another cursor",
            place.current.id
        );
        // An id from before `/clear` still means the process that the cursor followed.
        self.session = self.session.take().or_else(|| self.sessions.of_pid(running?.pid));
        self.current = Transcripts::after(place.current);
        self.previous = place.previous.map(Transcripts::after);
        (self.since, self.requests, self.mapper) = (place.since, place.requests, place.mapper);
        Ok(())
    }

    /// Finds the files, and tells the mapper what changed since `before`. True if anything did.
    fn describe(&mut self, before: Option<&Session>, last: Option<u64>) -> Result<bool> {
        for files in self.previous.iter_mut().chain([&mut self.current]) {
            let known = files.path().filter(|path| path.exists()).map(Into::into);
            let path = known.or_else(|| match &self.session {
                Some(session) if session.id == files.id => session.transcript(),
                _ => self.sessions.transcript(&files.id),
            });
            path.map_or(Ok(()), |path| files.locate(&path, last))?;
        }
        let text = |path: &std::path::Path| path.to_string_lossy().into_owned();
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

    fn read(&mut self, sink: Sink) -> Result<Read> {
        let switched = self.previous.is_some();
        let is_new = |row: &Row| {
            let time = row.timestamp.as_deref();
            !row.copied && time.is_none_or(|time| Some(time) >= self.since.as_deref())
        };
        let mut most = Read::Nothing;
        for files in self.previous.iter_mut().chain([&mut self.current]) {
            most = most.max(files.read(|path, line| {
                let wanted = |row: &Row| !switched || is_new(row);
                self.mapper.line_if(line, &path.display(), wanted, sink)
            })?);
            if most == Read::Part {
                break;
            }
        }
        Ok(most)
    }

    /// Turns to the session's new id, if it has one.
    fn switch(&mut self, sink: Sink) -> Result<bool> {
        let Some(session) = self.session.as_ref().filter(|now| now.id != self.current.id) else {
            return Ok(false);
        };
        let back = self.previous.take().filter(|previous| previous.id == session.id);
        let next = back.unwrap_or_else(|| Transcripts::new(session.id.clone()));
        self.previous = Some(std::mem::replace(&mut self.current, next));
        self.mapper.finish(sink)?;
        Ok(true)
    }
}
