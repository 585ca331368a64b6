//! The entries that are on Claude Code's own screens: requests, other dialogs and finished turns.

use crate::{Entry, Source};
use claude::sessions::{Session, Status};
use sessions::permission::{Request, RequestKind};
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use waiting::{Item, Kind, Post};

pub fn request(session: &Session, request: Request) -> Entry {
    let (kind, text) = match (request.kind(), request.summary()) {
        (RequestKind::Permission, what) if what == request.name => (Kind::Permission, what),
        (RequestKind::Permission, what) => (Kind::Permission, format!("{}: {what}", request.name)),
        (RequestKind::Question, question) => (Kind::Question, question),
        (RequestKind::Plan, title) => (Kind::Plan, first_line(&title).to_owned()),
    };
    let since = humantime::parse_rfc3339(&request.raised).unwrap_or_else(|_| SystemTime::now());
    let item = of_session(Item::new(request.id.clone(), kind, &text, since), session);
    let (session, request) = (Box::new(session.clone()), Box::new(request));
    Entry { item, source: Source::Request { session, request } }
}

/// What a session's status says that it waits for. A menu that the person opened is no item.
pub fn dialog(session: &Session) -> Option<Entry> {
    let what = session.waiting_for.as_deref().unwrap_or("a dialog");
    let kind = match what {
        _ if session.status != Status::Waiting => return None,
        "dialog open" => return None,
        "input needed" => Kind::Question,
        _ => Kind::Permission,
    };
    let written = || session.status_file.metadata().and_then(|file| file.modified()).ok();
    let since = session.status_since.map(|ms| UNIX_EPOCH + Duration::from_millis(ms));
    let since = since.or_else(written)?;
    let stamp = since.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis();
    let id = format!("dialog-{}-{stamp:x}", session.process.pid);
    let item = of_session(Item::new(id, kind, what, since), session);
    Some(Entry { item, source: Source::Dialog { session: Box::new(session.clone()) } })
}

/// A finished turn counts until the session's next prompt.
pub fn done(post: Post, sessions: &[Session]) -> Option<Entry> {
    let session = sessions.iter().find(|session| session.process.pid == post.owner.pid)?;
    let prompted = UNIX_EPOCH + Duration::from_millis(session.prompted_at.unwrap_or(0));
    let is_latest =
        post.item.session_id.as_ref() == Some(&session.id) && prompted <= post.item.since;
    (is_latest && session.status.is_idle()).then(|| Entry {
        item: post.item,
        source: Source::Done { session: Box::new(session.clone()), reply: post.detail },
    })
}

pub fn of_session(mut item: Item, session: &Session) -> Item {
    item.session_id = Some(session.id.clone());
    item.in_project(&windows::Project::of(&session.cwd).root)
}

/// Of Markdown, without a heading's marks.
pub fn first_line(text: &str) -> &str {
    let mut lines = text.lines().map(|line| line.trim_start_matches('#').trim());
    lines.find(|line| !line.is_empty()).unwrap_or_default()
}
