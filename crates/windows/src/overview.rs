//! The state of every window at once, kept up to date by their recorders. It never starts tmux,
//! changes nothing in any window, and sleeps while nothing happens.

use crate::SharedSession;
use crate::client::{Link, Silence};
use crate::protocol::{Event, Party, Request, State, Status};
use crate::store::{self, Record, Store};
use crate::window::STATUS_WITHIN;
use anyhow::Result;
use ipc::Frame;
use rustix::event::PollFd;
use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// The first release's recorder tells nothing by itself, so it is asked this often.
const ASK_AGAIN: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WindowState {
    /// For [`SharedSession::by_id`].
    pub id: String,
    pub name: String,
    /// A name that means this window from any directory.
    pub full_name: String,
    pub project: Option<PathBuf>,
    pub shared: bool,
    /// The person's own. Its status holds no text.
    pub private: bool,
    /// It shows a program of ours, and no shell.
    pub service: bool,
    pub status: Status,
}

impl WindowState {
    fn new(folder: &Path, record: &Record, mut status: Status) -> WindowState {
        if let State::Waiting(prompt) = &mut status.state {
            prompt.text = plain::Masker::default().mask(&prompt.text);
        }
        WindowState {
            id: store::id_of(folder).to_owned(),
            name: record.name.clone(),
            full_name: record.full_name(),
            project: record.root().map(Path::to_owned),
            shared: record.shared,
            private: record.is_private(),
            service: record.service || record.name == crate::Target::handoff().name(),
            status: if record.is_private() { status.redacted() } else { status },
        }
    }
}

/// Use it in a loop: [`Overview::windows`], [`Overview::wait`].
pub struct Overview {
    store: Store,
    session: String,
    party: Party,
    recorders: BTreeMap<PathBuf, Recorder>,
    windows: Vec<WindowState>,
}

struct Recorder {
    record: Record,
    /// Tells when the record has been written anew.
    record_inode: u64,
    source: Source,
    status: Option<Status>,
}

enum Source {
    Subscribed(Link),
    AskedAt(Instant),
}

impl Overview {
    /// Returns once every recorder has answered, or after a second without those that are stopped.
    pub fn open(session: &SharedSession) -> Result<Overview> {
        let mut overview = Overview {
            store: session.store.clone(),
            session: session.name.clone(),
            party: session.party.clone(),
            recorders: BTreeMap::new(),
            windows: Vec::new(),
        };
        let limit = session.server.limit(STATUS_WITHIN);
        overview.update();
        // All have been asked, so waiting for each in turn takes no longer than for the slowest.
        for (folder, recorder) in &mut overview.recorders {
            while let Some(silent) = recorder.poll_fd().filter(|_| recorder.status.is_none()) {
                base::time::poll_until(&mut [silent], Some(limit))?;
                if !recorder.listen(folder, &overview.party) || Instant::now() >= limit {
                    break;
                }
            }
        }
        overview.listen();
        Ok(overview)
    }

    /// For a caller that does not go on to wait.
    pub fn once(session: &SharedSession) -> Vec<WindowState> {
        Overview::open(session).map(|overview| overview.windows).unwrap_or_default()
    }

    pub fn windows(&self) -> impl Iterator<Item = &WindowState> {
        self.windows.iter()
    }

    /// Sleeps until a window changes, one of `others` or of `watcher`'s paths has an event, or the
    /// deadline; sometimes less. Says whether [`Overview::windows`] has changed.
    pub fn wait(
        &mut self,
        watcher: &mut follow::Watcher,
        others: &mut [PollFd],
        deadline: Option<Instant>,
    ) -> Result<bool> {
        watcher.watch(self.store.folder());
        let mut fds = others.to_vec();
        fds.extend(self.recorders.values().filter_map(Recorder::poll_fd));
        let due = self.recorders.values().filter_map(|recorder| match recorder.source {
            Source::AskedAt(last) => Some(last + ASK_AGAIN),
            Source::Subscribed(_) => None,
        });
        watcher.wait(&mut fds, due.chain(deadline).min())?;
        if !others.is_empty() {
            base::time::poll_until(others, Some(Instant::now()))?;
        }
        Ok(self.update())
    }

    /// Takes in what has happened, without waiting. Says whether anything has changed.
    pub fn update(&mut self) -> bool {
        // First, so that a recorder which has been replaced is subscribed to anew.
        let changed = self.listen();
        for folder in self.store.dirs("").unwrap_or_default() {
            let Ok(file) = folder.join(store::RECORD).metadata() else { continue };
            if self.recorders.get(&folder).is_some_and(|known| known.record_inode == file.ino()) {
                continue;
            }
            let entry = store::load(folder).filter(|entry| entry.record.session == self.session);
            let Some(store::Entry { dir, record }) = entry else { continue };
            if let Some(known) = self.recorders.get_mut(&dir) {
                (known.record, known.record_inode) = (record, file.ino());
            } else if let Ok(link) = Link::connect(&dir, Instant::now()) {
                let source = Source::Subscribed(link.post(&self.party, &Request::Subscribe));
                let recorder = Recorder { record, record_inode: file.ino(), source, status: None };
                self.recorders.insert(dir, recorder);
            }
        }
        self.describe() || changed
    }

    fn listen(&mut self) -> bool {
        self.recorders.retain(|folder, recorder| recorder.listen(folder, &self.party));
        self.describe()
    }

    fn describe(&mut self) -> bool {
        let windows = self.recorders.iter().filter_map(|(folder, recorder)| {
            Some(WindowState::new(folder, &recorder.record, recorder.status.clone()?))
        });
        let mut windows = Vec::from_iter(windows);
        windows.sort_by(|a, b| (&a.project, &a.name).cmp(&(&b.project, &b.name)));
        std::mem::replace(&mut self.windows, windows) != self.windows
    }
}

impl Recorder {
    fn poll_fd(&self) -> Option<PollFd<'_>> {
        match &self.source {
            Source::Subscribed(link) => Some(link.connection.poll_fd()),
            Source::AskedAt(_) => None,
        }
    }

    /// Says whether the recorder is still there.
    fn listen(&mut self, folder: &Path, party: &Party) -> bool {
        match &mut self.source {
            Source::Subscribed(Link { connection, .. }) => {
                connection.exchange();
                while let Some(frame) = connection.take() {
                    if let Frame::Message(Event::Status(status)) = frame {
                        self.status = Some(status);
                    }
                }
                let hung_up_unread = connection.is_closed() && connection.version().is_none();
                if !hung_up_unread {
                    return !connection.is_closed();
                }
            }
            Source::AskedAt(last) if last.elapsed() < ASK_AGAIN => return true,
            Source::AskedAt(_) => {}
        }
        self.source = Source::AskedAt(Instant::now());
        let (request, limit) =
            (Request::Status { mark_read: false }, Instant::now() + STATUS_WITHIN);
        let link = Link::connect(folder, limit)
            .and_then(|link| link.post(party, &request).heard(&request, limit));
        match link.map(|mut link| link.receive(Some(limit))) {
            Ok(Ok(Event::Status(status))) => self.status = Some(status),
            Err(Silence::NoRecorder) => return false,
            _ => {}
        }
        true
    }
}
