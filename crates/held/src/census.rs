//! Tells held sessions from others for a whole list, without a walk up from each one's process.

use crate::folder;
use crate::record::Record;
use crate::session::Held;
use claude::sessions::Session;
use std::collections::HashSet;
use std::path::Path;

/// The pids of the sessions that the keepers have on record.
pub struct Census(HashSet<u32>);

impl Census {
    pub fn take(config: &Path) -> Census {
        let folders = std::fs::read_dir(folder::root(config)).into_iter().flatten().flatten();
        let sessions = folders.filter_map(|folder| Record::read(&folder.path())?.session());
        Census(sessions.map(|session| session.process.pid).collect())
    }

    /// As [`Held::of`], for a session that ran when the census was taken.
    pub fn held(&self, session: &Session) -> Option<Held> {
        self.0.contains(&session.process.pid).then(|| Held::of(session))?
    }
}
