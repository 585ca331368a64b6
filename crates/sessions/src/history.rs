//! A transcript read from its end: a page of events, or a summary for a list. Neither reads more
//! of a large file than of a small one.

use crate::stream::{Mapper, Sink};
use anyhow::Result;
use base::backwards::Backwards;
use claude::print::Cost;
use claude::transcript::{Body, parse, repaired};
use follow::Line;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

const PAGE_BYTES: usize = 1 << 20;
/// How far from either end a summary looks.
const SUMMARY_BYTES: u64 = 2 << 20;

/// Gives the events of the last `rows` rows before the offset `before`, in order. Returns the
/// `before` of the page above, if there is one.
pub fn page(path: &Path, before: Option<u64>, rows: usize, sink: Sink) -> Result<Option<u64>> {
    let mut lines = Backwards::open(path, before)?;
    let (mut kept, mut bytes) = (Vec::new(), 0);
    while kept.len() < rows
        && bytes < PAGE_BYTES
        && let Some(line) = lines.previous()?
    {
        if matches!(parse(&repaired(line)), Ok(Some(row)) if !matches!(row.body, Body::Silent)) {
            bytes += line.len();
            kept.push(line.to_vec());
        }
    }
    map(kept.iter().rev().map(Vec::as_slice), path, sink)?;
    Ok(Some(lines.offset()).filter(|&offset| offset > 0))
}

/// Gives the events of the rows that name a call, from its result back to the call itself.
pub fn call(path: &Path, tool_use_id: &str, sink: Sink) -> Result<()> {
    let (mut lines, finder) =
        (Backwards::open(path, None)?, memchr::memmem::Finder::new(tool_use_id));
    while let Some(line) = lines.previous()? {
        if finder.find(line).is_some() {
            map([line], path, sink)?;
            if matches!(parse(&repaired(line)), Ok(Some(row)) if matches!(row.body, Body::Reply(_)))
            {
                break;
            }
        }
    }
    Ok(())
}

fn map<'a>(lines: impl IntoIterator<Item = &'a [u8]>, path: &Path, sink: Sink) -> Result<()> {
    let mut mapper = Mapper::default();
    mapper.lines(&Vec::from_iter(lines.into_iter().map(Line::from)), &path.display(), sink)?;
    mapper.finish(sink)
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    pub cwd: Option<String>,
    /// The name that the person gave it.
    pub title: Option<String>,
    /// The start of its first prompt.
    pub opening: Option<String>,
    pub mode: Option<String>,
    pub model: Option<String>,
    /// The size of the conversation at the last reply.
    pub context_tokens: Option<u64>,
    /// Claude Code's own estimate, which it writes as it exits.
    pub cost_usd: Option<f64>,
}

impl Summary {
    /// What cannot be read is left out.
    pub fn of(path: &Path) -> Summary {
        let mut summary = Summary::default();
        summary.read_end(path);
        summary.read_start(path);
        summary
    }

    /// Reads back through the last turn, since Claude Code repeats its state rows in each.
    fn read_end(&mut self, path: &Path) -> Option<()> {
        let mut lines = Backwards::open(path, None).ok()?;
        let (limit, mut prompts) = (lines.offset().saturating_sub(SUMMARY_BYTES), 0);
        while lines.offset() > limit && (prompts < 2 || self.model.is_none()) {
            let line = lines.previous().ok()??;
            if self.cost_usd.is_none() && self.model.is_none() {
                self.cost_usd = Cost::in_row(line).map(|cost| cost.usd);
            }
            let line = repaired(line);
            let Ok(Some(row)) = parse(&line) else { continue };
            match row.body {
                _ if row.agent_id.is_some() => {}
                Body::Prompt { .. } => prompts += 1,
                Body::Reply(reply) if self.model.is_none() => {
                    let used = reply.tokens.map(|tokens| {
                        let cached =
                            tokens.cache_creation_input_tokens + tokens.cache_read_input_tokens;
                        tokens.input_tokens + cached + tokens.output_tokens
                    });
                    // A reply that Claude Code made up, such as an error, has used nothing.
                    if used != Some(0) {
                        (self.model, self.context_tokens) = (reply.model.map(Into::into), used);
                    }
                }
                other => self.keep_first(other),
            }
        }
        Some(())
    }

    fn read_start(&mut self, path: &Path) -> Option<()> {
        let file = BufReader::new(File::open(path).ok()?.take(SUMMARY_BYTES));
        for line in file.split(b'\n') {
            let line = line.ok()?;
            let line = repaired(&line);
            let Ok(Some(row)) = parse(line.trim_start_matches('\u{feff}')) else { continue };
            self.cwd = self.cwd.take().or(row.cwd.map(Into::into));
            match row.body {
                Body::Prompt { text, .. } => {
                    self.opening = Some(text.decoded().trim().chars().take(300).collect());
                    break;
                }
                other => self.keep_first(other),
            }
        }
        Some(())
    }

    fn keep_first(&mut self, body: Body) {
        let (field, value) = match body {
            Body::Mode(mode) => (&mut self.mode, mode),
            Body::Title(title) => (&mut self.title, title),
            Body::Moved(cwd) => (&mut self.cwd, cwd),
            _ => return,
        };
        field.get_or_insert_with(|| value.into());
    }
}
