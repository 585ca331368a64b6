//! Reports once how each permission request was answered, whichever row shows it first.

use super::seen::Seen;
use super::{Kind, Sink, Stamp};
use anyhow::Result;
use claude::transcript::{Behavior, Ruler, Ruling};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Default, Serialize, Deserialize)]
pub struct Rulings {
    /// The requests that wait, by their tool call. Only a live session has them.
    asked: BTreeMap<String, Asked>,
    #[serde(skip)]
    reported: Seen,
}

#[derive(Serialize, Deserialize)]
struct Asked {
    request_id: String,
    by: Ruler,
}

impl Rulings {
    /// Ties a request to its call. `by` is who answered, unless a row says otherwise.
    pub fn expect(&mut self, tool_use_id: &str, request_id: &str, by: Ruler) {
        let asked = Asked { request_id: request_id.to_owned(), by };
        self.asked.insert(tool_use_id.to_owned(), asked);
    }

    pub fn expects(&self, tool_use_id: &str) -> bool {
        self.asked.contains_key(tool_use_id)
    }

    /// A call started or ended. That is news only if someone was asked about it.
    pub fn on_result(
        &mut self,
        tool_use_id: &str,
        denied: bool,
        stated: Option<Ruling>,
        stamp: Stamp,
        sink: Sink,
    ) -> Result<()> {
        let behavior = if denied { Behavior::Deny } else { Behavior::Allow };
        let ruling = match self.asked.get(tool_use_id) {
            Some(asked) => stated.or(Some(Ruling { behavior, by: asked.by })),
            // A hook may also rule on a call that nobody was asked about.
            None => stated.filter(|stated| stated.by == Ruler::Terminal),
        };
        ruling.map_or(Ok(()), |ruling| self.report(tool_use_id, ruling, stamp, sink))
    }

    pub fn report(&mut self, call: &str, ruling: Ruling, stamp: Stamp, sink: Sink) -> Result<()> {
        let asked = self.asked.remove(call);
        if !self.reported.insert(call) && asked.is_none() {
            return Ok(());
        }
        sink(&stamp.on(Kind::PermissionResolved {
            request_id: asked.as_ref().map(|asked| &*asked.request_id),
            tool_use_id: Some(call),
            behavior: Some(ruling.behavior),
            by: ruling.by,
        }))
    }
}
