//! Which conversation came after one that `/clear` or `/branch` ended.
//!
//! The old transcript does not name the new one. But its last row tells to the millisecond when it
//! ended, and the new one's first rows were stamped just before and just after that. A resumed
//! conversation leaves its pause out of that row, so there the time of the file's last write serves.

use super::entries;
use super::transcripts::stem;
use serde_json::Value;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// How much of a transcript's start or end is read.
const EXCERPT: u64 = 256 << 10;
/// Two clocks that are read one after the other may differ by this much.
const ROUNDING: Duration = Duration::from_millis(5);
/// Rows reach their file within this time.
const WRITE_LAG: Duration = Duration::from_secs(2);

/// How a conversation began, if it took over from another.
enum Start {
    Cleared { from: SystemTime, to: SystemTime },
    Branched { parent: String, at: SystemTime },
}

/// The id of the conversation that the same process went on with.
pub fn successor(transcript: &Path) -> Option<String> {
    let (id, ended, written) = (stem(transcript)?, end_of(transcript)?, last_write(transcript)?);
    // Most of a project's transcripts are older, and need not be opened.
    let is_recent = |file: &PathBuf| last_write(file).is_some_and(|at| at + WRITE_LAG >= ended);
    let others = entries(transcript.parent()?).filter(|file| file != transcript).filter(is_recent);
    let others = Vec::from_iter(others.filter(|file| stem(file).is_some()));
    let starts = Vec::from_iter(others.iter().filter_map(|file| Some((file, start_of(file)?))));
    if let Some((file, _)) = starts.iter().find(|(_, start)| start.spans(ended)) {
        return stem(file);
    }
    let is_anothers =
        |start: &Start| others.iter().filter_map(|file| end_of(file)).any(|end| start.spans(end));
    let near = starts.iter().filter_map(|(file, start)| {
        let at = match start {
            Start::Branched { parent, at } if *parent == id => *at,
            Start::Cleared { from, to } if ended <= *to && *from <= written + ROUNDING => *to,
            _ => return None,
        };
        let distance = apart(at, written).min(apart(at, ended));
        (distance < WRITE_LAG && !is_anothers(start)).then_some((distance, file))
    });
    stem(near.min()?.1)
}

impl Start {
    fn spans(&self, moment: SystemTime) -> bool {
        matches!(*self, Start::Cleared { from, to } if from <= moment + ROUNDING && moment <= to + ROUNDING)
    }
}

fn start_of(transcript: &Path) -> Option<Start> {
    let rows = rows_in(transcript, 0)?;
    let rows = Vec::from_iter(rows.iter().filter(|row| row["uuid"].is_string()).take(3));
    if let Some(parent) = rows.first()?["forkedFrom"]["sessionId"].as_str() {
        let at = transcript.metadata().ok()?.created().ok()?;
        return Some(Start::Branched { parent: parent.to_owned(), at });
    }
    rows.iter().find(|row| is_clear(row))?;
    let times =
        rows.iter().filter_map(|row| humantime::parse_rfc3339(row["timestamp"].as_str()?).ok());
    Some(Start::Cleared { from: times.clone().min()?, to: times.max()? })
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

fn is_clear(row: &Value) -> bool {
    row["commandRun"]["command"] == "clear"
        || row["message"]["content"].as_str().is_some_and(|text| text.contains(">/clear<"))
}

fn last_write(file: &Path) -> Option<SystemTime> {
    file.metadata().ok()?.modified().ok()
}

fn apart(a: SystemTime, b: SystemTime) -> Duration {
    a.duration_since(b).unwrap_or_else(|earlier| earlier.duration())
}
