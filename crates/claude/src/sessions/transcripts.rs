//! Where a session's transcripts lie, whether or not it runs.

use super::{Session, Sessions, entries};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

/// A project folder's name is cut here, and gets a hash that only Claude Code can make.
const LONGEST_FOLDER: usize = 200;

impl Sessions {
    /// A session's transcript, in whichever project it lies. There is none before the first prompt.
    pub fn transcript(&self, id: &str) -> Option<PathBuf> {
        let files = self.projects().map(|project| project.join(format!("{id}.jsonl")));
        let dated = files.filter_map(|file| Some((file.metadata().ok()?.modified().ok()?, file)));
        dated.max().map(|(_, file)| file)
    }

    /// The id of the conversation that `claude -p --continue` takes up in `cwd`.
    pub fn latest_in(&self, cwd: &Path) -> Option<String> {
        let folder = project_folder(cwd);
        let is_ours = |project: &PathBuf| match folder.len() > LONGEST_FOLDER {
            true => project.to_string_lossy().contains(&folder[..LONGEST_FOLDER]),
            false => project.ends_with(&folder),
        };
        let files = self.projects().filter(is_ours).flat_map(|project| entries(&project));
        let dated =
            files.filter_map(|file| Some((file.metadata().ok()?.modified().ok()?, stem(&file)?)));
        dated.filter(|(_, id)| !id.starts_with("agent-")).max().map(|(_, id)| id)
    }

    /// The id of each transcript that is `wanted`, once.
    pub(super) fn ids_on_file(&self, wanted: impl Fn(&str) -> bool) -> Vec<String> {
        let files = self.projects().flat_map(|project| entries(&project));
        let mut ids: Vec<_> =
            files.filter_map(|file| stem(&file)).filter(|id| wanted(id)).collect();
        ids.sort_unstable();
        ids.dedup();
        ids
    }

    fn projects(&self) -> impl Iterator<Item = PathBuf> + use<> {
        entries(&self.config.join("projects"))
    }
}

impl Session {
    /// Its transcript, or where that will appear. Under a very long directory the place cannot
    /// be foretold, and this is `None` until the file exists.
    pub fn transcript(&self) -> Option<PathBuf> {
        let folder = project_folder(&self.cwd);
        let expected = (folder.len() <= LONGEST_FOLDER)
            .then(|| self.config.join("projects").join(folder).join(format!("{}.jsonl", self.id)));
        if expected.as_ref().is_some_and(|path| path.exists()) {
            return expected;
        }
        Sessions::under(&self.config).transcript(&self.id).or(expected)
    }
}

fn project_folder(cwd: &Path) -> String {
    let plain = |unit| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric);
    cwd.to_string_lossy().encode_utf16().map(|unit| plain(unit).unwrap_or(b'-') as char).collect()
}

/// The folder that holds the transcripts of a session's subagents.
pub fn subagent_folder(transcript: &Path) -> PathBuf {
    transcript.with_extension("").join("subagents")
}

pub fn subagent_transcript(transcript: &Path, agent_id: &str) -> PathBuf {
    subagent_folder(transcript).join(format!("agent-{agent_id}.jsonl"))
}

/// Whether the end of `transcript` has the call that started this subagent. Each file is written a
/// moment late, and the subagent's may be first.
pub fn shows_launch(transcript: &Path, subagent: &Path) -> bool {
    const TAIL: u64 = 1 << 20;
    let shown = || {
        let about: serde_json::Value =
            serde_json::from_slice(&std::fs::read(subagent.with_extension("meta.json")).ok()?)
                .ok()?;
        let Some(call) = about["toolUseId"].as_str() else { return Some(true) };
        let (mut file, mut tail) = (File::open(transcript).ok()?, Vec::new());
        file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(TAIL))).ok()?;
        file.read_to_end(&mut tail).ok()?;
        let id = format!("\"id\":\"{call}\"");
        // The copy of a later request names the call too, and is written ahead of the messages.
        let is_launch =
            |row: &str| row.contains(&id) && crate::transcript::timestamp(row.as_bytes()).is_some();
        Some(String::from_utf8_lossy(&tail).lines().any(is_launch))
    };
    shown() == Some(true)
}

/// Each subagent's id and transcript.
pub fn subagents(transcript: &Path) -> impl Iterator<Item = (String, PathBuf)> + use<> {
    let named = |file: PathBuf| Some((stem(&file)?.strip_prefix("agent-")?.to_owned(), file));
    entries(&subagent_folder(transcript)).filter_map(named)
}

pub(super) fn stem(file: &Path) -> Option<String> {
    Some(file.file_name()?.to_str()?.strip_suffix(".jsonl")?.to_owned())
}
