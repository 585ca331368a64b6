//! Reads lines into rows for the mapper. Parsing is most of the work, and needs no order.

use super::Mapper;
use crate::stream::Sink;
use anyhow::Result;
use claude::transcript::{self, Row};
use follow::Line;
use std::borrow::Cow;
use std::fmt::Display;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Fewer bytes than this are not worth a second thread.
const WORTH_SHARING: usize = 128 << 10;
const PIECES: usize = 32;

impl Mapper {
    /// Maps lines in order. One that is not JSON is reported on stderr as a line of `file`.
    pub fn lines(&mut self, lines: &[Line], file: &dyn Display, sink: Sink) -> Result<()> {
        let bytes: usize = lines.iter().map(|line| line.bytes.len()).sum();
        if bytes < WORTH_SHARING {
            return lines.iter().try_for_each(|&line| self.line_if(line, file, |_| true, sink));
        }
        let batch = Batch::of(lines);
        std::thread::scope(|scope| {
            scope.spawn(|| while batch.parse_next() {});
            for piece in &batch.pieces {
                while piece.rows.get().is_none() && batch.parse_next() {}
                for (&line, row) in piece.lines.iter().zip(piece.parsed()) {
                    match row {
                        Some(row) => row.iter().try_for_each(|row| self.row(row, sink))?,
                        None => self.line_if(line, file, |_| true, sink)?,
                    }
                }
            }
            Ok(())
        })
    }

    pub(in crate::stream) fn line_if(
        &mut self,
        line: Line,
        file: &dyn Display,
        wanted: impl Fn(&Row) -> bool,
        sink: Sink,
    ) -> Result<()> {
        let text = transcript::repaired(line.bytes);
        match transcript::parse(&text) {
            Ok(Some(row)) if wanted(&row) => return self.row(&row, sink),
            Ok(_) => {}
            Err(_) => line.check().unwrap_or_else(|why| line.report(file, &why)),
        }
        Ok(())
    }
}

/// Lines that two threads parse from the front, while one of them also maps what is parsed.
struct Batch<'a> {
    pieces: Vec<Piece<'a>>,
    begun: AtomicUsize,
}

struct Piece<'a> {
    lines: &'a [Line<'a>],
    rows: OnceLock<Vec<Option<Option<Row<'a>>>>>,
}

impl<'a> Batch<'a> {
    fn of(lines: &'a [Line<'a>]) -> Batch<'a> {
        let pieces = lines.chunks(lines.len().div_ceil(PIECES));
        let pieces = pieces.map(|lines| Piece { lines, rows: OnceLock::new() }).collect();
        Batch { pieces, begun: AtomicUsize::new(0) }
    }

    /// False when no piece is left.
    fn parse_next(&self) -> bool {
        self.pieces.get(self.begun.fetch_add(1, Relaxed)).map(Piece::parsed).is_some()
    }
}

impl<'a> Piece<'a> {
    fn parsed(&self) -> &[Option<Option<Row<'a>>>] {
        self.rows.get_or_init(|| self.lines.iter().map(parse_if_sound).collect())
    }
}

/// `None` for a line that needs a repair or a report.
fn parse_if_sound<'a>(line: &Line<'a>) -> Option<Option<Row<'a>>> {
    let Cow::Borrowed(text) = transcript::repaired(line.bytes) else { return None };
    transcript::parse(text).ok()
}
