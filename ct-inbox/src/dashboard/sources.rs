//! The threads that follow the inbox, the windows and the journal. Each sleeps until its source changes.

use anyhow::Result;
use claude::Caller;
use claude::sessions::Session;
use inbox::{Entry, Feed};
use journal::{Filter, Journal, Record};
use std::io::{Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Instant;
use windows::{Overview, WindowState};

/// How far back the journal is read for each session's last command.
const RECORDS_READ: usize = 1000;
const SOURCES: usize = 3;

pub enum Update {
    Inbox(Vec<Entry>, Vec<Session>),
    Windows(Vec<WindowState>),
    /// Oldest first.
    Records(Vec<Record>),
    Failure(String),
}

/// Readable when there are updates.
pub struct Sources {
    bell: UnixStream,
    updates: Receiver<Update>,
    outlet: Outlet,
}

#[derive(Clone)]
struct Outlet {
    bell: Arc<UnixStream>,
    updates: Sender<Update>,
}

impl Sources {
    pub fn start(caller: Caller) -> Result<Sources> {
        let ((bell, ringer), (sender, updates)) = (UnixStream::pair()?, mpsc::channel());
        bell.set_nonblocking(true)?;
        ringer.set_nonblocking(true)?;
        let outlet = Outlet { bell: Arc::new(ringer), updates: sender };
        outlet.spawn(follow_inbox);
        outlet.spawn(move |outlet| follow_windows(caller, outlet));
        outlet.spawn(follow_journal);
        Ok(Sources { bell, updates, outlet })
    }

    /// Waits for about one update from each source.
    pub fn first_updates(&self, deadline: Instant) -> Vec<Update> {
        let next = || self.updates.recv_timeout(deadline.saturating_duration_since(Instant::now()));
        std::iter::from_fn(|| next().ok()).take(SOURCES).collect()
    }

    pub fn take_updates(&self) -> Vec<Update> {
        while (&self.bell).read(&mut [0; 256]).is_ok_and(|count| count > 0) {}
        self.updates.try_iter().collect()
    }

    /// Does something that may take seconds. Its error comes back as an update.
    pub fn do_aside(&self, work: impl FnOnce() -> Result<()> + Send + 'static) {
        self.outlet.spawn(|_| work());
    }
}

impl AsFd for Sources {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.bell.as_fd()
    }
}

impl Outlet {
    fn spawn(&self, work: impl FnOnce(&Outlet) -> Result<()> + Send + 'static) {
        let outlet = self.clone();
        std::thread::spawn(move || {
            if let Err(error) = work(&outlet) {
                outlet.send(Update::Failure(format!("{error:#}")));
            }
        });
    }

    fn send(&self, update: Update) {
        // Either fails only if the dashboard is ending, or is due to wake already.
        let _ = self.updates.send(update);
        let _ = (&*self.bell).write(&[0]);
    }
}

fn follow_inbox(outlet: &Outlet) -> Result<()> {
    let mut feed = Feed::new()?;
    loop {
        outlet.send(Update::Inbox(feed.read(), feed.sessions().to_vec()));
        feed.wait(&mut [], None)?;
    }
}

fn follow_windows(caller: Caller, outlet: &Outlet) -> Result<()> {
    let mut overview = Overview::open(&windows::SharedSession::for_caller(caller)?)?;
    let mut watcher = follow::Watcher::default();
    loop {
        let shown = overview.windows().filter(|window| !window.private && !window.service);
        outlet.send(Update::Windows(shown.cloned().collect()));
        while !overview.wait(&mut watcher, &mut [], None)? {}
    }
}

fn follow_journal(outlet: &Outlet) -> Result<()> {
    let journal = Journal::from_env()?;
    let mut follower = journal.follow();
    let mut seen = std::collections::HashSet::new();
    let newest = journal.newest_first(&Filter::default()).take(RECORDS_READ);
    let mut records: Vec<_> = newest.filter(|it| seen.insert(it.session_id.clone())).collect();
    records.iter().for_each(|record| follower.track(record));
    loop {
        outlet.send(Update::Records(records));
        records = follower.wait(None);
    }
}
