//! Raises a session's finished turns, and tells the person of whatever waits on its screen.
//!
//! Claude Code runs the hook when a turn ends or a dialog opens. The hook must return at once, so
//! a second process, [`notify_when_due`], waits out the grace period.

use crate::{Entry, Feed, from_sessions};
use anyhow::Result;
use base::log::OrLog;
use claude::sessions::{Session, Sessions, Status};
use config::paths::UserState;
use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};
use tmux::Server;
use waiting::{Board, Item, Kind, Location, Post, Settings};

const LONGEST_REPLY: usize = 4 << 10;
/// By then a hook's event has become an entry, if it ever will.
const SETTLED: Duration = Duration::from_secs(5);
const LOOK: Duration = Duration::from_millis(100);

/// Takes a hook's input. Gives the session, if the person may have to be told of something in it.
pub fn on_event(input: &[u8]) -> Result<Option<Session>> {
    if !claude::environment::is_attended() {
        return Ok(None);
    }
    let is_served = |it: &Session| it.interactive && !config::switch::is_off_in(&it.cwd);
    let Some(session) = Sessions::users()?.surrounding().filter(is_served) else { return Ok(None) };
    if let Some(reply) = claude::stop_hook::last_reply(input) {
        // The answer to a script's prompt is the script's, and no news for the person.
        if held::Held::of(&session).is_some_and(|held| held.is_leased()) {
            return Ok(None);
        }
        post_done(&session, &reply)?;
    }
    Ok(Some(session))
}

fn post_done(session: &Session, reply: &str) -> Result<()> {
    let board = Board::at(UserState::under(&session.config).inbox());
    let earlier = board.read().into_iter().filter(|post| post.owner.pid == session.process.pid);
    earlier.for_each(|post| board.remove(&post.item.id));
    let reply = plain::Masker::default().mask(reply);
    let first_line = from_sessions::first_line(&reply);
    let item = Item::new(Item::new_id(Kind::Done), Kind::Done, first_line, SystemTime::now());
    board.post(&Post {
        item: from_sessions::of_session(item, session),
        location: location(),
        detail: reply[..reply.floor_char_boundary(LONGEST_REPLY)].to_owned(),
        owner: session.process.clone(),
    })
}

/// Tells of each of the session's entries that outlasts the grace period, unless another process has.
pub fn notify_when_due(pid: u32) -> Result<()> {
    let (sessions, settings, mut feed) = (Sessions::users()?, Settings::load(), Feed::new()?);
    let told = UserState::under(sessions.config()).inbox().join("told");
    let last_look = Instant::now() + settings.grace() + SETTLED;
    std::thread::sleep(settings.grace().max(LOOK));
    while let Some(session) = sessions.of_pid(pid) {
        let entries = feed.read_sessions(vec![session.clone()]);
        let is_due = |entry: &&Entry| entry.item.since + settings.grace() <= SystemTime::now();
        let due: Vec<_> = entries.iter().filter(is_due).collect();
        for Entry { item, .. } in due.iter().filter(|entry| is_first_to_tell(&told, entry)) {
            waiting::notify(&settings, feed.server(), item, &location());
        }
        // A dialog may have no entry yet, and a turn ends only after the user's own hooks.
        let is_coming =
            entries.is_empty() && matches!(session.status, Status::Waiting | Status::Busy);
        if (due.len() == entries.len() && !is_coming) || Instant::now() > last_look {
            break;
        }
        std::thread::sleep(LOOK);
    }
    forget_told(&told, &sessions, &mut feed);
    Ok(())
}

/// On a full disk it is better to tell twice than never.
fn is_first_to_tell(told: &Path, entry: &Entry) -> bool {
    base::files::private_dir(told).or_log("note who was told");
    let claimed = File::create_new(told.join(&entry.item.id));
    !claimed.is_err_and(|error| error.kind() == std::io::ErrorKind::AlreadyExists)
}

/// Removes the notes of entries that are over.
fn forget_told(told: &Path, sessions: &Sessions, feed: &mut Feed) {
    // Listed first: a note that is newer than the reading below is not among them.
    let notes: Vec<_> = fs::read_dir(told).into_iter().flatten().flatten().collect();
    let open = feed.read_sessions(sessions.live());
    for note in notes {
        if !open.iter().any(|entry| note.file_name() == entry.item.id.as_str()) {
            // Another process may be doing the same.
            let _ = fs::remove_file(note.path());
        }
    }
}

/// A hook has its session's variables.
fn location() -> Location {
    Location::Claude { pane: Server::surrounding().and(std::env::var("TMUX_PANE").ok()) }
}
