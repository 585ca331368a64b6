//! A session that a page has started. It has no id of its own until Claude Code is past its first
//! dialogs, which the person answers in its terminal.

use super::{Outlet, Stop};
use crate::lock;
use anyhow::{Context, Result};
use held::Held;
use std::collections::HashMap;
use std::sync::Mutex;

const GONE: &str = "Claude Code has exited; start it again, or run `claude` there to see why";

#[derive(Default)]
pub struct Launches(Mutex<HashMap<String, Held>>);

impl Launches {
    /// Gives the id by which a page names it.
    pub fn add(&self, held: Held) -> Result<String> {
        let (id, mut all) = (crate::access::random_token(8)?, lock(&self.0));
        all.retain(|_, held| held.folder().exists());
        all.insert(id.clone(), held);
        Ok(id)
    }

    pub fn find(&self, id: &str) -> Result<Held> {
        lock(&self.0).get(id).cloned().filter(|held| held.folder().exists()).context(GONE)
    }
}

/// Pushes the session's id, once there is one.
pub fn follow(launches: &Launches, id: &str, outlet: &Outlet, stop: Stop) -> Result<()> {
    let mut watcher = follow::Watcher::default();
    while stop.is_wanted() {
        let held = launches.find(id)?;
        if let Some(session) = held.session() {
            return outlet.push(session.id);
        }
        watcher.watch(&held.status_file());
        watcher.watch(held.folder());
        watcher.wait(&mut [stop.poll_fd()], None)?;
    }
    Ok(())
}
