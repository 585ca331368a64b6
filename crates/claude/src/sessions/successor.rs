//! Which conversation came after one that `/clear` or `/branch` ended.
//!
//! The old transcript does not name the new one. But its last row tells to the millisecond when it
//! ended, and the new one's first rows were stamped just before and just after that.

use super::entries;
use super::transcripts::stem;
use serde_json::Value;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

/// How much of a transcript's start or end is read.
const EXCERPT: u64 = 256 << 10;
/// Two clocks that are read one after the other may differ by this much.
const ROUNDING: Duration = Duration::from_millis(5);
/// Rows reach their file within this time.
const WRITE_LAG: Duration = Duration::from_secs(2);

/// The id of the conversation that the same process went on with.
pub fn successor(transcript: &Path) -> Option<String> {
    let (id, ended) = (stem(transcript)?, end_of(transcript)?);
    let follows = |file: &Path| {
        let facts = file.metadata().ok()?;
        // Most of a project's transcripts are older, and need not be opened.
        (facts.modified().ok()? + WRITE_LAG >= ended).then_some(())?;
        let rows = rows_in(file, 0)?;
        let rows = Vec::from_iter(rows.iter().filter(|row| row["uuid"].is_string()).take(3));
        let is_near = |born: SystemTime| born + WRITE_LAG >= ended && born <= ended + WRITE_LAG;
        if let Some(parent) = rows.first()?["forkedFrom"]["sessionId"].as_str() {
            return Some(parent == id && is_near(facts.created().ok()?));
        }
        let times = rows.iter().filter_map(|row| time_of(row));
        Some(
            rows.iter().any(|row| is_clear(row))
                && times.clone().min()? <= ended + ROUNDING
                && times.max()? + ROUNDING >= ended,
        )
    };
    let others = entries(transcript.parent()?).filter(|file| file != transcript);
    others.filter_map(|file| stem(&file).filter(|_| follows(&file) == Some(true))).next()
}

/// `None` while the conversation goes on, and if its process was killed.
fn end_of(transcript: &Path) -> Option<SystemTime> {
    let rows = rows_in(transcript, transcript.metadata().ok()?.len().saturating_sub(EXCERPT))?;
    let last =
        rows.iter().rfind(|row| row["type"] == "cost-state" || row["type"] == "assistant")?;
    let milliseconds = last["startTime"].as_u64()?.checked_add(last["totalDuration"].as_u64()?)?;
    SystemTime::UNIX_EPOCH.checked_add(Duration::from_millis(milliseconds))
}

fn rows_in(file: &Path, offset: u64) -> Option<Vec<Value>> {
    let mut bytes = vec![0; EXCERPT as usize];
    let count = File::open(file).ok()?.read_at(&mut bytes, offset).ok()?;
    let lines = bytes[..count].split(|&byte| byte == b'\n');
    Some(lines.filter_map(|line| serde_json::from_slice(line).ok()).collect())
}

fn time_of(row: &Value) -> Option<SystemTime> {
    humantime::parse_rfc3339(row["timestamp"].as_str()?).ok()
}

fn is_clear(row: &Value) -> bool {
    row["commandRun"]["command"] == "clear"
        || row["message"]["content"].as_str().is_some_and(|text| text.contains(">/clear<"))
}
