//! A handoff's terminal inside the dashboard, with the person's keys going to it.
//!
//! Its bytes pass through a terminal model and are drawn anew. So the command keeps its size, fits
//! any width, and cannot make this terminal answer its queries.

use super::Dashboard;
use super::detail::wrap;
use super::rows::Row;
use anyhow::{Result, bail};
use handoff::{Sight, View};
use inbox::{Entry, Source, visible};
use ratatui::Frame;
use ratatui::style::{Modifier, Style, Stylize};
use ratatui::text::{Line, Span, Text};
use std::num::NonZero;
use std::time::Instant;

const CTRL_BRACKET: u8 = 0x1d;
const MOST_COMMAND_LINES: usize = 3;

impl Dashboard {
    pub(super) fn show_handoff(&mut self, entry: &Entry) -> Result<()> {
        let Source::Handoff { command: Some(command), .. } = &entry.source else {
            // A watcher of the first release cannot be viewed.
            return self.visit(&Row::Entry(entry.clone()));
        };
        let mut view = View::open(&tmux::Server::users(), &entry.item.id, self.caller)?;
        let (title, mut terminal) = (entry.item.labelled(command), vt100::Parser::default());
        let mut is_within_line = false;
        let shown = loop {
            match self.take_sights(&mut view, &mut terminal) {
                Ok(true) if !self.is_ending => {}
                ended => break ended.map(drop),
            }
            self.screen.draw(|frame| draw(frame, &title, terminal.screen()))?;
            let keys = self.wait_for_keys(Some(view.poll_fd()))?;
            if keys.contains(&CTRL_BRACKET) {
                return Ok(());
            } else if let Some(last) = keys.last() {
                is_within_line = *last != b'\r';
                view.send_keys(&for_terminal(&keys, terminal.screen()));
            }
            self.take_updates();
        };
        // The rest of a password must not be taken for commands.
        if is_within_line {
            self.model.go_deaf(Instant::now());
        }
        shown
    }

    /// False once the turn is over.
    fn take_sights(&self, view: &mut View, terminal: &mut vt100::Parser) -> Result<bool> {
        while let Some(sight) = view.take() {
            match sight {
                Sight::Resized(size) => {
                    let [rows, columns] = [size.rows, size.columns]
                        .map(|it| NonZero::new(it).unwrap_or(NonZero::<u16>::MIN));
                    terminal.screen_mut().set_size(rows, columns);
                }
                Sight::Output(bytes) => terminal.process(&bytes),
                Sight::Refused(why) => bail!(why),
                Sight::Over => return Ok(false),
            }
        }
        Ok(true)
    }
}

/// Spells arrows and pastes as the command's terminal would.
fn for_terminal(keys: &[u8], screen: &vt100::Screen) -> Vec<u8> {
    let mut keys = String::from_utf8_lossy(keys).into_owned();
    if !screen.bracketed_paste() {
        keys = keys.replace("\x1b[200~", "").replace("\x1b[201~", "");
    }
    for arrow in ['A', 'B', 'C', 'D'].iter().filter(|_| screen.application_cursor()) {
        keys = keys.replace(&format!("\x1b[{arrow}"), &format!("\x1bO{arrow}"));
    }
    keys.into_bytes()
}

fn draw(frame: &mut Frame, title: &str, screen: &vt100::Screen) {
    let (width, height) =
        (usize::from(frame.area().width).max(2), usize::from(frame.area().height));
    let title = wrap(&visible(title), width).into_iter().take(MOST_COMMAND_LINES);
    let title: Vec<_> = title.map(|line| Line::from(line).bold()).collect();
    let room = height.saturating_sub(title.len() + 1);
    let (lines, (row, column)) = reflow(screen, width);
    let skipped = lines.len().saturating_sub(room).min(row);
    if !screen.hide_cursor() {
        frame.set_cursor_position((column as u16, (title.len() + row - skipped) as u16));
    }
    let lines = lines.into_iter().skip(skipped).chain(std::iter::repeat(Line::default()));
    let foot = Line::from("Ctrl-] back to the list  Ctrl-C stop it").dim();
    let all = title.into_iter().chain(lines.take(room)).chain([foot]);
    frame.render_widget(Text::from_iter(all), frame.area());
}

/// The screen's text at another width, and the cursor's line and column in it.
fn reflow(screen: &vt100::Screen, width: usize) -> (Vec<Line<'static>>, (usize, usize)) {
    let ((rows, columns), at) = (screen.size(), screen.cursor_position());
    let (mut lines, mut line, mut used, mut cursor) = (Vec::new(), Line::default(), 0, (0, 0));
    for row in 0..rows.get() {
        let cells =
            (0..columns.get()).filter_map(|column| Some((column, screen.cell(row, column)?)));
        let is_needed =
            |(column, cell): &(u16, &vt100::Cell)| cell.has_contents() || (row, *column) == at;
        let last = cells.clone().rfind(is_needed).map(|(column, _)| column);
        for (column, cell) in
            cells.filter(|(column, cell)| Some(*column) <= last && !cell.is_wide_continuation())
        {
            let cell_width = 1 + usize::from(cell.is_wide());
            if used + cell_width > width {
                lines.push(std::mem::take(&mut line));
                used = 0;
            }
            if row == at.0 && column <= at.1 {
                cursor = (lines.len(), used);
            }
            let text = if cell.has_contents() { cell.contents() } else { " " };
            line.push_span(Span::styled(text.to_owned(), style(cell)));
            used += cell_width;
        }
        if !screen.row_wrapped(row) {
            lines.push(std::mem::take(&mut line));
            used = 0;
        }
    }
    let last = lines.iter().rposition(|line| !line.spans.is_empty());
    lines.truncate(last.map_or(0, |last| last + 1));
    (lines, cursor)
}

fn style(cell: &vt100::Cell) -> Style {
    let colour = |colour| match colour {
        vt100::Color::Default => ratatui::style::Color::Reset,
        vt100::Color::Idx(index) => ratatui::style::Color::Indexed(index),
        vt100::Color::Rgb(red, green, blue) => ratatui::style::Color::Rgb(red, green, blue),
    };
    let mut modifier = Modifier::empty();
    modifier.set(Modifier::BOLD, cell.bold());
    modifier.set(Modifier::REVERSED, cell.inverse());
    Style::new().fg(colour(cell.fgcolor())).bg(colour(cell.bgcolor())).add_modifier(modifier)
}
