//! Reads every source, and sleeps until one of them may have changed.

use crate::{Entry, Source, from_sessions};
use anyhow::Result;
use base::process::Process;
use claude::sessions::{Session, Sessions};
use config::paths::{ServerState, UserState};
use handoff::Listing;
use handoff::link::Patience;
use rustix::event::{PollFd, PollFlags};
use sessions::permission::Store;
use std::collections::HashMap;
use std::os::fd::OwnedFd;
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};
use tmux::Server;
use waiting::{Board, Item, Kind};

/// A watcher that works answers within milliseconds.
const WATCHER_PATIENCE: Duration = Duration::from_secs(1);
/// How often a source that gives no event is read again.
const LOOK_AGAIN: Duration = Duration::from_secs(1);
const SILENT_WATCHER_PAUSE: Duration = Duration::from_secs(10);
/// A session's status says that it waits a little before its request is filed, and a little after
/// that is answered. For this long, the status alone makes no entry.
const REQUEST_LAG: Duration = Duration::from_secs(2);

/// The open entries: the urgent ones first, and within each group the oldest first.
pub fn read() -> Result<Vec<Entry>> {
    Ok(Feed::new()?.read())
}

/// Use it in a loop: [`Feed::read`], then [`Feed::wait`].
pub struct Feed {
    server: Server,
    state: ServerState,
    /// None in a feed that leaves them out.
    sessions: Option<Sessions>,
    requests: Store,
    windows_board: Board,
    done_board: Board,
    listing: Option<Listing>,
    /// Since when the watcher has not answered, and when to ask it again.
    silence: Option<(SystemTime, Instant)>,
    live: Vec<Session>,
    /// By a session's pid, when it was last seen with a request.
    last_request: HashMap<u32, SystemTime>,
    /// The processes whose end takes something away.
    owners: Vec<Process>,
    exits: HashMap<u32, Option<OwnedFd>>,
    files: follow::Watcher,
    read_again: Option<Instant>,
}

impl Feed {
    pub fn new() -> Result<Feed> {
        let (server, sessions) = (Server::users(), Sessions::users()?);
        let state = ServerState::beside(server.socket());
        Ok(Feed {
            requests: Store::under(sessions.config()),
            windows_board: Board::at(state.notices()),
            done_board: Board::at(UserState::under(sessions.config()).inbox()),
            server,
            state,
            sessions: Some(sessions),
            listing: None,
            silence: None,
            live: Vec::new(),
            last_request: HashMap::new(),
            owners: Vec::new(),
            exits: HashMap::new(),
            files: follow::Watcher::default(),
            read_again: None,
        })
    }

    /// Only handoffs and windows, for a reader that shows these within one session.
    pub fn without_sessions() -> Result<Feed> {
        Ok(Feed { sessions: None, ..Feed::new()? })
    }

    pub fn server(&self) -> &Server {
        &self.server
    }

    /// The running sessions, as of the last read.
    pub fn sessions(&self) -> &[Session] {
        &self.live
    }

    pub fn read(&mut self) -> Vec<Entry> {
        let mut entries = self.read_only_sessions();
        entries.extend(self.read_handoffs());
        for post in self.windows_board.read() {
            self.owners.push(post.owner);
            let source = Source::Window { location: post.location, detail: post.detail };
            entries.push(Entry { item: post.item, source });
        }
        entries.sort_by_key(|Entry { item, .. }| {
            (!item.kind.is_urgent(), item.kind == Kind::Done, item.since)
        });
        entries
    }

    /// Only what is on Claude Code's own screens, so a watcher that is stuck holds nothing up.
    pub fn read_only_sessions(&mut self) -> Vec<Entry> {
        self.read_again = None;
        self.owners.clear();
        let live = self.sessions.as_ref().map(Sessions::live);
        live.map(|live| self.read_sessions(live)).unwrap_or_default()
    }

