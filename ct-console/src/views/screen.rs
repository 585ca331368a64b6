//! What a page has been sent of a terminal, and what it needs in order to catch up. No I/O.

use crate::render::terminal::{self, StyledRow};
use serde::Serialize;
use tmux::Snapshot;

/// Rows of history in a first snapshot, and in those that follow.
pub const SCROLLBACK: usize = 2000;
pub const RECENT: usize = 24;

#[derive(Serialize)]
pub struct Frame {
    columns: u16,
    height: usize,
    alternate: bool,
    application_keys: bool,
    /// The page drops the history that it has, before it adds `history`.
    fresh: bool,
    history: Vec<StyledRow>,
    /// The rows of the screen that have changed, by index.
    rows: Vec<(usize, StyledRow)>,
}

#[derive(Default)]
pub struct Shown {
    /// `None` before the first frame.
    shape: Option<(u16, bool, bool)>,
    history_size: usize,
    last_of_history: Option<StyledRow>,
    screen: Vec<StyledRow>,
}

pub enum Step {
    Unchanged,
    /// Once the frame is sent, the page shows the second.
    Send(Frame, Shown),
    /// The snapshot's history does not reach back to what the page has.
    NeedsScrollback,
}

impl Shown {
    /// `has_scrollback`: the snapshot holds all the history that there is to get.
    pub fn step(&self, snapshot: &Snapshot, has_scrollback: bool) -> Step {
        let above = snapshot.history.len();
        let cursor = snapshot.cursor.map(|(column, row)| (column, above + usize::from(row)));
        let captured = Vec::from_iter(snapshot.history.iter().chain(&snapshot.screen));
        let mut history = terminal::render(&captured, snapshot.columns, cursor, &snapshot.joined);
        let screen = history.split_off(above);
        let last_of_history = history.last().cloned();

        let grown = snapshot.history_size.checked_sub(self.history_size);
        let known = grown.and_then(|grown| above.checked_sub(grown)).filter(|&known| {
            let same_width = self.shape.is_some_and(|(columns, ..)| columns == snapshot.columns);
            same_width && history[..known].last() == self.last_of_history.as_ref()
        });
        if known.is_none() && !has_scrollback && above < snapshot.history_size {
            return Step::NeedsScrollback;
        }
        let is_new = |(index, row): &(usize, StyledRow)| self.screen.get(*index) != Some(row);
        let frame = Frame {
            columns: snapshot.columns,
            height: screen.len(),
            alternate: snapshot.alternate,
            application_keys: snapshot.application_keys,
            fresh: known.is_none(),
            history: history.split_off(known.unwrap_or(0)),
            rows: screen.iter().cloned().enumerate().filter(is_new).collect(),
        };
        let shape = Some((frame.columns, frame.alternate, frame.application_keys));
        let is_same = shape == self.shape && screen.len() == self.screen.len() && !frame.fresh;
        if is_same && frame.history.is_empty() && frame.rows.is_empty() {
            return Step::Unchanged;
        }
        Step::Send(
            frame,
            Shown { shape, history_size: snapshot.history_size, last_of_history, screen },
        )
    }
}

/// A terminal that is no tmux pane, in the same form.
pub fn snapshot_of(screen: &mut vt100::Screen, history: usize) -> Snapshot {
    let (height, columns) = screen.size();
    let (height, columns) = (usize::from(height.get()), columns.get());
    let history_size = screen.scrollback_len();
    let (mut rows, mut joined) = (Vec::new(), vec![String::new()]);
    // The view moves down a screenful at a time, and each row is taken when it first shows.
    let mut wanted = history.min(history_size) + height;
    while wanted > 0 {
        screen.set_scrollback(wanted.saturating_sub(height));
        for row in height.saturating_sub(wanted)..height {
            let (styled, plain) = terminal::captured(screen, row as u16, columns);
            rows.push(styled);
            joined.last_mut().into_iter().for_each(|line| line.push_str(&plain));
            joined.extend((!screen.row_wrapped(row as u16)).then(String::new));
        }
        wanted = wanted.saturating_sub(height);
    }
    screen.set_scrollback(0);
    let (row, column) = screen.cursor_position();
    Snapshot {
        columns,
        cursor: (!screen.hide_cursor()).then_some((column, row)),
        alternate: screen.alternate_screen(),
        application_keys: screen.application_cursor(),
        history_size,
        screen: rows.split_off(rows.len() - height),
        history: rows,
        joined,
    }
}
