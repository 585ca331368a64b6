//! The line under Claude Code's input box that says what waits for the person. Its own dialogs
//! speak for themselves, so this is about handoffs and prompts in windows.

use super::port::Port;
use anyhow::Result;
use base::log::OrLog;
use claude::mods::Order;
use claude::sessions::{Session, Sessions};
use inbox::{Entry, Feed};

/// Keeps the line true, on a thread of its own, for as long as the process lives.
pub fn start(sessions: Sessions, session_pid: u32) {
    std::thread::spawn(move || follow(&sessions, session_pid).or_log("follow the inbox"));
}

fn follow(sessions: &Sessions, session_pid: u32) -> Result<()> {
    // A bridge before this one may have left a line behind.
    Port::order(Order::Pin { text: None });
    let (mut feed, mut pinned) = (Feed::without_sessions()?, None);
    loop {
        let mut entries = feed.read();
        entries.retain(|entry| entry.item.kind.is_urgent() && entry.session().is_none());
        let line = line_for(session_pid, &entries, sessions);
        if line != pinned {
            Port::order(Order::Pin { text: line.as_deref() });
            pinned = line;
        }
        feed.wait(&mut [], None)?;
    }
}

fn line_for(session_pid: u32, entries: &[Entry], sessions: &Sessions) -> Option<String> {
    entries.first()?;
    let live = sessions.live();
    let session = live.iter().find(|session| session.process.pid == session_pid)?;
    let mut ours = entries.iter().filter(|entry| concerns(session, entry, &live));
    let oldest = ours.next()?.hint();
    Some(match ours.count() {
        0 => oldest,
        more => format!("{oldest} (and {more} more: ct-inbox)"),
    })
}

/// What no running session owns, as after `/clear`, concerns every session of its project.
fn concerns(session: &Session, Entry { item, .. }: &Entry, live: &[Session]) -> bool {
    match live.iter().find(|owner| Some(&owner.id) == item.session_id.as_ref()) {
        Some(owner) => owner.process == session.process,
        None => item.project.as_ref().is_some_and(|root| session.cwd.starts_with(root)),
    }
}
