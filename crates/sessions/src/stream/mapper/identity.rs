//! Which session the rows belong to, and a `session` event whenever that changes.

use super::Mapper;
use crate::stream::{About, Kind, Sink, Stamp};
use anyhow::Result;
use claude::transcript::{Body, Row};

impl Mapper {
    pub(in crate::stream) fn stamp(&self) -> Stamp<'_> {
        Stamp { session_id: self.session_id.as_deref(), ..Stamp::default() }
    }

    pub(in crate::stream) fn announce(&self, sink: Sink) -> Result<()> {
        sink(&self.stamp().on(Kind::Session(&self.about)))
    }

    /// Takes what a status file says. True if that is news.
    pub(in crate::stream) fn tell(&mut self, id: &str, change: impl FnOnce(&mut About)) -> bool {
        let before = (self.session_id.replace(id.to_owned()), self.about.clone());
        self.told = true;
        change(&mut self.about);
        before.0 != self.session_id || before.1 != self.about
    }

    pub(super) fn learn(&mut self, row: &Row, sink: Sink) -> Result<()> {
        let id = row.session_id.as_deref().filter(|&id| Some(id) != self.session_id.as_deref());
        if id.is_some() && (self.told || row.agent_id.is_some() && self.session_id.is_some()) {
            return Ok(());
        }
        if id.is_some() {
            self.about.cwd = None;
        }
        let mut changed = set(&mut self.session_id, id);
        // Later rows name the shell's directory, which is not the session's.
        if self.about.cwd.is_none() {
            changed |= set(&mut self.about.cwd, row.cwd.as_deref());
        }
        changed |= match &row.body {
            Body::Mode(mode) => set(&mut self.about.mode, Some(mode)),
            Body::Title(name) => set(&mut self.about.name, Some(name)),
            Body::Moved(cwd) => set(&mut self.about.cwd, Some(cwd)),
            _ => false,
        };
        if !changed {
            return Ok(());
        }
        let stamp = Stamp { agent_id: row.agent_id.as_deref(), ..self.stamp() };
        sink(&stamp.on(Kind::Session(&self.about)))
    }
}

fn set(known: &mut Option<String>, value: Option<&str>) -> bool {
    let changed = value.is_some() && known.as_deref() != value;
    if changed {
        *known = value.map(str::to_owned);
    }
    changed
}
