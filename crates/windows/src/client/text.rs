//! A watch's bytes as the text that its caller may see.

use super::Plan;
use super::notices::without_notices;
use crate::protocol::Start;
use plain::{Masker, Size, Transcript};

pub struct Text {
    pub start: Start,
    pub transcript: Transcript,
    masker: Option<Masker>,
}

impl Text {
    pub fn new(start: Start, plan: &Plan) -> Text {
        let size = Size { columns: start.columns, rows: start.rows };
        let is_masked = plan.mask && !(start.agents_own && plan.trust_runs);
        let transcript = Transcript::new(size, start.alternate);
        Text { start, transcript, masker: is_masked.then(Masker::default) }
    }

    pub fn take(&mut self) -> String {
        let text = without_notices(self.transcript.take(), self.start.notices);
        match &mut self.masker {
            Some(masker) if !text.is_empty() => masker.mask(&text),
            _ => text,
        }
    }

    /// Masked as it would be printed, so that a search cannot probe for a secret.
    pub fn preview(&self, text: String) -> String {
        self.masker.clone().map_or(text.clone(), |mut masker| masker.mask(&text))
    }
}