    /// Returns after a change, an event on one of `others`, or the deadline; sometimes sooner.
    pub fn wait(&mut self, others: &mut [PollFd], deadline: Option<Instant>) -> Result<()> {
        self.files.watch(self.windows_board.folder());
        self.files.watch(&self.state.handoff());
        if let Some(any_status_file) = self.sessions.as_ref().map(|it| it.status_file(0)) {
            let folders = [self.requests.folder(), self.done_board.folder()];
            let status_files = self.live.iter().map(|session| session.status_file.as_path());
            let paths = folders.into_iter().chain(any_status_file.parent()).chain(status_files);
            paths.for_each(|path| self.files.watch(path));
        }

        self.exits.retain(|pid, _| self.owners.iter().any(|owner| owner.pid == *pid));
        for owner in &self.owners {
            self.exits.entry(owner.pid).or_insert_with(|| owner.exit_descriptor());
        }
        let is_blind = self.exits.values().any(Option::is_none);
        let look = is_blind.then(|| Instant::now() + LOOK_AGAIN);

        let mut fds = others.to_vec();
        fds.extend(self.exits.values().flatten().map(|exit| PollFd::new(exit, PollFlags::IN)));
        fds.extend(self.listing.iter().flat_map(Listing::poll_fd));
        self.files.wait(&mut fds, [deadline, look, self.read_again].into_iter().flatten().min())?;
        // Asked again, since `fds` borrows from the feed and cannot be handed back.
        Ok(base::time::poll_until(others, Some(Instant::now()))?)
    }

    pub(crate) fn read_sessions(&mut self, live: Vec<Session>) -> Vec<Entry> {
        let (mut entries, now) = (Vec::new(), SystemTime::now());
        for (session, request) in self.requests.open(&live) {
            self.last_request.insert(session.process.pid, now);
            entries.push(from_sessions::request(session, request));
        }
        self.last_request.retain(|_, seen| *seen + REQUEST_LAG > now);
        for session in &live {
            let seen = self.last_request.get(&session.process.pid).copied();
            let Some(dialog) = from_sessions::dialog(session).filter(|_| seen != Some(now)) else {
                continue;
            };
            let due = seen.map_or(dialog.item.since, |it| it.max(dialog.item.since)) + REQUEST_LAG;
            // Where claude-term has no folder at all, there is no hook that could file a request.
            let has_hook = || self.requests.folder().parent().is_some_and(Path::exists);
            match due.duration_since(now).ok().filter(|_| has_hook()) {
                Some(left) => self.read_again_at(Instant::now() + left),
                None => entries.push(dialog),
            }
        }
        let posts = self.done_board.read().into_iter();
        entries.extend(posts.filter_map(|post| from_sessions::done(post, &live)));
        self.owners = live.iter().map(|session| session.process.clone()).collect();
        self.live = live;
        entries
    }

    fn read_handoffs(&mut self) -> Vec<Entry> {
        self.listing.take_if(|listing| !listing.update());
        if self.listing.is_none() && self.silence.is_none_or(|(_, again)| again <= Instant::now()) {
            let opened = Listing::open(&self.server, Patience::of(WATCHER_PATIENCE));
            let since = self.silence.map_or(SystemTime::now(), |(since, _)| since);
            self.silence = opened.is_err().then(|| (since, Instant::now() + SILENT_WATCHER_PAUSE));
            self.listing = opened.ok().flatten();
        }
        if let Some((since, again)) = self.silence {
            self.read_again_at(again);
            let text = handoff::link::NoAnswer.to_string();
            let mut item = Item::new("watcher".to_owned(), Kind::Failed, &text, since);
            item.window = Some(windows::Target::handoff().to_string());
            return vec![Entry { item, source: Source::SilentWatcher }];
        }
        if self.listing.as_ref().is_some_and(|listing| listing.poll_fd().is_none()) {
            self.read_again_at(Instant::now() + LOOK_AGAIN);
        }
        let Some(listing) = &self.listing else { return Vec::new() };
        let entry = |handoff::Pending { item, stage, command }| Entry {
            item,
            source: Source::Handoff { stage, command, location: listing.seat().location() },
        };
        listing.pending.iter().cloned().map(entry).collect()
    }

    fn read_again_at(&mut self, moment: Instant) {
        self.read_again = Some(self.read_again.map_or(moment, |other| other.min(moment)));
    }
}
