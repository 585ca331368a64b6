//! What all pages share. Each source starts when a page first needs it, and sleeps between changes.

use super::folders::FolderIds;
use super::session_card::Summaries;
use super::starting::Launches;
use anyhow::Result;
use claude::Caller;
use claude::sessions::Session;
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use tokio::sync::watch;
use windows::{Overview, WindowState};

const RETRY: Duration = Duration::from_secs(5);

/// `None` until the source has been read for the first time.
pub type Reading<T> = Option<Result<Arc<T>, String>>;

#[derive(Default)]
pub struct Sources {
    waits: OnceLock<watch::Receiver<Reading<Waits>>>,
    windows: OnceLock<watch::Receiver<Reading<Vec<WindowState>>>>,
    pub(super) summaries: Summaries,
    pub folders: FolderIds,
    pub launches: Launches,
}

/// The inbox, and the running sessions, which it follows anyway.
pub struct Waits {
    pub entries: Vec<inbox::Entry>,
    pub sessions: Vec<Session>,
}

impl Sources {
    pub(super) fn waits(&self) -> watch::Receiver<Reading<Waits>> {
        let follow = |publish: &dyn Fn(Waits)| {
            let mut feed = inbox::Feed::new()?;
            loop {
                let entries = feed.read();
                publish(Waits { entries, sessions: feed.sessions().to_vec() });
                feed.wait(&mut [], None)?;
            }
        };
        self.waits.get_or_init(|| start(follow)).clone()
    }

    pub(super) fn windows(&self, caller: Caller) -> watch::Receiver<Reading<Vec<WindowState>>> {
        let follow = move |publish: &dyn Fn(Vec<WindowState>)| {
            let mut overview = Overview::open(&windows::SharedSession::for_caller(caller)?)?;
            let mut watcher = follow::Watcher::default();
            loop {
                publish(overview.windows().cloned().collect());
                while !overview.wait(&mut watcher, &mut [], None)? {}
            }
        };
        self.windows.get_or_init(|| start(follow)).clone()
    }
}

/// `follow` returns only when it fails. Pages are then shown why, until it works again.
fn start<T: Send + Sync + 'static>(
    follow: impl Fn(&dyn Fn(T)) -> Result<()> + Send + 'static,
) -> watch::Receiver<Reading<T>> {
    let (sender, receiver) = watch::channel(None);
    std::thread::spawn(move || {
        while let Err(error) = follow(&|value| drop(sender.send(Some(Ok(Arc::new(value)))))) {
            sender.send_replace(Some(Err(format!("{error:#}"))));
            std::thread::sleep(RETRY);
        }
    });
    receiver
}
