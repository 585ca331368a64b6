//! The watcher from a distance, for a dashboard or a web page: what waits, the running command's
//! terminal, and the person's answers. None of it starts a watcher, and looking changes nothing.

use crate::link::{Link, Patience, too_old};
use crate::protocol::{AbortReason, Action, Event, Pending, Request, Seat};
use anyhow::{Context, Result, anyhow, ensure};
use claude::Caller;
use ipc::Frame;
use plain::Size;
use rustix::event::PollFd;
use std::time::Duration;
use tmux::Server;

const OVER: &str = "that handoff is over";

/// Also true of one that does not answer.
pub fn is_watcher_running(server: &Server) -> bool {
    !matches!(Link::connect(server, Patience::of(Duration::from_secs(1))), Ok(None))
}

/// What waits at the watcher, kept up to date.
pub struct Listing {
    link: Link,
    pub pending: Vec<Pending>,
}

impl Listing {
    /// None if no watcher is running.
    pub fn open(server: &Server, patience: Patience) -> Result<Option<Listing>> {
        let Some(mut link) = Link::connect(server, patience)? else { return Ok(None) };
        if link.is_first_version() {
            let pending = crate::first_version::pending(&link.status).into_iter().collect();
            return Ok(Some(Listing { link, pending }));
        }
        Ok(match link.ask(&Request::List, patience)? {
            Some(Event::Listed(pending)) => {
                let mut listing = Listing { link, pending };
                // A change may have been read along with the first list, and `poll` would not tell.
                listing.update().then_some(listing)
            }
            _ => None,
        })
    }

    pub fn seat(&self) -> &Seat {
        &self.link.status.seat
    }

    /// Ready when [`Listing::update`] has something to do. None for a watcher of the first release,
    /// which tells of no changes: open another listing instead.
    pub fn poll_fd(&self) -> Option<PollFd<'_>> {
        (!self.link.is_first_version()).then(|| self.link.connection.poll_fd())
    }

    /// Takes in the changes without waiting. False once this listing will change no more.
    pub fn update(&mut self) -> bool {
        self.link.connection.exchange();
        while let Some(frame) = self.link.connection.take() {
            if let Frame::Message(Event::Listed(pending)) = frame {
                self.pending = pending;
            }
        }
        !self.link.connection.is_closed() && !self.link.is_first_version()
    }
}

/// Acts on the item `id` as the person. An error means that nothing was done.
pub fn act(server: &Server, id: &str, action: Action, caller: Caller) -> Result<()> {
    let request = Request::Act { id: id.to_owned(), action, caller };
    match connect(server)?.ask(&request, Patience::usual())? {
        Some(Event::Acted(result)) => result.map_err(|why| anyhow!(why)),
        _ => Err(anyhow!(OVER)),
    }
}

fn connect(server: &Server) -> Result<Link> {
    let link = Link::connect(server, Patience::usual())?.context(OVER)?;
    ensure!(!link.is_first_version(), too_old());
    Ok(link)
}

/// The terminal of the item whose turn it is. A viewer that falls far behind is cut off, so that it
/// never holds the command up.
pub struct View {
    link: Link,
    id: String,
    caller: Caller,
}

pub enum Sight {
    /// It comes first.
    Resized(Size),
    /// Raw terminal output, starting with the last 64 KiB.
    Output(Vec<u8>),
    /// Why keys, or the view itself, were refused.
    Refused(String),
    /// The turn has ended. Nothing follows.
    Over,
}

impl View {
    pub fn open(server: &Server, id: &str, caller: Caller) -> Result<View> {
        let mut link = connect(server)?;
        let request = Request::View { id: id.to_owned(), caller };
        link.connection.send(&request, Patience::usual().deadline).context(OVER)?;
        Ok(View { link, id: id.to_owned(), caller })
    }

    pub fn poll_fd(&self) -> PollFd<'_> {
        self.link.connection.poll_fd()
    }

    /// Keys reach this item's command or none.
    pub fn send_keys(&mut self, keys: &[u8]) {
        let action = Action::Keys(keys.to_vec());
        self.link.connection.queue(&Request::Act {
            id: self.id.clone(),
            action,
            caller: self.caller,
        });
        self.link.connection.flush();
    }

    /// Call it until it gives `None` or [`Sight::Over`]. It never waits.
    pub fn take(&mut self) -> Option<Sight> {
        let connection = &mut self.link.connection;
        if !connection.has_frame() {
            connection.exchange();
        }
        while let Some(frame) = connection.take() {
            match frame {
                Frame::Bytes(bytes) => return Some(Sight::Output(bytes.to_vec())),
                Frame::Message(Event::Resized { columns, rows }) => {
                    return Some(Sight::Resized(Size { columns, rows }));
                }
                Frame::Message(
                    Event::Acted(Err(why)) | Event::Ended(Err(AbortReason::Refused(why))),
                ) => return Some(Sight::Refused(why)),
                _ => {}
            }
        }
        connection.is_closed().then_some(Sight::Over)
    }
}
