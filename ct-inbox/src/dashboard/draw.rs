//! Paints the list: one line a row, the selected entry in full under its line, and the keys at the foot.

use super::commands::offers;
use super::detail::{self, wrap};
use super::model::{Model, Purpose};
use super::rows::{Cells, Row};
use inbox::visible;
use ratatui::Frame;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span, Text};
use std::ops::Range;
use unicode_width::UnicodeWidthStr;

const MARGIN: &str = "  │ ";
/// Below this many columns, a row has no room for columns that line up.
const WIDE: usize = 70;
const MOST_MESSAGE_LINES: usize = 4;

pub fn list(frame: &mut Frame, model: &mut Model) {
    let (width, height) = (usize::from(frame.area().width), usize::from(frame.area().height));
    let foot = foot(model, width);
    let room = height.saturating_sub(foot.len());
    let (lines, selected) = body(model, width, room);
    // The line above the selection may be its heading.
    let top = model.scroll.min(selected.start.saturating_sub(1));
    model.scroll = top.max(selected.end.saturating_sub(room)).min(lines.len().saturating_sub(room));
    let shown = lines.into_iter().skip(model.scroll).chain(std::iter::repeat(Line::default()));
    frame.render_widget(Text::from_iter(shown.take(room).chain(foot)), frame.area());
}

/// Every line of the list, and which of them are the selection's.
fn body(model: &mut Model, width: usize, room: usize) -> (Vec<Line<'static>>, Range<usize>) {
    let (mut lines, mut selected, mut heading) = (Vec::new(), 0..0, "");
    if model.entries.as_ref().is_some_and(Vec::is_empty) {
        lines.push(Line::from("Nothing needs you.").bold());
    }
    for (index, row) in model.rows.iter().enumerate() {
        if std::mem::replace(&mut heading, row.heading()) != row.heading() {
            let count = model.rows.iter().filter(|other| other.heading() == heading).count();
            lines.extend((!lines.is_empty()).then(Line::default));
            lines.push(Line::from(format!("{heading} ({count})")).bold());
        }
        let selection = model.selection.as_mut().filter(|selection| selection.index == index);
        lines.push(row_line(row, width, selection.is_some()));
        let Some(selection) = selection else { continue };
        let (start, text) = (lines.len() - 1, detail::text(row, &selection.form));
        // What does not fit is never counted as shown.
        let (columns, most) = (width.saturating_sub(MARGIN.width()), room.saturating_sub(3));
        let (shown, more) =
            selection.detail.show(text, columns.max(2), if columns < 2 { 0 } else { most });
        lines.extend(shown.iter().map(|line| Line::from_iter([MARGIN.dim(), line.clone().into()])));
        let more = (more > 0).then(|| format!("  └ {more} more lines: Space"));
        lines.extend(more.map(|more| Line::from(more).bold()));
        selected = start..lines.len();
    }
    (lines, selected)
}

fn row_line(row: &Row, width: usize, is_selected: bool) -> Line<'static> {
    let Cells { state, colour, name, text, end } = row.cells();
    let (state, name) = match width >= WIDE {
        true => (format!("{state:10} "), format!("{:20} ", inbox::cut(&name, 19))),
        false => (state + " ", inbox::cut(&name, 13) + " "),
    };
    let marker = if is_selected { "> " } else { "  " };
    let room = width.saturating_sub(marker.len() + state.width() + name.width() + end.width() + 1);
    let text = if text.width() <= room { text } else { inbox::cut(&text, room.saturating_sub(1)) };
    let gap = " ".repeat(room.saturating_sub(text.width()) + 1);
    let spans =
        [marker.into(), Span::from(state).fg(colour), name.bold(), (text + &gap).into(), end.dim()];
    Line::from_iter(spans).style(if is_selected { Style::new().reversed() } else { Style::new() })
}

fn foot(model: &Model, width: usize) -> Vec<Line<'static>> {
    let last_lines = |text: &str| {
        let mut lines = wrap(&visible(text), width.max(2));
        lines.drain(..lines.len().saturating_sub(MOST_MESSAGE_LINES));
        lines.into_iter().map(Line::from)
    };
    if let Some((purpose, text)) = model.selection.as_ref().and_then(|it| it.form.line.as_ref()) {
        let prompt = if *purpose == Purpose::Reason { "Reason (optional)" } else { "Answer" };
        let keys = Line::from("Enter send  Esc cancel").dim();
        return last_lines(&format!("{prompt}: {text}▏")).chain([keys]).collect();
    }
    let mut keys = vec![String::new()];
    let labels = offers(model).into_iter().map(|offer| offer.label).filter(|it| !it.is_empty());
    for label in labels.chain(["↑↓ move".to_owned(), "q quit".to_owned()]) {
        match keys.last_mut() {
            Some(line) if line.width() + label.width() <= width => *line += &(label + "  "),
            _ => keys.push(label + "  "),
        }
    }
    let message = model.message.iter().flat_map(|text| last_lines(text)).map(Stylize::bold);
    message.chain(keys.into_iter().map(|line| Line::from(line).dim())).collect()
}
