//! An item, as `ct-inbox --json` prints it.

use serde::{Deserialize, Serialize};
use std::path::Path;
use std::time::SystemTime;

const VERSION: u32 = 1;
const LONGEST_SUMMARY: usize = 300;
/// A credential that starts within a summary ends within this.
const MASKED: usize = 16 << 10;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Item {
    /// It stays the same while the wait lasts, and is never used for another. Safe as a file name.
    pub id: String,
    v: u32,
    pub kind: Kind,
    /// One short line, with credentials masked and no control characters.
    pub summary: String,
    #[serde(with = "rfc3339")]
    pub since: SystemTime,
    /// The project's root folder.
    pub project: Option<String>,
    pub session_id: Option<String>,
    pub window: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Permission,
    Question,
    Plan,
    Handoff,
    /// A command in a window asks for keys, or waits for a login in a browser.
    Prompt,
    /// A server or a detached job.
    Failed,
    /// A session's turn.
    Done,
}

impl Item {
    /// `text` may be anything: it is masked and cut down to a summary.
    pub fn new(id: String, kind: Kind, text: &str, since: SystemTime) -> Item {
        let (project, session_id, window) = Default::default();
        Item { id, v: VERSION, kind, summary: summarize(text), since, project, session_id, window }
    }

    /// An id for a wait that has none of its own.
    pub fn new_id(kind: Kind) -> String {
        format!("{}-{:012x}", kind.name(), fastrand::u64(..1 << 48))
    }

    pub fn summarize(&mut self, text: &str) {
        self.summary = summarize(text);
    }

    pub fn in_project(mut self, root: &Path) -> Item {
        self.project = Some(root.to_string_lossy().into_owned());
        self
    }

    /// `text` after the project's name, if the item has a project.
    pub fn labelled(&self, text: &str) -> String {
        let name = self.project.as_deref().map(|root| summarize(project_name(root)));
        name.map_or(text.to_owned(), |name| format!("{name}: {text}"))
    }
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Kind::Permission => "permission",
            Kind::Question => "question",
            Kind::Plan => "plan",
            Kind::Handoff => "handoff",
            Kind::Prompt => "prompt",
            Kind::Failed => "failed",
            Kind::Done => "done",
        }
    }

    /// Whether work stands still until the person acts.
    pub fn is_urgent(self) -> bool {
        !matches!(self, Kind::Failed | Kind::Done)
    }

    /// What has happened, with nothing of the command or the conversation.
    pub fn in_words(self) -> &'static str {
        match self {
            Kind::Permission => "a permission request waits for you",
            Kind::Question => "a question waits for you",
            Kind::Plan => "a plan waits for you",
            Kind::Handoff => "a handoff waits for you",
            Kind::Prompt => "a prompt waits for you",
            Kind::Failed => "a job has failed",
            Kind::Done => "Claude is done",
        }
    }
}

/// What a person calls the project at `root`.
pub fn project_name(root: &str) -> &str {
    Path::new(root).file_name().and_then(|name| name.to_str()).unwrap_or(root)
}

fn summarize(text: &str) -> String {
    let text = text.trim();
    let masked = plain::Masker::default().mask(&text[..text.floor_char_boundary(MASKED)]);
    let kept = &masked[..masked.floor_char_boundary(LONGEST_SUMMARY)];
    let line = base::text::harmless(kept).replace(['\n', '\t'], " ");
    line + if kept.len() < masked.len() { "…" } else { "" }
}

mod rfc3339 {
    use serde::{Deserialize, Deserializer, Serializer, de::Error};
    use std::time::SystemTime;

    pub fn serialize<S: Serializer>(time: &SystemTime, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(&humantime::format_rfc3339_millis(*time))
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<SystemTime, D::Error> {
        humantime::parse_rfc3339(&String::deserialize(from)?).map_err(D::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_summary_is_one_short_harmless_line_with_no_credential() {
        let token = format!("ghp_{}", "a1B2".repeat(9));
        assert_eq!(summarize(" a\n\x1b[2Jb\t\u{202e}c\n"), "a ␛[2Jb \u{fffd}c");
        let cut = summarize(&format!("{} {token} {}", "é".repeat(140), "x".repeat(99)));
        assert!(!cut.contains("a1B2") && cut.ends_with('…'), "{cut}");
    }

    #[test]
    fn the_json_has_the_documented_fields() {
        let item = Item::new("i".into(), Kind::Plan, "s", SystemTime::UNIX_EPOCH);
        assert_eq!(
            serde_json::to_string(&item.in_project("/p".as_ref())).unwrap(),
            r#"{"id":"i","v":1,"kind":"plan","summary":"s","since":"1970-01-01T00:00:00.000Z","project":"/p","session_id":null,"window":null}"#
        );
    }
}
