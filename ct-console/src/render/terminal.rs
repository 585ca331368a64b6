//! A pane's captured rows as runs of styled text, with the cursor and links marked.

use super::WebAddress;
use super::conceal::Concealer;
use serde::Serialize;
use std::ops::Range;
use vt100::{Cell, Color, Parser};

/// What tmux captures as the letters `` ` `` to `~` between shift-out and shift-in.
const LINE_DRAWING: &str = "◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·";

pub type StyledRow = Vec<Run>;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Run {
    text: String,
    #[serde(flatten)]
    style: Style,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
struct Style {
    #[serde(skip_serializing_if = "Option::is_none")]
    fg: Option<Colour>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bg: Option<Colour>,
    /// Classes of the style sheet.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    marks: Vec<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    href: Option<WebAddress>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
enum Colour {
    Indexed(u8),
    Rgb([u8; 3]),
}

/// `rows` follow one another. `cursor` is a column and an index into them.
pub fn render(
    rows: &[&String],
    columns: u16,
    cursor: Option<(u16, usize)>,
    joined: &[String],
) -> Vec<StyledRow> {
    let mut links = Links::in_lines(joined);
    // Colours carry on from row to row, so one parser reads them all. It and tmux may disagree on
    // the width of any character but ASCII, so it has a column more for each of their bytes.
    let beyond_ascii = |row: &&String| row.bytes().filter(|byte| !byte.is_ascii()).count();
    let spare = rows.iter().map(beyond_ascii).max().unwrap_or(0).try_into().unwrap_or(u16::MAX);
    let width = std::num::NonZeroU16::MIN.saturating_add(columns.saturating_add(spare));
    let mut parser = Parser::new(std::num::NonZeroU16::MIN, width, 0);
    let (mut is_drawing, mut concealer) = (false, Concealer::default());
    let mut styled = |(index, row): (usize, &&String)| {
        parser.process(b"\r\x1b[2K");
        parser.process(&concealer.filter(with_line_drawing(row, &mut is_drawing).as_bytes()));
        let cursor = cursor.filter(|(_, row)| *row == index).map(|(column, _)| column);
        let mut runs = StyledRow::new();
        // tmux 3.6 captures tabs, which leave empty cells within a row.
        let (_, used) = parser.screen().cursor_position();
        for column in 0..used.max(cursor.map_or(0, |column| column.saturating_add(1))) {
            let Some(cell) = parser.screen().cell(0, column) else { break };
            if cell.is_wide_continuation() {
                continue;
            }
            let mut style = if cell.has_contents() { style_of(cell) } else { Style::default() };
            style.href = links.next(cell.contents());
            style.marks.extend((cursor == Some(column)).then_some("cursor"));
            let text = if cell.has_contents() { cell.contents() } else { " " };
            match runs.last_mut() {
                Some(run) if run.style == style => run.text.push_str(text),
                _ => runs.push(Run { text: text.to_owned(), style }),
            }
        }
        trimmed(runs)
    };
    rows.iter().enumerate().map(&mut styled).collect()
}

/// A row of a terminal model as tmux would capture it: with colour sequences, and without.
pub fn captured(screen: &vt100::Screen, row: u16, columns: u16) -> (String, String) {
    let cells = Vec::from_iter((0..columns).filter_map(|column| screen.cell(row, column)));
    let used = cells.iter().rposition(|cell| cell.has_contents()).map_or(0, |last| last + 1);
    let (mut styled, mut plain, mut current) = (String::new(), String::new(), None);
    for cell in cells[..used].iter().filter(|cell| !cell.is_wide_continuation()) {
        let style = Some(style_of(cell));
        if style != current {
            styled += &sequence_for(cell);
            current = style;
        }
        let text = if cell.has_contents() { cell.contents() } else { " " };
        styled += text;
        plain += text;
    }
    (styled, plain)
}

fn sequence_for(cell: &Cell) -> String {
    let colour = |layer, colour| match colour {
        Color::Default => String::new(),
        Color::Idx(index) => format!(";{layer};5;{index}"),
        Color::Rgb(red, green, blue) => format!(";{layer};2;{red};{green};{blue}"),
    };
    let marks: String = marks_of(cell).map(|(_, parameter)| parameter).collect();
    format!("\x1b[0{marks}{}{}m", colour(38, cell.fgcolor()), colour(48, cell.bgcolor()))
}

/// Each as a class, and as a parameter of a colour sequence.
fn marks_of(cell: &Cell) -> impl Iterator<Item = (&'static str, &'static str)> {
    let marks = [
        (cell.bold(), ("bold", ";1")),
        (cell.dim(), ("dim", ";2")),
        (cell.italic(), ("italic", ";3")),
        (cell.underline(), ("underline", ";4")),
        (cell.inverse(), ("inverse", ";7")),
    ];
    marks.into_iter().filter_map(|(is_set, mark)| is_set.then_some(mark))
}

fn trimmed(mut runs: StyledRow) -> StyledRow {
    if let Some(last) = runs.last_mut().filter(|last| last.style == Style::default()) {
        last.text.truncate(last.text.trim_end_matches(' ').len());
    }
    runs.retain(|run| !run.text.is_empty());
    runs
}

fn style_of(cell: &Cell) -> Style {
    let colour = |colour| match colour {
        Color::Default => None,
        Color::Idx(index) => Some(Colour::Indexed(index)),
        Color::Rgb(red, green, blue) => Some(Colour::Rgb([red, green, blue])),
    };
    let marks = marks_of(cell).map(|(class, _)| class).collect();
    Style { fg: colour(cell.fgcolor()), bg: colour(cell.bgcolor()), marks, href: None }
}

fn with_line_drawing(row: &str, is_drawing: &mut bool) -> String {
    let mut in_sequence = false;
    let shown = |c: char| {
        match c {
            '\x0e' | '\x0f' => *is_drawing = c == '\x0e',
            '\x1b' => in_sequence = true,
            _ if in_sequence => in_sequence = !matches!(c, 'm' | '\\'),
            '`'..='~' if *is_drawing => return LINE_DRAWING.chars().nth(c as usize - '`' as usize),
            _ => {}
        }
        Some(c)
    };
    row.chars().filter_map(shown).collect()
}

/// Where links lie in the rows. A login's address is usually longer than a row, and only the
/// joined lines say where it ends. Both hold the same characters in the same order, but for
/// blanks, so a place is a count of the others.
struct Links {
    /// The last one first.
    ahead: Vec<(Range<usize>, WebAddress)>,
    passed: usize,
}

impl Links {
    fn in_lines(joined: &[String]) -> Links {
        let (mut ahead, mut before) = (Vec::new(), 0);
        for line in joined {
            let mut counted = 0;
            for (start, address) in WebAddress::all_in(line) {
                before += visible(&line[std::mem::replace(&mut counted, start)..start]);
                ahead.push((before..before + address.as_str().len(), address));
            }
            before += visible(&line[counted..]);
        }
        ahead.reverse();
        Links { ahead, passed: 0 }
    }

    /// Passes the next cell, and gives the link that it is a part of.
    fn next(&mut self, contents: &str) -> Option<WebAddress> {
        let at = self.passed;
        self.passed += visible(contents);
        while self.ahead.pop_if(|(place, _)| place.end <= at).is_some() {}
        let (place, address) = self.ahead.last()?;
        (self.passed > at && place.contains(&at)).then(|| address.clone())
    }
}

fn visible(text: &str) -> usize {
    text.chars().filter(|&c| c != ' ' && !c.is_control()).count()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn a_wrapped_address_is_one_link_and_colours_carry_on() {
        let rows = ["\x1b[31m日 http://a", "b.c/d\x1b[39m \x0elq\x0f  "].map(String::from);
        let joined = ["日 http://ab.c/d lq".to_owned()];
        let shown = super::render(&Vec::from_iter(&rows), 11, None, &joined);
        let link = |text| json!({"text": text, "fg": 1, "href": "http://ab.c/d"});
        let first = json!([{"text": "日 ", "fg": 1}, link("http://a")]);
        assert_eq!(json!(shown), json!([first, [link("b.c/d"), {"text": " ┌─"}]]));
    }

    #[test]
    fn a_row_is_whole_past_a_tab_and_with_joined_emoji() {
        let family = "👨\u{200d}👩\u{200d}👧\u{200d}👦".repeat(5);
        let shown = super::render(&[&"a\tb".to_owned(), &family], 10, None, &[]);
        assert_eq!(json!(shown), json!([[{"text": "a       b"}], [{"text": family}]]));
    }

    #[test]
    fn a_screenful_that_starts_like_an_address_is_sent_once() {
        let line = format!("http://{}", "a".repeat(19_993));
        let rows = Vec::from_iter((0..200).map(|row| line[row * 100..][..100].to_owned()));
        let shown = super::render(&Vec::from_iter(&rows), 100, None, std::slice::from_ref(&line));
        assert!(json!(shown).to_string().len() < 2 * line.len());
    }
}
