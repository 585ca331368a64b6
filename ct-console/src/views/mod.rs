//! What a page is shown. A topic is pushed whenever it changes, and a query is answered once.
//!
//! A slow page holds back only its own views. What all pages share is read in [`sources`].

mod conversation;
mod display;
mod folders;
mod history;
mod inbox;
mod keyboard;
mod mode;
mod pages;
mod rows;
mod screen;
mod session_card;
mod session_list;
mod sources;
mod starting;
mod terminals;

pub use keyboard::Keyboard;
pub use session_card::find as find_session;
pub use sources::Sources;

use crate::access::qr_code;
use crate::protocol::{Query, Topic, reply};
use crate::server::Console;
use anyhow::{Context, Result, anyhow};
use serde::Serialize;
use serde_json::json;
use session_card::SessionCard;
use sources::Reading;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::{Duration, Instant};
use tokio::sync::{mpsc, watch};
use tokio::task::{AbortHandle, spawn_blocking};

/// A transcript's rows land up to this long after the status that goes with them.
const LATE_ROWS: Duration = Duration::from_millis(400);

pub fn watch(
    console: Arc<Console>,
    topic: Topic,
    outlet: Outlet,
) -> Result<(Watching, Option<Keyboard>)> {
    let watching = match topic {
        Topic::Inbox => {
            derived(console.sources.waits(), outlet, move |waits| inbox::cards(&console, waits))
        }
        Topic::RunningSessions => derived(console.sources.waits(), outlet, move |waits| {
            Vec::from_iter(waits.sessions.iter().map(|one| SessionCard::live(&console, one)))
        }),
        Topic::Sessions(filter) => derived(console.sources.waits(), outlet, move |waits| {
            session_list::list(&console, &waits.sessions, &filter)
        }),
        Topic::Terminals => {
            derived(console.sources.windows(console.caller), outlet, |all| terminals::list(all))
        }
        Topic::Devices => {
            Watching::Task(tokio::spawn(follow_devices(console, outlet)).abort_handle())
        }
        Topic::Conversation(id) => {
            on_thread(outlet, move |outlet, stop| conversation::follow(&console, id, outlet, stop))?
        }
        Topic::Launch(id) => on_thread(outlet, move |outlet, stop| {
            starting::follow(&console.sources.launches, &id, outlet, stop)
        })?,
        Topic::Mode(id) => {
            on_thread(outlet, move |outlet, stop| mode::follow(&console, &id, outlet, stop))?
        }
        Topic::Running(id) => {
            on_thread(outlet, move |outlet, stop| history::follow_running(&id, outlet, stop))?
        }
        Topic::History(filter) => {
            on_thread(outlet, move |outlet, stop| history::follow(&filter, outlet, stop))?
        }
        Topic::Terminal(id) => {
            let (keyboard, keys) = Keyboard::new();
            let show = move |outlet: &Outlet, stop: Stop| {
                terminals::show(&console, &id, keys, outlet, stop)
            };
            return Ok((on_thread(outlet, show)?, Some(keyboard)));
        }
    };
    Ok((watching, None))
}

pub fn answer(console: &Console, query: Query, outlet: &Outlet) {
    match query {
        Query::Ping => outlet.reply(Ok(())),
        Query::Rows { session, subagent, before } => {
            outlet.reply(pages::older(console, &session, subagent.as_ref(), before));
        }
        Query::Call { session, subagent, call } => {
            outlet.reply(pages::whole_call(console, &session, subagent.as_ref(), &call));
        }
        Query::Commands(session) => outlet.reply(session_card::commands(console, &session)),
        Query::Output(record) => outlet.reply(history::output(&record)),
        Query::Folders(inside) => outlet.reply(folders::list(console, inside.as_deref())),
        Query::PairingLink => outlet.reply(pairing_link(console)),
        Query::Upload { image, base64 } => {
            outlet.reply(crate::images::append(&console.folder, image, &base64));
        }
    }
}

async fn follow_devices(console: Arc<Console>, Outlet { id, page }: Outlet) {
    let mut devices = console.devices.subscribe();
    devices.mark_changed();
    while devices.changed().await.is_ok() {
        let message = reply(id, Ok(Vec::from_iter(devices.borrow().all())));
        if page.send(message).await.is_err() {
            return;
        }
    }
}

