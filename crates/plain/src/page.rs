//! The lines that the cursor can still reach. Unlike a screen, it never wraps or pads them.

use crate::line::Line;
use crate::row::Row;
use std::collections::VecDeque;

/// A longer line is handed over in pieces, and can no longer be redrawn from its start.
const LONGEST_LINE: usize = 256 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    pub columns: u16,
    pub rows: u16,
}

pub struct Page {
    columns: usize,
    height: usize,
    /// Never empty.
    rows: VecDeque<Row>,
    row: usize,
    column: usize,
    /// Where a carriage return goes: past 0 once the cursor has moved up into a wrapped line.
    margin: usize,
    /// The screen row within a wrapped line from which the cursor last returned.
    returned_from: usize,
    /// A program has homed the cursor, so the first of `rows` is the screen's top.
    pub homed: bool,
    /// The screen was cleared for what it shows, so the next clearing only makes way for an update.
    is_frame: bool,
    /// The frame that was cleared, which stands until something takes its place.
    last_frame: String,
    dropped: usize,
    /// Text that is final, for the caller to take.
    pub out: String,
    pub redrawn: bool,
    pub has_dropped_frame: bool,
}

/// Somewhere that the cursor can go back to.
#[derive(Clone, Copy)]
pub struct Position {
    line: usize,
    column: usize,
}

impl Page {
    pub fn new(size: Size) -> Page {
        Page {
            columns: usize::from(size.columns).max(1),
            height: usize::from(size.rows).max(1),
            rows: VecDeque::from([Row::default()]),
            row: 0,
            column: 0,
            margin: 0,
            returned_from: 0,
            homed: false,
            is_frame: false,
            last_frame: String::new(),
            dropped: 0,
            out: String::new(),
            redrawn: false,
            has_dropped_frame: false,
        }
    }

    fn line(&mut self) -> &mut Line {
        &mut self.rows[self.row].line
    }

    #[inline]
    pub fn print(&mut self, c: char) {
        let line = &mut self.rows[self.row].line;
        self.column = line.put(self.column, c);
        if line.text().len() > LONGEST_LINE {
            self.finish();
        }
    }

    pub fn carriage_return(&mut self) {
        let (column, columns) = (self.column, self.columns);
        // Line editors force a wrap with a space and a return, and mean the new screen row.
        if column > columns && column % columns == 1 && self.line().text().ends_with(' ') {
            self.margin = column - 1;
        }
        self.returned_from = self.screen_row();
        self.column = self.margin;
    }

    /// A line feed. Without a return it would make a staircase, which is no part of the text.
    pub fn newline(&mut self) {
        self.last_frame.clear();
        if self.row + 1 == self.rows.len() {
            let beyond_reach = self.line().width() > self.columns * self.height;
            let mut spare = Row::default();
            while self.rows.len() >= if beyond_reach { 1 } else { self.height } {
                spare = self.drop_first();
            }
            self.rows.push_back(spare.emptied());
            self.enter(self.rows.len() - 1, 0);
        } else {
            self.enter(self.row + 1, 0);
        }
        self.column = 0;
    }

    fn drop_first(&mut self) -> Row {
        let mut first = self.rows.pop_front().unwrap_or_default();
        first.deliver(&mut self.out);
        self.dropped += 1;
        first
    }

    fn enter(&mut self, row: usize, screen_row: usize) {
        self.column = screen_row * self.columns + self.screen_column();
        (self.row, self.margin, self.returned_from) = (row, screen_row * self.columns, 0);
        self.rows[row].visit();
    }

    fn screen_row(&self) -> usize {
        let written = self.column.saturating_sub(1).max(self.margin);
        (written / self.columns).max(self.returned_from)
    }

    fn screen_column(&self) -> usize {
        self.column % self.columns
    }

    fn last_screen_row(&self, row: usize) -> usize {
        self.rows[row].line.width().saturating_sub(1) / self.columns
    }

    pub fn up(&mut self, count: usize) {
        self.redrawn = true;
        for _ in 0..count.min(self.height) {
            match self.screen_row() {
                0 if self.row == 0 => break,
                0 => self.enter(self.row - 1, self.last_screen_row(self.row - 1)),
                within => self.enter(self.row, within - 1),
            }
        }
    }

    pub fn down(&mut self, count: usize) {
        let column = self.screen_column();
        for _ in 0..count.min(self.height) {
            match self.screen_row() {
                within if within < self.last_screen_row(self.row) => {
                    self.enter(self.row, within + 1)
                }
                _ => self.newline(),
            }
        }
        self.go_to_column(column);
    }

    pub fn left(&mut self, count: usize) {
        self.column = self.column.saturating_sub(count).max(self.margin);
    }

    pub fn right(&mut self, count: usize) {
        self.column += count.min(self.columns - 1 - self.screen_column());
    }

    pub fn go_to_column(&mut self, column: usize) {
        self.returned_from = self.screen_row();
        self.column = self.margin + column.min(self.columns - 1);
    }

