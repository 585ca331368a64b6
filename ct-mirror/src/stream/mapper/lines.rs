//! Reads lines into rows for the mapper. Parsing is most of the work, and needs no order.

use super::Mapper;
use crate::stream::Sink;
use anyhow::Result;
use claude::transcript::{self, Row};
use jsonl_tail::Line;
use std::borrow::Cow;
use std::fmt::Display;

/// Fewer bytes than this are not worth a second thread.
const WORTH_SHARING: usize = 128 << 10;

impl Mapper {
    /// Maps lines in order. One that is not JSON is reported on stderr as a line of `file`.
    pub fn lines(&mut self, lines: &[Line], file: &dyn Display, sink: Sink) -> Result<()> {
        let bytes: usize = lines.iter().map(|line| line.bytes.len()).sum();
        let ours = if bytes < WORTH_SHARING { lines.len() } else { lines.len() * 2 / 5 };
        let (ours, shared) = lines.split_at(ours);
        let parsed = std::thread::scope(|scope| {
            let parse_all = || shared.iter().map(parse_if_sound).collect::<Vec<_>>();
            let helper = (!shared.is_empty()).then(|| scope.spawn(parse_all));
            ours.iter().try_for_each(|&line| self.line_if(line, file, |_| true, sink))?;
            anyhow::Ok(helper.and_then(|helper| helper.join().ok()).unwrap_or_default())
        })?;
        shared.iter().enumerate().try_for_each(|(index, &line)| match parsed.get(index) {
            Some(Some(row)) => row.iter().try_for_each(|row| self.row(row, sink)),
            _ => self.line_if(line, file, |_| true, sink),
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

/// `None` for a line that needs a repair or a report.
fn parse_if_sound<'a>(line: &Line<'a>) -> Option<Option<Row<'a>>> {
    let Cow::Borrowed(text) = transcript::repaired(line.bytes) else { return None };
    transcript::parse(text).ok()
}
