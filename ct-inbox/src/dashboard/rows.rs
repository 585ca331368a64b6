//! The dashboard's three kinds of row, and the one line that stands for each.

use crate::list;
use claude::sessions::Session;
use inbox::{Entry, Kind};
use journal::Record;
use ratatui::style::Color;
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use windows::WindowState;

#[derive(Clone)]
pub enum Row {
    Entry(Entry),
    /// With its last command.
    Session(Session, Option<Box<Record>>),
    Window(Box<WindowState>),
}

/// A row's line, from left to right.
pub struct Cells {
    pub state: String,
    pub colour: Color,
    pub name: String,
    pub text: String,
    /// The exit code and the age. They are never cut.
    pub end: String,
}

impl Row {
    /// The same for as long as the row is about the same thing.
    pub fn id(&self) -> String {
        match self {
            Row::Entry(entry) => entry.item.id.clone(),
            Row::Session(session, _) => format!("session {}", session.process.pid),
            Row::Window(window) => format!("window {}", window.id),
        }
    }

    pub fn heading(&self) -> &'static str {
        match self {
            Row::Entry(_) => "Needs you",
            Row::Session(..) => "Sessions",
            Row::Window(_) => "Windows",
        }
    }

    pub fn cells(&self) -> Cells {
        let (state, colour, name, text, end) = match self {
            Row::Entry(Entry { item, .. }) => {
                let colour = match item.kind {
                    Kind::Failed => Color::Red,
                    Kind::Done => Color::Green,
                    _ => Color::Yellow,
                };
                (item.kind.name(), colour, list::place(item), &*item.summary, age(item.since))
            }
            Row::Session(session, last) => {
                let folder = || waiting::project_name(&session.cwd.to_string_lossy()).to_owned();
                let end = last.as_ref().map(|last| ending(last.exit_code, last.started));
                let (name, text) = (session.name.clone(), last.as_ref().map(|it| &*it.command));
                let state = session.status.as_str();
                (
                    state,
                    Color::Reset,
                    name.unwrap_or_else(folder),
                    text.unwrap_or(""),
                    end.unwrap_or_default(),
                )
            }
            Row::Window(window) => {
                let last = window.status.last.as_ref();
                let started = |ms| UNIX_EPOCH + Duration::from_millis(ms);
                let end = last.map(|last| ending(last.exit_code, started(last.started_ms)));
                let (state, text) = (window.status.state.name(), last.map_or("", |it| &it.text));
                (state, Color::Reset, window.full_name.clone(), text, end.unwrap_or_default())
            }
        };
        let line = |text: &str| inbox::visible(&inbox::cut(text, 300)).replace('\n', " ");
        Cells { state: line(state), colour, name: line(&name), text: line(text), end }
    }
}

fn ending(exit_code: Option<u8>, started: SystemTime) -> String {
    exit_code.map(|code| format!("exit {code} ")).unwrap_or_default() + &age(started)
}

/// With no seconds, which would need a redraw for each.
fn age(since: SystemTime) -> String {
    let age = list::age(since);
    if age.ends_with('s') { "now".to_owned() } else { age }
}
