//! The session's windows, as tmux has them now.

use super::SharedSession;
use crate::client::Link;
use crate::protocol::Request;
use crate::store::{self, Entry, Record};
use crate::window::STATUS_WITHIN;
use crate::{Target, Window};
use anyhow::{Context, Result};
use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::path::PathBuf;
use std::time::Instant;
use tmux::{Pane, PaneId};

/// Each takes a descriptor, and macOS allows a process 256.
const ASKED_AT_ONCE: usize = 200;

/// A window of the session, as tmux shows it now.
pub struct Listed<'a> {
    pub window: Window<'a>,
    pub pane: Pane,
    /// `NAME`, or `NAME@project` if the name is not unique.
    pub title: String,
}

impl SharedSession {
    /// Our windows wherever they were moved to, and the session's others.
    pub fn list(&self) -> Result<Vec<Listed<'_>>> {
        // If another call keeps the lock, this one only goes without tidying up.
        let lock = || self.store.lock(self.server.limit(STATUS_WITHIN)).ok();
        let lock = self.store.is_used().then(lock).flatten();
        self.list_panes(self.server.panes()?, lock.as_ref())
    }

    /// The window with this [`Window::id`], if its recorder is there.
    pub fn by_id(&self, id: &str) -> Option<Window<'_>> {
        let entry = store::load(self.store.folder_of(id)?)?;
        let link = Link::connect(&entry.dir, self.server.limit(STATUS_WITHIN)).ok()?;
        Some(Window::linked(self, entry, link))
    }

    /// The pane that this process runs in, in whichever tmux session, as a window called `name`. A
    /// pane that has a name of ours keeps it.
    pub fn surrounding_window(&self, name: &Target) -> Result<Window<'_>> {
        let pane = PaneId::surrounding().context("this is not a tmux pane; name a window")?;
        let pane = self.server.pane(&pane)?;
        self.restore_folders(std::slice::from_ref(&pane));
        let known = self.store.folder_of(&pane.tag).and_then(store::load);
        let record = Record::persons(&self.name, name.as_str());
        let entry = match known {
            // Its shell's hooks know its folder, so that stays.
            Some(known) if known.record.is_private() => Entry { dir: known.dir, record },
            Some(known) => known,
            None => self.store.entry(record, &format!("p{}", pane.pid)),
        };
        Ok(Window::unlinked(self, entry, pane))
    }

    /// As [`SharedSession::list`], for a caller that wants each window's status: the recorders work on
    /// that while tmux lists its panes.
    pub fn list_for_status(&self) -> Result<Vec<Listed<'_>>> {
        let ask = |dir: PathBuf| {
            let link = Link::connect(&dir, Instant::now()).ok()?;
            Some((dir, link.post(&self.party, &Request::Status { mark_read: false })))
        };
        std::thread::scope(|scope| {
            let asking = scope.spawn(|| {
                let dirs = self.store.dirs("").unwrap_or_default();
                HashMap::<_, _>::from_iter(dirs.into_iter().take(ASKED_AT_ONCE).filter_map(ask))
            });
            let (mut listed, mut asked) = (self.list()?, asking.join().unwrap_or_default());
            let limit = self.server.limit(STATUS_WITHIN);
            for Listed { window, .. } in &mut listed {
                window.asked_status = asked.remove(window.folder()).map(|link| (link, limit));
            }
            Ok(listed)
        })
    }

    /// Under the store's lock, it also removes the folders of windows that are gone.
    pub(super) fn list_panes(
        &self,
        mut panes: Vec<Pane>,
        lock: Option<&File>,
    ) -> Result<Vec<Listed<'_>>> {
        panes.retain(|pane| !pane.dead);
        if lock.is_some() {
            let tags = HashSet::<_>::from_iter(panes.iter().map(|pane| pane.tag.as_str()));
            self.store.sweep(|id| tags.contains(id))?;
        }
        self.restore_folders(&panes);
        let entries = self.store.all()?;
        let entries = HashMap::<_, _>::from_iter(entries.iter().map(|entry| (entry.id(), entry)));
        let entry_of = |pane: &Pane| entries.get(pane.tag.as_str()).copied();
        // Each tmux window stands once: by our panes in it, or else by its active one.
        panes.sort_by_cached_key(|pane| {
            (pane.session != self.name, pane.window_index, entry_of(pane).is_none())
        });
        let (mut seen_panes, mut seen_windows) = (HashSet::new(), HashSet::new());
        let mut listed = Vec::new();
        for pane in panes {
            let in_session = pane.session == self.name;
            let persons = || Record::persons(&self.name, &pane.window_name);
            let entry = match entry_of(&pane) {
                Some(entry) if entry.record.session != self.name => None,
                // Until it is shared, the person's window goes by whatever they call it now.
                Some(Entry { record, dir }) if record.is_private() => {
                    in_session.then(|| Entry { dir: dir.clone(), record: persons() })
                }
                Some(entry) => Some(entry.clone()),
                None if in_session && pane.active && !seen_windows.contains(&pane.window_index) => {
                    Some(self.store.entry(persons(), &format!("p{}", pane.pid)))
                }
                None => None,
            };
            if let Some(entry) = entry.filter(|_| seen_panes.insert(pane.id.clone())) {
                seen_windows.extend(in_session.then_some(pane.window_index));
                let window = Window::unlinked(self, entry, pane.clone());
                listed.push(Listed { title: window.name().to_owned(), window, pane });
            }
        }
        let mut uses = HashMap::<_, usize>::new();
        listed.iter().for_each(|one| *uses.entry(one.title.clone()).or_default() += 1);
        for one in &mut listed {
            if uses[&one.title] > 1 {
                one.title = one.window.full_name();
            }
        }
        Ok(listed)
    }
}
