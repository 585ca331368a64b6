//! The journal of commands, and the output of those that are still running.

use super::{Outlet, Stop};
use crate::protocol::{HistoryFilter, SessionId};
use anyhow::{Context, Result};
use claude::sessions::Sessions;
use journal::{Filter, Journal, Record, State};
use runner::SessionFolder;
use serde::Serialize;
use std::time::{Duration, Instant, SystemTime};

const PAGE: usize = 100;
/// A running command rewrites its output no more often than this.
const OUTPUT_INTERVAL: Duration = Duration::from_millis(100);
/// How many of a session's last commands may still be running.
const RECENT: usize = 50;
/// Far longer than a transcript may appear after its first command began.
const TRANSCRIPT_LAG: Duration = Duration::from_secs(600);

#[derive(Serialize)]
struct History<'a> {
    records: &'a [Record],
    has_more: bool,
    is_enabled: bool,
}

#[derive(Serialize)]
struct Running<'a> {
    record: &'a Record,
    output: String,
}

pub fn follow(wanted: &HistoryFilter, outlet: &Outlet, stop: Stop) -> Result<()> {
    let since = |hours| SystemTime::now() - Duration::from_secs(3600 * u64::from(hours));
    let filter = Filter {
        session: wanted.session.as_ref().map(|id| id.as_str().to_owned()),
        since: wanted.within_hours.map(since),
        failed: wanted.failed,
        ..Filter::default()
    };
    let search = wanted.search.to_lowercase();
    let matches = |record: &Record| {
        let window = record.window.as_deref().unwrap_or_default();
        let text = || format!("{} {} {window}", record.command, record.project).to_lowercase();
        search.split_whitespace().all(|word| text().contains(word))
    };
    let (journal, limit) = (Journal::from_env()?, PAGE * (usize::from(wanted.more) + 1));
    let mut follower = journal.follow_only(filter.clone());
    let found = journal.newest_first(&filter).filter(matches);
    let mut records = Vec::from_iter(found.take(limit + 1));
    records.iter().for_each(|record| follower.track(record));
    loop {
        let (shown, is_enabled) = (&records[..limit.min(records.len())], journal.is_enabled());
        outlet.push(History { records: shown, has_more: records.len() > limit, is_enabled })?;
        let mut changed = Vec::new();
        while changed.is_empty() {
            follower.sleep(&mut [stop.poll_fd()], None)?;
            if !stop.is_wanted() {
                return Ok(());
            }
            changed.extend(follower.read().into_iter().filter(matches));
        }
        merge(&mut records, changed);
        records.truncate(limit + 1);
    }
}

pub fn follow_running(session: &SessionId, outlet: &Outlet, stop: Stop) -> Result<()> {
    // Or a session with few commands would have the whole journal read.
    let since = beginning_of(session);
    let filter = Filter { session: Some(session.as_str().to_owned()), since, ..Filter::default() };
    let journal = Journal::from_env()?;
    let mut follower = journal.follow_only(filter.clone());
    let mut records = Vec::from_iter(journal.newest_first(&filter).take(RECENT));
    records.iter().for_each(|record| follower.track(record));
    let mut shown = None;
    while stop.is_wanted() {
        merge(&mut records, follower.read());
        records.retain(|record| record.state == State::Running);
        let running = |record| Running { record, output: output_so_far(record) };
        let now = serde_json::to_value(Vec::from_iter(records.iter().rev().map(running)))?;
        if shown.as_ref() != Some(&now) {
            outlet.push(&now)?;
            shown = Some(now);
        }
        let is_printing = records.iter().any(|record| record.via == journal::Via::Plain);
        follower
            .sleep(&mut [stop.poll_fd()], is_printing.then(|| Instant::now() + OUTPUT_INTERVAL))?;
    }
    Ok(())
}

/// A time before which a running session began no command, even if it has been resumed since.
fn beginning_of(id: &SessionId) -> Option<SystemTime> {
    let mut live = Sessions::users().ok()?.live().into_iter();
    let session = live.find(|session| session.id == id.as_str())?;
    let started = SystemTime::UNIX_EPOCH + Duration::from_millis(session.started_at?);
    let file = session.transcript().and_then(|transcript| transcript.metadata().ok());
    let created = file.map_or(Ok(started), |file| file.created()).ok()?;
    started.min(created).checked_sub(TRANSCRIPT_LAG)
}

pub fn output(id: &str) -> Result<String> {
    let journal = Journal::from_env()?;
    let record = id.parse().ok().and_then(|id| journal.find(id));
    let record = record.context("this command has left the journal")?;
    Ok(if record.state == State::Running { output_so_far(&record) } else { record.output })
}

/// Masked, as the journal will have it. Only a plain call has any; the others have a terminal.
fn output_so_far(record: &Record) -> String {
    let mut folders = record.session_id.iter().flat_map(|id| SessionFolder::all_of(id));
    let bytes = folders.find_map(|folder| std::fs::read(folder.live_output(record.id)).ok());
    journal::kept_output(&bytes.unwrap_or_default())
}

/// Keeps `records` newest first, each as it was last seen.
fn merge(records: &mut Vec<Record>, changed: Vec<Record>) {
    for record in changed {
        records.retain(|known| known.id != record.id);
        records.push(record);
    }
    records.sort_by_key(|record| std::cmp::Reverse(record.id));
}
