//! What the dashboard shows, which row is selected, and whether a key may act on it yet. No I/O.

use super::detail::Detail;
use super::rows::Row;
use super::sources::Update;
use claude::sessions::Session;
use handoff::Stage;
use inbox::{Entry, Source};
use journal::Record;
use std::collections::HashMap;
use std::time::{Duration, Instant};
use windows::WindowState;
use windows::protocol::RunId;

/// A key that comes sooner than this after a change on the screen was meant for what was there before.
pub const REACTION: Duration = Duration::from_millis(600);

#[derive(Default)]
pub struct Model {
    pub rows: Vec<Row>,
    pub selection: Option<Selection>,
    pub message: Option<String>,
    /// Keys are dropped until then, and each one that is puts it off.
    pub deaf_until: Option<Instant>,
    /// The first line of the list that is on the screen.
    pub scroll: usize,
    /// None until the inbox has been read.
    pub entries: Option<Vec<Entry>>,
    pub windows: Vec<WindowState>,
    sessions: Vec<Session>,
    last_commands: HashMap<String, Record>,
    /// When an entry last came or went, and so moved the rows below it.
    shifted_at: Option<Instant>,
}

/// A handoff whose turn has come is as good as new: other keys act on it.
type Identity = (String, Option<Stage>);

pub struct Selection {
    pub index: usize,
    identity: Identity,
    /// The person chose this row.
    is_chosen: bool,
    /// No key acts on it before then.
    pub armed_at: Option<Instant>,
    pub detail: Detail,
    pub form: Form,
}

/// What the person has entered for the selected request so far.
#[derive(Default)]
pub struct Form {
    /// One for each question that is behind them.
    pub answers: Vec<String>,
    /// The choices that are ticked, counted from 0.
    pub ticked: Vec<usize>,
    pub line: Option<(Purpose, String)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Reason,
    Answer,
}

impl Model {
    pub fn update(&mut self, update: Update, now: Instant) {
        // What the first frame shows can take no key that was meant for something else.
        let is_news = self.entries.is_some();
        let program = self.selected_program();
        match update {
            Update::Inbox(entries, sessions) => {
                let before = self.entries.iter().flatten().map(entry_identity);
                if is_news && !before.eq(entries.iter().map(entry_identity)) {
                    self.shifted_at = Some(now);
                }
                (self.entries, self.sessions) = (Some(entries), sessions);
            }
            Update::Windows(windows) => self.windows = windows,
            Update::Records(records) => records.into_iter().for_each(|it| self.note_command(it)),
            Update::Failure(error) => self.message = Some(error),
        }
        let last = |session: &Session| self.last_commands.get(&session.id).cloned().map(Box::new);
        let entries = self.entries.iter().flatten().cloned().map(Row::Entry);
        let sessions = self.sessions.iter().map(|it| Row::Session(it.clone(), last(it)));
        let windows = self.windows.iter().cloned().map(|it| Row::Window(Box::new(it)));
        self.rows = entries.chain(sessions).chain(windows).collect();
        self.keep_selection(is_news.then_some(now));
        if program.is_some() && self.selected_program().is_some_and(|run| Some(run) != program) {
            self.rearm(now);
        }
    }

    /// The selected window, or the one that the selected request's `ct-send` names.
    pub fn selected_window(&self) -> Option<&WindowState> {
        match self.selected()? {
            Row::Window(window) => Some(window),
            Row::Entry(entry) => entry.window_for_keys(&self.windows),
            Row::Session(..) => None,
        }
    }

    fn selected_program(&self) -> Option<RunId> {
        Some(self.selected_window()?.status.last.as_ref()?.run)
    }

    /// Treats the selection as new to the person, as it is when they come back from another screen.
    pub fn rearm(&mut self, now: Instant) {
        self.shifted_at = Some(now);
        self.selection.iter_mut().for_each(|it| it.armed_at = Some(now + REACTION));
    }

    pub fn selected(&self) -> Option<&Row> {
        self.rows.get(self.selection.as_ref()?.index)
    }

    pub fn move_selection(&mut self, step: isize) {
        let from = self.selection.as_ref().map_or(0, |selection| selection.index);
        let to = from.saturating_add_signed(step).min(self.rows.len().saturating_sub(1));
        if to != from {
            self.select(to, true, None);
        }
    }

    /// Drops keys until the person pauses: they may still be typing at something that has gone.
    pub fn go_deaf(&mut self, now: Instant) {
        self.deaf_until = Some(now + REACTION);
    }

    fn note_command(&mut self, mut record: Record) {
        record.output = String::new();
        let Some(session) = record.session_id.clone() else { return };
        if self.last_commands.get(&session).is_none_or(|last| last.started <= record.started) {
            self.last_commands.insert(session, record);
        }
    }

    /// The selection stays on its row. It moves only if that has gone, or if the person never chose
    /// it and the first row is more pressing.
    fn keep_selection(&mut self, moved_at: Option<Instant>) {
        let Some(selection) = &mut self.selection else { return self.select(0, false, moved_at) };
        let found = self.rows.iter().position(|row| identity(row) == selection.identity);
        let urgency = |index: usize| match &self.rows[index] {
            Row::Entry(entry) => Some(entry.item.kind.is_urgent()),
            _ => None,
        };
        match found.filter(|&index| selection.is_chosen || urgency(index) >= urgency(0)) {
            Some(index) => selection.index = index,
            None => {
                if let Some(now) = moved_at.filter(|_| selection.form.line.is_some()) {
                    self.message = Some("That was answered elsewhere.".to_owned());
                    self.go_deaf(now);
                }
                self.select(0, false, moved_at);
            }
        }
    }

    fn select(&mut self, index: usize, is_chosen: bool, moved_at: Option<Instant>) {
        self.selection = self.rows.get(index).map(identity).map(|identity| {
            let armed_at = self.shifted_at.max(moved_at).map(|changed| changed + REACTION);
            let (detail, form) = Default::default();
            Selection { index, identity, is_chosen, armed_at, detail, form }
        });
    }
}

fn identity(row: &Row) -> Identity {
    match row {
        Row::Entry(entry) => entry_identity(entry),
        _ => (row.id(), None),
    }
}

fn entry_identity(Entry { item, source }: &Entry) -> Identity {
    match source {
        Source::Handoff { stage, .. } => (item.id.clone(), Some(*stage)),
        _ => (item.id.clone(), None),
    }
}
