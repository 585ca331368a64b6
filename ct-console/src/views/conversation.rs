//! A conversation: its last page, then what is added, through `/clear`, its end and a resume.

use super::pages::{Page, page_of};
use super::rows::{PREVIEW_BYTES, Row, RowMaker};
use super::session_card::{self, Controls, SessionCard};
use super::{Outlet, Stop};
use crate::protocol::SessionId;
use crate::render::{Node, markdown};
use crate::server::Console;
use anyhow::Result;
use claude::sessions::subagent_transcript;
use claude::sessions::{Found, Session, SubagentOrigin, TranscriptFile};
use follow::Watcher;
use rustix::event::{PollFd, PollFlags};
use serde::Serialize;
use sessions::stream::{Begin, Event, Feed, Kind, Pumped};
use std::collections::HashMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// A draft is sent whole each time, so the pause after it grows with its size.
const DRAFT_PAUSE_PER_KIB: Duration = Duration::from_millis(20);

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Update<'a> {
    About {
        card: &'a SessionCard,
        controls: &'a Controls,
    },
    /// The end of the conversation, which may overlap what the page has.
    Page(Page),
    Rows(&'a [Row]),
    /// The reply so far. Its row follows.
    Draft(Vec<Node>),
}

pub fn follow(console: &Console, mut id: SessionId, outlet: &Outlet, stop: Stop) -> Result<()> {
    let mut watcher = Watcher::default();
    let mut found = session_card::find(console, &id)?;
    while stop.is_wanted() {
        let mut follower = Follower::new(console, outlet, id.as_str());
        match found {
            Found::Live(session) => follower.follow(*session, &mut watcher, stop)?,
            Found::Ended { transcript, .. } => follower.begin(None, Some(transcript))?,
        }
        id = follower.id.try_into().map_err(anyhow::Error::msg)?;
        found = await_more(console, &id, &mut watcher, stop)?;
    }
    Ok(())
}

/// Waits until an ended session runs again, or its transcript grows all the same.
fn await_more(
    console: &Console,
    id: &SessionId,
    watcher: &mut Watcher,
    stop: Stop,
) -> Result<Found> {
    let mut first_seen = None;
    loop {
        let found = session_card::find(console, id)?;
        let Found::Ended { transcript, .. } = &found else { return Ok(found) };
        let file = TranscriptFile::at(transcript.clone());
        if *first_seen.get_or_insert(file.clone()) != file || !stop.is_wanted() {
            return Ok(found);
        }
        // `/resume` gives a running session this id.
        console.sessions.live().iter().for_each(|session| watcher.watch(&session.status_file));
        console.sessions.status_file(0).parent().inspect(|folder| watcher.watch(folder));
        watcher.watch(transcript);
        watcher.wait(&mut [stop.poll_fd()], None)?;
    }
}

struct Follower<'a> {
    console: &'a Console,
    outlet: &'a Outlet,
    id: String,
    transcript: Option<PathBuf>,
    maker: RowMaker,
    shown: Option<(SessionCard, Controls)>,
    /// The call that started each subagent.
    parents: HashMap<String, String>,
    draft: String,
    next_draft: Instant,
    /// What has come since the last push.
    rows: Vec<Row>,
    has_new_draft: bool,
    has_new_state: bool,
}

