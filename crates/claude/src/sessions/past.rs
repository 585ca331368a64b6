//! Every transcript on file, and which call started a subagent.

use super::{Sessions, entries, subagents};
use serde::Deserialize;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TranscriptFile {
    pub id: String,
    pub path: PathBuf,
    pub modified: SystemTime,
    pub bytes: u64,
}

impl TranscriptFile {
    pub fn at(path: PathBuf) -> Option<TranscriptFile> {
        let found = path.metadata().ok()?;
        TranscriptFile::described(path, &found)
    }

    fn described(path: PathBuf, found: &std::fs::Metadata) -> Option<TranscriptFile> {
        let id = path.file_name()?.to_str()?.strip_suffix(".jsonl")?.to_owned();
        // Version 2.0 put subagents' transcripts beside their session's.
        (found.is_file() && found.len() > 0 && !id.starts_with("agent-")).then_some(())?;
        Some(TranscriptFile { id, path, modified: found.modified().ok()?, bytes: found.len() })
    }
}

impl Sessions {
    /// The transcripts of each project, the newest first in both senses. No file is opened.
    pub fn by_project(&self) -> Vec<Vec<TranscriptFile>> {
        let of_project = |project: PathBuf| {
            let listed = std::fs::read_dir(project).ok()?.flatten();
            let described = |file: std::fs::DirEntry| {
                TranscriptFile::described(file.path(), &file.metadata().ok()?)
            };
            let mut files: Vec<_> = listed.filter_map(described).collect();
            files.sort_unstable_by(|a, b| (b.modified, &b.id).cmp(&(a.modified, &a.id)));
            (!files.is_empty()).then_some(files)
        };
        let mut all: Vec<_> =
            entries(&self.config.join("projects")).filter_map(of_project).collect();
        all.sort_by_key(|files| std::cmp::Reverse(files[0].modified));
        all
    }
}

/// What started a subagent. Old versions note only the description.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SubagentOrigin {
    pub tool_use_id: Option<String>,
    pub description: Option<String>,
}

impl SubagentOrigin {
    pub fn of(subagent_transcript: &Path) -> SubagentOrigin {
        let bytes = std::fs::read(subagent_transcript.with_extension("meta.json"));
        bytes.ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
    }
}

/// The transcript of the subagent that a call with this id and description started.
pub fn subagent_of_call(transcript: &Path, call: &str, description: &str) -> Option<PathBuf> {
    subagents(transcript).map(|(_, path)| path).find(|path| {
        let origin = SubagentOrigin::of(path);
        let is_described = origin.description.as_deref() == Some(description);
        origin.tool_use_id.map_or(is_described, |id| id == call)
    })
}
