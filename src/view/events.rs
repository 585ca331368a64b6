//! What can change a view's choice. Each source sleeps on a thread of its own.

use super::choice::Waiting;
use anyhow::Result;
use base::signals::{SIGHUP, SIGINT, SIGTERM, SIGWINCH, Signals};
use inbox::{Entry, Feed, Location};
use rustix::event::{PollFd, PollFlags};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use windows::protocol::Request;
use windows::{Overview, SharedSession, WindowState};

pub enum Event {
    Windows(Vec<WindowState>),
    Waiting(Vec<Waiting>),
    /// The activity window has printed something.
    Activity,
    /// The focus has moved, or the pane has been resized.
    Look,
    Quit,
}

pub fn listen(session: &SharedSession) -> Result<(Sender<Event>, Receiver<Event>)> {
    let (sender, events) = mpsc::channel();
    let (mut overview, mut feed) = (Overview::open(session)?, Feed::new()?);
    serve(&sender, move |sender| {
        let mut watcher = Default::default();
        loop {
            sender.send(Event::Windows(overview.windows().cloned().collect()))?;
            while !overview.wait(&mut watcher, &mut [], None)? {}
        }
    });
    serve(&sender, move |sender| {
        let mut told = Vec::new();
        loop {
            let waiting = Vec::from_iter(feed.read().iter().filter_map(waiting));
            if waiting != told {
                told.clone_from(&waiting);
                sender.send(Event::Waiting(waiting))?;
            }
            feed.wait(&mut [], None)?;
        }
    });
    let (look, quit) = (Signals::catch(&[SIGWINCH])?, Signals::catch(&[SIGHUP, SIGINT, SIGTERM])?);
    serve(&sender, move |sender| {
        while !quit.take() {
            let mut fds = [&look, &quit].map(|signals| PollFd::new(signals, PollFlags::IN));
            base::time::poll_until(&mut fds, None)?;
            if look.take() {
                sender.send(Event::Look)?;
            }
        }
        Ok(())
    });
    Ok((sender, events))
}

/// A source that ends, for whatever reason, ends the view.
fn serve(
    sender: &Sender<Event>,
    source: impl FnOnce(&Sender<Event>) -> Result<()> + Send + 'static,
) {
    let sender = sender.clone();
    thread::spawn(move || {
        source(&sender).unwrap_or_else(|error| base::note(format_args!("{error:#}")));
        sender.send(Event::Quit)
    });
}

fn waiting(entry: &Entry) -> Option<Waiting> {
    let Location::Window { pane, .. } = entry.location().filter(|_| entry.item.kind.is_urgent())?
    else {
        return None;
    };
    let project = entry.item.project.clone().map(Into::into);
    Some(Waiting { pane: pane.clone(), project, session_id: entry.item.session_id.clone() })
}

/// Sends [`Event::Activity`] once, at the window's next output or its end.
pub fn await_output(session: &SharedSession, window: String, sender: Sender<Event>) {
    let link = session.by_id(&window).and_then(|mut window| window.ask(&Request::Observe(0)).ok());
    thread::spawn(move || {
        link.map(windows::client::Link::await_output);
        sender.send(Event::Activity)
    });
}