fn pairing_link(console: &Console) -> Result<impl Serialize> {
    let links = console.pairing_links()?;
    let link = links.get(1).or(links.first()).context("the console has no address")?;
    Ok(json!({"link": link, "qr": qr_code(link)?, "local": links.len() == 1}))
}

/// Where the replies to one request go.
#[derive(Clone)]
pub struct Outlet {
    id: u64,
    page: mpsc::Sender<String>,
}

impl Outlet {
    pub fn new(id: u64, page: mpsc::Sender<String>) -> Outlet {
        Outlet { id, page }
    }

    /// Waits while the page is behind. A page that has gone asks again when it is back.
    pub fn reply<T: Serialize>(&self, result: Result<T>) {
        drop(self.page.blocking_send(reply(self.id, result)));
    }

    /// As [`Outlet::reply`], but fails once the page has gone.
    fn push(&self, value: impl Serialize) -> Result<()> {
        self.page.blocking_send(reply(self.id, Ok(value))).map_err(|_| anyhow!("the page has gone"))
    }

    /// For a thread that must never wait. Gives the message's length, unless the page is behind.
    fn offer(&self, value: impl Serialize) -> Option<usize> {
        let (room, message) = (self.page.try_reserve().ok()?, reply(self.id, Ok(value)));
        let length = message.len();
        room.send(message);
        Some(length)
    }
}

/// A view runs until this is dropped.
pub enum Watching {
    Task(AbortHandle),
    /// The other end is the thread's [`Stop`].
    Thread {
        _hung_up_when_dropped: UnixStream,
    },
}

impl Drop for Watching {
    fn drop(&mut self) {
        if let Watching::Task(task) = self {
            task.abort();
        }
    }
}

/// Readable once the view is no longer wanted.
#[derive(Clone, Copy)]
pub struct Stop<'a>(BorrowedFd<'a>);

impl<'a> Stop<'a> {
    fn poll_fd(self) -> rustix::event::PollFd<'a> {
        rustix::event::PollFd::from_borrowed_fd(self.0, rustix::event::PollFlags::IN)
    }

    /// Sleeps until `deadline`, and says whether the view is still wanted.
    fn wanted_after(self, deadline: Instant) -> bool {
        let mut fds = [self.poll_fd()];
        base::time::poll_until(&mut fds, Some(deadline)).is_ok() && fds[0].revents().is_empty()
    }

    fn is_wanted(self) -> bool {
        self.wanted_after(Instant::now())
    }
}

fn on_thread(
    outlet: Outlet,
    follow: impl FnOnce(&Outlet, Stop) -> Result<()> + Send + 'static,
) -> Result<Watching> {
    let (ours, theirs) = UnixStream::pair()?;
    std::thread::Builder::new().spawn(move || {
        if let Err(error) = follow(&outlet, Stop(theirs.as_fd())) {
            outlet.reply::<()>(Err(error));
        }
    })?;
    Ok(Watching::Thread { _hung_up_when_dropped: ours })
}

/// Pushes `view` of a shared value, whenever that gives something new.
fn derived<T: Send + Sync + 'static, V: Serialize>(
    mut source: watch::Receiver<Reading<T>>,
    Outlet { id, page }: Outlet,
    view: impl Fn(&T) -> V + Send + Sync + 'static,
) -> Watching {
    let view = Arc::new(view);
    let task = tokio::spawn(async move {
        let (mut shown, mut look_again) = (String::new(), false);
        loop {
            let (reading, view) = (source.borrow_and_update().clone(), view.clone());
            let viewed = move |read: Result<Arc<T>, String>| read.map(|value| view(&value));
            let encode = move || Some(reply(id, viewed(reading?).map_err(anyhow::Error::msg)));
            if let Ok(Some(message)) = spawn_blocking(encode).await
                && message != shown
                && page.send(message.clone()).await.is_ok()
            {
                shown = message;
            }
            look_again = tokio::select! {
                Ok(()) = source.changed() => true,
                () = tokio::time::sleep(LATE_ROWS), if look_again => false,
                else => return,
            };
        }
    });
    Watching::Task(task.abort_handle())
}