impl<'a> Follower<'a> {
    fn new(console: &'a Console, outlet: &'a Outlet, id: &str) -> Follower<'a> {
        Follower {
            console,
            outlet,
            id: id.to_owned(),
            transcript: None,
            maker: RowMaker::new("", PREVIEW_BYTES),
            shown: None,
            parents: HashMap::new(),
            draft: String::new(),
            next_draft: Instant::now(),
            rows: Vec::new(),
            has_new_draft: false,
            has_new_state: false,
        }
    }

    fn begin(&mut self, session: Option<&Session>, transcript: Option<PathBuf>) -> Result<()> {
        self.transcript = transcript;
        self.describe(session)?;
        let project = self.shown.as_ref().map_or("", |(card, _)| &card.folder);
        self.maker = RowMaker::new(project, PREVIEW_BYTES);
        let on_file = self.transcript.as_deref().filter(|path| path.exists());
        let page = on_file.map(|path| page_of(path, project, None)).transpose()?;
        self.outlet.push(Update::Page(page.unwrap_or_default()))
    }

    /// Returns when the session ends, or the page no longer watches.
    fn follow(&mut self, session: Session, watcher: &mut Watcher, stop: Stop) -> Result<()> {
        // The feed starts before the page is read, so that no row falls between the two.
        let found = Found::Live(Box::new(session.clone()));
        let mut feed = Feed::open(self.console.sessions.clone(), found, Begin::Now)?;
        feed.stream();
        self.begin(Some(&session), session.transcript())?;

        while stop.is_wanted() {
            let pumped = feed.pump(&mut |event| self.take(event))?;
            self.push_rows()?;
            let session = feed.session().filter(|_| pumped != Pumped::Ended);
            if let Some(cleared) = session.filter(|session| session.id != self.id) {
                self.id.clone_from(&cleared.id);
                self.begin(session, cleared.transcript())?;
            } else if std::mem::take(&mut self.has_new_state) {
                self.describe(session)?;
            }
            match pumped {
                Pumped::Ended => break,
                Pumped::More => continue,
                Pumped::CaughtUp => feed.watch(watcher),
            }
            let own = feed.descriptors().map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN));
            let mut fds = Vec::from_iter(own.chain([stop.poll_fd()]));
            let draft_due = self.has_new_draft.then_some(self.next_draft);
            watcher.wait(&mut fds, feed.deadline().into_iter().chain(draft_due).min())?;
        }
        Ok(())
    }

    fn take(&mut self, event: &Event) -> Result<()> {
        let agent = event.stamp.agent_id;
        match &event.kind {
            Kind::Session(about) => {
                self.transcript = about.path.as_ref().map(PathBuf::from).or(self.transcript.take());
                self.has_new_state = true;
            }
            Kind::TextDelta { text, .. } if agent.is_none() => {
                self.draft.push_str(text);
                self.has_new_draft = true;
            }
            Kind::Text { text, .. } if agent.is_none() => {
                // The row lags, so the next block may have begun.
                let rest = self.draft.strip_prefix(&*text.decoded()).unwrap_or_default();
                (self.draft, self.has_new_draft) = (rest.to_owned(), true);
            }
            Kind::TurnEnd { .. } if agent.is_none() => {
                self.draft.clear();
                (self.has_new_draft, self.has_new_state) = (true, true);
            }
            Kind::Status { .. } | Kind::Usage { .. } | Kind::Prompt { .. } => {
                self.has_new_state = true
            }
            _ => {}
        }
        // What belongs to the id after a `/clear` comes with that conversation's first page.
        let is_ours = agent.is_some() || event.stamp.session_id.is_none_or(|id| id == self.id);
        if let Some(mut row) = self.maker.row(event).filter(|_| is_ours) {
            row.parent = agent.map(|agent| self.parent_of(agent));
            self.rows.push(row);
        }
        Ok(())
    }

    /// Empty if it is not known.
    fn parent_of(&mut self, agent: &str) -> String {
        if !self.parents.contains_key(agent) {
            let path = self.transcript.as_ref().map(|path| subagent_transcript(path, agent));
            let call = path.and_then(|path| SubagentOrigin::of(&path).tool_use_id);
            self.parents.extend(call.map(|call| (agent.to_owned(), call)));
        }
        self.parents.get(agent).cloned().unwrap_or_default()
    }

    fn push_rows(&mut self) -> Result<()> {
        if !self.rows.is_empty() {
            self.outlet.push(Update::Rows(&std::mem::take(&mut self.rows)))?;
        }
        if self.has_new_draft && (self.draft.is_empty() || self.next_draft <= Instant::now()) {
            self.has_new_draft = false;
            self.next_draft =
                Instant::now() + DRAFT_PAUSE_PER_KIB * (self.draft.len() >> 10) as u32;
            self.outlet.push(Update::Draft(markdown::render(&self.draft)))?;
        }
        Ok(())
    }

    fn describe(&mut self, session: Option<&Session>) -> Result<()> {
        let card = match session {
            Some(session) => SessionCard::live(self.console, session),
            None => {
                let file = self.transcript.clone().and_then(TranscriptFile::at);
                SessionCard::on_file(self.console, &self.id, file.as_ref())
            }
        };
        let about = (card, session_card::controls(session));
        if self.shown.as_ref() != Some(&about) {
            self.outlet.push(Update::About { card: &about.0, controls: &about.1 })?;
            self.shown = Some(about);
        }
        Ok(())
    }
}
