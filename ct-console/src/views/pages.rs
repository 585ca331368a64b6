//! A conversation's rows on file: a page of them, or one call in full.

use super::rows::{Body, PREVIEW_BYTES, Row, RowMaker, WHOLE_BYTES};
use crate::protocol::{SessionId, SubagentCall};
use crate::server::Console;
use anyhow::{Context, Result};
use claude::sessions::{TranscriptFile, subagent_of_call};
use serde::Serialize;
use sessions::history;
use sessions::stream::Event;
use std::path::{Path, PathBuf};

const PAGE_ROWS: usize = 50;

#[derive(Default, Serialize)]
pub struct Page {
    rows: Vec<Row>,
    /// What to ask for to get the page above.
    before: Option<u64>,
}

pub fn older(
    console: &Console,
    id: &SessionId,
    subagent: Option<&SubagentCall>,
    before: Option<u64>,
) -> Result<Page> {
    let (file, project) = locate(console, id, subagent)?;
    file.map_or(Ok(Page::default()), |file| page_of(&file, &project, before))
}

pub fn whole_call(
    console: &Console,
    id: &SessionId,
    subagent: Option<&SubagentCall>,
    wanted: &str,
) -> Result<Vec<Row>> {
    let (file, project) = locate(console, id, subagent)?;
    let (mut maker, mut rows) = (RowMaker::new(&project, WHOLE_BYTES), Vec::new());
    let file = file.context("the subagent's transcript is gone")?;
    history::call(&file, wanted, &mut |event| {
        rows.extend(maker.row(event));
        Ok(())
    })?;
    rows.retain(|row| {
        matches!(&row.body, Body::Call { call, .. } | Body::Result { call, .. } if call == wanted)
    });
    Ok(rows)
}

/// The transcript, which a subagent may not have yet, and the session's folder.
fn locate(
    console: &Console,
    id: &SessionId,
    subagent: Option<&SubagentCall>,
) -> Result<(Option<PathBuf>, String)> {
    let file = console.sessions.transcript(id.as_str()).and_then(TranscriptFile::at);
    let file = file.context("the session's transcript is gone")?;
    let project = console.sources.summaries.of(&file).cwd.clone().unwrap_or_default();
    Ok(match subagent {
        Some(SubagentCall { call, description }) => {
            (subagent_of_call(&file.path, call, description), project)
        }
        None => (Some(file.path), project),
    })
}

pub fn page_of(transcript: &Path, project: &str, before: Option<u64>) -> Result<Page> {
    let (mut maker, mut rows) = (RowMaker::new(project, PREVIEW_BYTES), Vec::new());
    let mut take = |event: &Event| {
        rows.extend(maker.row(event));
        Ok(())
    };
    let before = history::page(transcript, before, PAGE_ROWS, &mut take)?;
    // Without a key these would be shown again after each reconnection.
    rows.retain(|row: &Row| !matches!(row.body, Body::Queued { .. }));
    Ok(Page { rows, before })
}
