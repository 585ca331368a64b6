//! One session as a list or a header shows it, and the controls that it has.

use crate::protocol::SessionId;
use crate::render::headline;
use crate::server::Console;
use crate::{lock, millis};
use anyhow::{Context, Result};
use claude::sessions::{Found, Session, TranscriptFile};
use serde::Serialize;
use sessions::driver::{self, Control};
use sessions::history::Summary;
use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

#[derive(Debug, PartialEq, Serialize)]
pub struct SessionCard {
    pub id: String,
    pub title: String,
    pub folder: String,
    /// As in `ct-mirror watch`.
    status: String,
    waiting_for: Option<String>,
    mode: Option<String>,
    model: Option<String>,
    context_tokens: Option<u64>,
    context_window: Option<u64>,
    cost_usd: Option<f64>,
    changed: Option<u64>,
    /// Claude Code's own screen is a tmux pane.
    has_pane: bool,
}

pub type Controls = BTreeMap<&'static str, Availability>;

#[derive(PartialEq, Serialize)]
pub struct Availability {
    /// Why the session does not have the control.
    lacks: Option<String>,
    /// How far it goes, if not all the way.
    limit: Option<&'static str>,
}

/// A transcript's summary, for as long as the file does not change.
#[derive(Default)]
pub struct Summaries(Mutex<HashMap<PathBuf, (Version, Arc<Summary>)>>);

type Version = (SystemTime, u64);

impl Summaries {
    pub fn of(&self, file: &TranscriptFile) -> Arc<Summary> {
        let version = (file.modified, file.bytes);
        if let Some((_, known)) = lock(&self.0).get(&file.path).filter(|(was, _)| *was == version) {
            return known.clone();
        }
        let summary = Arc::new(Summary::of(&file.path));
        lock(&self.0).insert(file.path.clone(), (version, summary.clone()));
        summary
    }
}

/// By its whole id only: a prefix or a name could come to mean another session.
pub fn find(console: &Console, id: &SessionId) -> Result<Found> {
    let id = id.as_str();
    if let Some(session) = console.sessions.live().into_iter().find(|session| session.id == id) {
        return Ok(Found::Live(Box::new(session)));
    }
    let transcript = console.sessions.transcript(id);
    let transcript = transcript.context("this session is not on file; pick one under Sessions")?;
    Ok(Found::Ended { id: id.to_owned(), transcript })
}

impl SessionCard {
    pub fn ended(console: &Console, file: &TranscriptFile) -> SessionCard {
        SessionCard::on_file(console, &file.id, Some(file))
    }

    pub fn live(console: &Console, session: &Session) -> SessionCard {
        let file = session.transcript().and_then(TranscriptFile::at);
        let mut card = SessionCard {
            folder: session.cwd.to_string_lossy().into_owned(),
            status: session.status.as_str().to_owned(),
            waiting_for: session.waiting_for.clone(),
            has_pane: super::terminals::has_pane(session),
            ..SessionCard::on_file(console, &session.id, file.as_ref())
        };
        if let Some(usage) = bridge::last_usage(&session.config, session.process.pid) {
            card.model = usage.model.or(card.model);
            card.context_tokens = usage.context_tokens.or(card.context_tokens);
            (card.context_window, card.cost_usd) = (usage.context_window, usage.cost_usd);
        }
        card
    }

    pub fn on_file(console: &Console, id: &str, file: Option<&TranscriptFile>) -> SessionCard {
        let summary = file.map(|file| console.sources.summaries.of(file)).unwrap_or_default();
        SessionCard {
            id: id.to_owned(),
            title: title(&summary),
            folder: summary.cwd.clone().unwrap_or_default(),
            status: "exited".to_owned(),
            waiting_for: None,
            mode: summary.mode.clone(),
            model: summary.model.clone(),
            context_tokens: summary.context_tokens,
            context_window: None,
            cost_usd: summary.cost_usd,
            changed: file.map(|file| millis(file.modified)),
            has_pane: false,
        }
    }
}

pub fn title(summary: &Summary) -> String {
    summary
        .title
        .as_ref()
        .or(summary.opening.as_ref())
        .map_or("New session".into(), |text| headline(text))
}

pub fn controls(session: Option<&Session>) -> Controls {
    let driver = session.map(driver::of);
    let ended = || "the session has ended; resume it first".to_owned();
    let availability = |control| match &driver {
        Some(driver) => Availability { lacks: driver.lacks(control), limit: driver.limit(control) },
        None => Availability { lacks: Some(ended()), limit: None },
    };
    let shown = [Control::Prompt, Control::Interrupt, Control::Mode, Control::Model];
    shown.into_iter().map(|control| (control.name(), availability(control))).collect()
}

/// The slash commands to suggest. Only the mod can list them.
pub fn commands(console: &Console, id: &SessionId) -> Result<Vec<String>> {
    let Found::Live(session) = find(console, id)? else { return Ok(Vec::new()) };
    let bridge = bridge::Bridge::connect(&session.config, session.process.pid);
    bridge.map_or(Ok(Vec::new()), |mut bridge| bridge.commands())
}