    pub fn is_at_top(&self) -> bool {
        self.homed && self.row == 0 && self.column == 0
    }

    /// Absolute positioning. The first use takes the output's own start for the screen's top.
    pub fn go_to(&mut self, row: usize, column: usize) {
        self.homed = true;
        let from = self.position().line;
        self.enter(0, 0);
        self.down(row);
        self.redrawn |= self.position().line < from;
        self.go_to_column(column);
    }

    pub fn position(&self) -> Position {
        Position { line: self.dropped + self.row, column: self.column }
    }

    pub fn return_to(&mut self, position: Position) {
        let row = position.line.saturating_sub(self.dropped).min(self.rows.len() - 1);
        self.redrawn |= row < self.row;
        self.enter(row, 0);
        self.column = position.column;
        self.close_gap();
    }

    /// Screen rows that were erased between the text and the cursor must not come back as spaces.
    fn close_gap(&mut self) {
        let end = self.line().width().max(self.margin);
        if self.column > end + self.columns {
            self.returned_from = self.screen_row();
            self.column = end + (self.column - end) % self.columns;
        }
    }

    pub fn erase_to_end(&mut self) {
        let column = self.column;
        if column < self.line().width() {
            self.line().splice(column, usize::MAX, "", 0);
        }
    }

    pub fn erase_line(&mut self) {
        let column = std::mem::replace(&mut self.column, self.margin);
        self.erase_to_end();
        self.column = column;
        self.close_gap();
    }

    pub fn erase_to_cursor(&mut self) {
        let (column, within) = (self.column, self.screen_column());
        if column + 1 >= self.line().width() {
            return self.erase_line();
        }
        self.line().splice(column - within, column + 1, &" ".repeat(within + 1), within + 1);
    }

    pub fn blank(&mut self, count: usize) {
        let column = self.column;
        if column + count >= self.line().width() {
            return self.erase_to_end();
        }
        self.line().splice(column, column + count, &" ".repeat(count), count);
    }

    /// Removes `removed` columns at the cursor and opens `opened` blank ones.
    pub fn shift(&mut self, removed: usize, opened: usize) {
        let (column, opened) = (self.column, opened.min(self.columns));
        if column < self.line().width() && self.line().text().len() < LONGEST_LINE {
            self.line().splice(column, column + removed, &" ".repeat(opened), opened);
        }
    }

    pub fn erase_below(&mut self) {
        self.erase_to_end();
        self.rows.truncate(self.row + 1);
    }

    /// What came before a program's first clearing is output, and is kept. What it draws between
    /// one clearing and the next is a frame, and only the last of those counts.
    pub fn clear_screen(&mut self) {
        let mut shown = self.start_empty();
        if !shown.is_empty() && !shown.ends_with('\n') {
            shown.push('\n');
        }
        if self.is_frame {
            self.has_dropped_frame |= !shown.is_empty();
            (self.last_frame, self.redrawn) = (shown, true);
        } else {
            self.out.push_str(&shown);
        }
        (self.homed, self.is_frame) = (true, true);
    }

    /// What the screen shows is no frame, so the next clearing keeps it.
    pub fn keep_screen(&mut self) {
        self.is_frame = false;
    }

    /// Delivers the lines that were already complete at the last call.
    pub fn age(&mut self) {
        self.rows.iter_mut().take(self.row).for_each(|row| row.age(&mut self.out));
    }

    pub fn holds_lines(&self) -> bool {
        self.rows.iter().take(self.row).any(Row::is_news)
    }

    /// The text that is not delivered yet, as it stands.
    pub fn held(&self) -> String {
        if self.rows.len() == 1 && self.rows[0].line.text().is_empty() {
            return self.last_frame.clone();
        }
        // Blank rows below the cursor are what an erased progress display leaves.
        let written = self.rows.iter().rposition(|row| !row.line.text().is_empty());
        let last = written.map_or(self.row, |written| self.row.max(written + 1));
        let mut text = String::new();
        for (index, row) in self.rows.iter().enumerate().take(last).filter(|(_, row)| row.is_news())
        {
            text.push_str(row.line.text());
            if index + 1 < self.rows.len()
                && (index != self.row || index + 1 < last || self.column == 0)
            {
                text.push('\n');
            }
        }
        text
    }

    /// Delivers everything and starts an empty page.
    pub fn finish(&mut self) {
        let held = self.start_empty();
        self.out.push_str(&held);
    }

    /// Gives the text that was not delivered.
    fn start_empty(&mut self) -> String {
        let held = self.held();
        self.last_frame.clear();
        self.dropped += self.rows.len();
        self.rows = VecDeque::from([Row::default()]);
        (self.row, self.column, self.margin, self.returned_from) = (0, 0, 0, 0);
        held
    }

    /// Delivers every line above the cursor.
    pub fn release_lines(&mut self) {
        self.age();
        self.age();
    }
}
