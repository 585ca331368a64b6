//! Draws what `tmux capture-pane -e` gives as terminals side by side.

const CELL: usize = 8;
const LINE: usize = 18;
const MARGIN: usize = 12;
const TITLE: usize = 30;
const INK: &str = "#d4d7dd";
const BASIC: [&str; 8] =
    ["#1b1e24", "#e06c75", "#98c379", "#e5c07b", "#61afef", "#c678dd", "#56b6c2", INK];

pub struct Pane<'a> {
    pub title: &'a str,
    pub columns: usize,
    pub rows: Vec<&'a str>,
}

#[derive(Default)]
struct Style {
    ink: Option<String>,
    paper: Option<String>,
    bold: bool,
}

pub fn draw(rows: usize, panes: &[Pane]) -> String {
    let height = TITLE + rows * LINE + MARGIN;
    let (mut body, mut left) = (String::new(), 0);
    for pane in panes {
        let width = pane.columns * CELL + 2 * MARGIN;
        body += &format!(
            "<rect x=\"{left}\" width=\"{width}\" height=\"{height}\" rx=\"8\" fill=\"{}\"/>\n\
             <text x=\"{}\" y=\"19\" text-anchor=\"middle\" fill=\"#8b919c\">{}</text>\n",
            BASIC[0],
            left + width / 2,
            pane.title
        );
        let mut style = Style::default();
        for (number, row) in pane.rows.iter().take(rows).enumerate() {
            body += &draw_row(row, left + MARGIN, TITLE + number * LINE, &mut style);
        }
        left += width + MARGIN;
    }
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {} {height}\" xml:space=\"preserve\" \
         font-family=\"Menlo, Consolas, 'DejaVu Sans Mono', monospace\" font-size=\"13.3\">\n{body}</svg>\n",
        left - MARGIN
    )
}

fn draw_row(row: &str, mut x: usize, y: usize, style: &mut Style) -> String {
    let mut drawn = String::new();
    for (index, piece) in row.split("\x1b[").enumerate() {
        let mut text = piece;
        if let Some((codes, rest)) = piece.split_once('m').filter(|_| index > 0) {
            style.apply(codes);
            text = rest;
        }
        let width = text.chars().count() * CELL;
        if let Some(paper) = style.paper.as_ref().filter(|_| width > 0) {
            drawn += &format!(
                "<rect x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{LINE}\" fill=\"{paper}\"/>\n"
            );
        }
        let shown = text.trim();
        if !shown.is_empty() {
            drawn += &format!(
                "<text x=\"{}\" y=\"{}\" textLength=\"{}\" fill=\"{}\"{}>{}</text>\n",
                x + text.chars().take_while(|c| c.is_whitespace()).count() * CELL,
                y + 13,
                shown.chars().count() * CELL,
                style.ink.as_deref().unwrap_or(INK),
                if style.bold { " font-weight=\"bold\"" } else { "" },
                shown.replace('&', "&amp;").replace('<', "&lt;"),
            );
        }
        x += width;
    }
    drawn
}

impl Style {
    fn apply(&mut self, codes: &str) {
        let mut codes = codes.split(';').map(|code| code.parse().unwrap_or(0));
        while let Some(code) = codes.next() {
            match code {
                0 => *self = Style::default(),
                1 | 22 => self.bold = code == 1,
                30..=37 | 90..=97 => self.ink = Some(indexed(code % 10)),
                40..=47 => self.paper = Some(indexed(code % 10)),
                38 => self.ink = extended(&mut codes),
                48 => self.paper = extended(&mut codes),
                39 => self.ink = None,
                49 => self.paper = None,
                _ => {}
            }
        }
    }
}

fn extended(codes: &mut impl Iterator<Item = usize>) -> Option<String> {
    Some(match codes.next()? {
        5 => indexed(codes.next()?),
        _ => hex([codes.next()?, codes.next()?, codes.next()?]),
    })
}

/// xterm's 256 colours: the basic ones twice, a cube, and greys.
fn indexed(index: usize) -> String {
    let level = |step: usize| if step == 0 { 0 } else { 55 + 40 * step };
    match index {
        0..16 => BASIC[index % 8].to_owned(),
        16..232 => hex([36, 6, 1].map(|unit| level((index - 16) / unit % 6))),
        _ => hex([8 + 10 * (index - 232); 3]),
    }
}

fn hex([red, green, blue]: [usize; 3]) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}
