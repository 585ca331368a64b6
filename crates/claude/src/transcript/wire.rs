//! A row as it lies in the file. Any field may be missing or have a shape that we do not know.

use super::text::{self, Text};
use serde::Deserialize;
use serde_json::value::RawValue;
use std::borrow::Cow;

/// A field of any shape, read only when asked for.
#[derive(Clone, Copy, Default, Deserialize)]
pub struct Field<'a>(#[serde(borrow)] pub Option<&'a RawValue>);

impl<'a> Field<'a> {
    pub fn exists(self) -> bool {
        self.0.is_some()
    }

    pub fn is_true(self) -> bool {
        self.0.is_some_and(|value| value.get() == "true")
    }

    pub fn string(self) -> Option<Cow<'a, str>> {
        text::string(self.0?)
    }

    pub fn number(self) -> Option<u64> {
        let digits = self.0?.get().trim_matches('"');
        digits.parse().ok().or_else(|| Some(digits.parse::<f64>().ok()?.round() as u64))
    }

    pub fn parsed<T: Deserialize<'a> + Default>(self) -> T {
        self.0.and_then(|value| serde_json::from_str(value.get()).ok()).unwrap_or_default()
    }

    /// Content is a string, which counts as one text block, or a list of blocks.
    pub fn blocks(self) -> Vec<Block<'a>> {
        let Some(value) = self.0 else { return Vec::new() };
        if value.get().starts_with('"') {
            return vec![Block { text: self, ..Block::default() }];
        }
        serde_json::from_str(value.get()).unwrap_or_else(|_| {
            self.parsed::<Vec<Field>>().iter().map(|one| one.parsed()).collect()
        })
    }

    /// A string, or the text of a list of blocks.
    pub fn text(self) -> Text<'a> {
        self.0.and_then(Text::of).unwrap_or_else(|| text_of(&self.blocks()))
    }
}

pub fn text_of<'a>(blocks: &[Block<'a>]) -> Text<'a> {
    Text::joined(blocks.iter().filter_map(|block| Text::of(block.text.0?)).collect())
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct Row<'a> {
    pub r#type: Field<'a>,
    pub subtype: Field<'a>,
    pub uuid: Field<'a>,
    pub timestamp: Field<'a>,
    pub session_id: Field<'a>,
    pub agent_id: Field<'a>,
    pub is_sidechain: Field<'a>,
    pub forked_from: Field<'a>,
    pub cwd: Field<'a>,
    pub message: Option<Message<'a>>,
    pub attachment: Option<Attachment<'a>>,
    pub content: Field<'a>,
    pub level: Field<'a>,
    pub origin: Field<'a>,
    pub operation: Field<'a>,
    pub is_meta: Field<'a>,
    pub is_compact_summary: Field<'a>,
    pub compact_metadata: Field<'a>,
    pub is_api_error_message: Field<'a>,
    pub api_error_status: Field<'a>,
    pub tool_denial_kind: Field<'a>,
    pub tool_denial_before_run: Field<'a>,
    pub permission_decision: Field<'a>,
    pub duration_ms: Field<'a>,
    pub pending_background_agent_count: Field<'a>,
    pub tool_use_id: Field<'a>,
    pub permission_mode: Field<'a>,
    pub custom_title: Field<'a>,
    pub relocated_cwd: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Message<'a> {
    pub id: Field<'a>,
    pub model: Field<'a>,
    pub content: Field<'a>,
    pub usage: Option<Usage<'a>>,
    pub stop_reason: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Usage<'a> {
    pub input_tokens: Field<'a>,
    pub output_tokens: Field<'a>,
    pub cache_creation_input_tokens: Field<'a>,
    pub cache_read_input_tokens: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Block<'a> {
    pub r#type: Field<'a>,
    pub text: Field<'a>,
    pub thinking: Field<'a>,
    pub id: Field<'a>,
    pub name: Field<'a>,
    pub input: Field<'a>,
    pub tool_use_id: Field<'a>,
    pub content: Field<'a>,
    pub is_error: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Attachment<'a> {
    pub r#type: Field<'a>,
    pub prompt: Field<'a>,
    pub origin: Field<'a>,
    pub decision: Field<'a>,
    #[serde(rename = "toolUseID")]
    pub tool_use_id: Field<'a>,
    #[serde(rename = "hookEvent")]
    pub hook_event: Field<'a>,
    #[serde(rename = "isMeta")]
    pub is_meta: Field<'a>,
}

/// The members that we read from small nested objects.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct Detail<'a> {
    pub kind: Field<'a>,
    pub as_user: Field<'a>,
    pub trigger: Field<'a>,
    pub decision: Field<'a>,
    pub source: Field<'a>,
}
