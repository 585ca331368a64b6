//! A session that a page has started. It has no id of its own until Claude Code is past its first
//! dialogs, which the person answers in its terminal.

use super::{Outlet, Stop};
use crate::lock;
use anyhow::{Context, Result, bail};
use claude::sessions::Session;
use held::{Claim, Held};
use std::collections::HashMap;
use std::sync::Mutex;

const GONE: &str = "Claude Code has exited; start it again, or run `claude` there to see why";

#[derive(Default)]
pub struct Launches(Mutex<HashMap<String, Held>>);

impl Launches {
    /// Gives the id by which a page names it. `claim` is held until there is a session, or will be none.
    pub fn add(&self, held: Held, claim: Option<Claim>) -> Result<String> {
        if let Some(claim) = claim {
            let held = held.clone();
            std::thread::Builder::new().spawn(move || drop((await_session(&held, None), claim)))?;
        }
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
    outlet.push(await_session(&launches.find(id)?, Some(stop))?.id)
}

fn await_session(held: &Held, stop: Option<Stop>) -> Result<Session> {
    let mut watcher = follow::Watcher::default();
    while held.folder().exists() && stop.is_none_or(Stop::is_wanted) {
        if let Some(session) = held.session() {
            return Ok(session);
        }
        watcher.watch(&held.status_file());
        watcher.watch(held.folder());
        watcher.wait(&mut Vec::from_iter(stop.map(Stop::poll_fd)), None)?;
    }
    bail!(GONE)
}
