//! The session's windows, as tmux has them now.

use super::Session;
use crate::Window;
use crate::client::Link;
use crate::protocol::Request;
use crate::store::{Entry, Owner, Record};
use anyhow::Result;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use tmux::Pane;

/// Each takes a descriptor, and macOS allows a process 256.
const ASKED_AT_ONCE: usize = 200;

/// A window of the session, as tmux shows it now.
pub struct Listed<'a> {
    pub window: Window<'a>,
    pub pane: Pane,
    /// `NAME`, or `NAME@project` if the name is not unique.
    pub title: String,
}

impl Session {
    /// Our windows wherever they were moved to, and the session's others.
    pub fn list(&self) -> Result<Vec<Listed<'_>>> {
        let _lock = self.store.is_used().then(|| self.store.lock()).transpose()?;
        self.sweep_and_list(self.server.panes()?)
    }

    /// As [`Session::list`], for a caller that wants each window's status: the recorders work on
    /// that while tmux lists its panes.
    pub fn list_for_status(&self) -> Result<Vec<Listed<'_>>> {
        let ask = |dir: PathBuf| {
            let mut link = Link::connect(&dir).ok()?;
            link.send(&Request::Status { mark_read: false }).ok().map(|()| (dir, link))
        };
        std::thread::scope(|scope| {
            let asking = scope.spawn(|| {
                let dirs = self.store.dirs("").unwrap_or_default();
                HashMap::<_, _>::from_iter(dirs.into_iter().take(ASKED_AT_ONCE).filter_map(ask))
            });
            let (mut listed, mut asked) = (self.list()?, asking.join().unwrap_or_default());
            for Listed { window, .. } in &mut listed {
                window.asked_status = asked.remove(window.folder());
            }
            Ok(listed)
        })
    }

    pub(super) fn sweep_and_list(&self, mut panes: Vec<Pane>) -> Result<Vec<Listed<'_>>> {
        panes.retain(|pane| !pane.dead);
        self.store.sweep(|id| panes.iter().any(|pane| pane.tag == id))?;
        let entries = self.store.all()?;
        let entry_of = |pane: &Pane| entries.iter().find(|entry| entry.id() == pane.tag);
        // Each tmux window stands once: by our panes in it, or else by its active one.
        panes.sort_by_key(|pane| {
            (pane.session != self.name, pane.window_index, entry_of(pane).is_none())
        });
        let (mut seen_panes, mut seen_windows) = (HashSet::new(), HashSet::new());
        let mut listed = Vec::new();
        for pane in panes {
            let in_session = pane.session == self.name;
            let persons = Record {
                session: self.name.clone(),
                name: pane.window_name.clone(),
                owner: Owner::Person,
                shared: false,
                job: None,
            };
            let entry = match entry_of(&pane) {
                Some(entry) if entry.record.session != self.name => None,
                // Until it is shared, the person's window goes by whatever they call it now.
                Some(Entry { record: Record { owner: Owner::Person, shared: false, .. }, dir }) => {
                    in_session.then(|| Entry { dir: dir.clone(), record: persons })
                }
                Some(entry) => Some(entry.clone()),
                None if in_session && pane.active && !seen_windows.contains(&pane.window_index) => {
                    Some(self.store.entry(persons, &format!("p{}", pane.pid)))
                }
                None => None,
            };
            if let Some(entry) = entry.filter(|_| seen_panes.insert(pane.id.clone())) {
                seen_windows.extend(in_session.then_some(pane.window_index));
                let window = Window::unlinked(self, entry, pane.clone());
                listed.push(Listed { title: window.name().to_owned(), window, pane });
            }
        }
        let names: Vec<_> = listed.iter().map(|one| one.title.clone()).collect();
        for one in &mut listed {
            if names.iter().filter(|name| **name == one.title).count() > 1 {
                one.title = one.window.full_name();
            }
        }
        Ok(listed)
    }
}
