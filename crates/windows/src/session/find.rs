//! Which window a name means.

use super::{Listed, SharedSession};
use crate::client::Link;
use crate::store::{Owner, Record};
use crate::{Target, Window};
use anyhow::{Result, bail};
use std::time::Instant;

/// Which windows a bare name can mean.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// The project's own, a shared one, or one that the person named so.
    Project,
    /// Also any other, if only one has the name.
    Anywhere,
}

impl Reach {
    /// For the agent, a bare name never means another project's window.
    pub fn of(caller: claude::Caller) -> Reach {
        if caller.is_agent() { Reach::Project } else { Reach::Anywhere }
    }
}

impl SharedSession {
    pub fn find(&self, target: &Target, reach: Reach) -> Result<Option<Window<'_>>> {
        match self.find_recorded(target)? {
            Some(window) => Ok(Some(window)),
            None => self.choose_listed(self.list()?, target, reach),
        }
    }

    pub fn require(&self, target: &Target, reach: Reach) -> Result<Window<'_>> {
        if let Some(window) = self.find(target, reach)? {
            return Ok(window);
        }
        let titles: Vec<_> = self.list()?.iter().map(|listed| listed.window.full_name()).collect();
        if titles.is_empty() {
            bail!("there is no window {target}; open it with `claude-term new {target}`");
        }
        bail!("this project has no window {target}; the windows are {}", titles.join(", "))
    }

    /// The warm path, which never starts tmux: a window whose recorder answers.
    pub(super) fn find_recorded(&self, target: &Target) -> Result<Option<Window<'_>>> {
        let mut entries = self.store.named(target.name())?;
        entries.retain(|entry| entry.record.session == self.name);
        let records: Vec<_> = entries.iter().map(|entry| &entry.record).collect();
        let [best] = self.best(&records, target, Rank::Shared)[..] else { return Ok(None) };
        let entry = entries.swap_remove(best);
        let link = Link::connect(&entry.dir, Instant::now());
        Ok(link.ok().map(|link| Window::linked(self, entry, link)))
    }

    pub(super) fn choose_listed<'a>(
        &self,
        mut listed: Vec<Listed<'a>>,
        target: &Target,
        reach: Reach,
    ) -> Result<Option<Window<'a>>> {
        // A window that tmux calls `python` for the moment is not what `ct-run python` means.
        listed.retain(|one| {
            reach == Reach::Anywhere || !(one.window.is_private() && one.pane.auto_named)
        });
        let records: Vec<_> = listed.iter().map(|listed| listed.window.record()).collect();
        let least = if reach == Reach::Anywhere { Rank::Elsewhere } else { Rank::Persons };
        match self.best(&records, target, least)[..] {
            [] => Ok(None),
            [best] => Ok(Some(listed.swap_remove(best).window)),
            ref several => {
                let names: Vec<_> =
                    several.iter().map(|&one| listed[one].window.full_name()).collect();
                bail!(
                    "several windows are called {target} ({}); name one as NAME@project, or rename one",
                    names.join(", ")
                )
            }
        }
    }

    /// The indices of the records that suit `target` best, if at least as well as `least`.
    fn best(&self, records: &[&Record], target: &Target, least: Rank) -> Vec<usize> {
        let ranks: Vec<_> = records.iter().map(|record| self.rank(record, target)).collect();
        let best = ranks.iter().max().copied().flatten().filter(|best| *best >= least);
        (0..ranks.len()).filter(|&index| best.is_some() && ranks[index] == best).collect()
    }

    fn rank(&self, record: &Record, target: &Target) -> Option<Rank> {
        let of_job = record.job.is_some() && record.job == self.job;
        match &record.owner {
            _ if self.keeps_to_job && !of_job && !target.is_handoff() => None,
            Owner::Person if record.name != target.as_str() => None,
            Owner::Person if record.root().is_some_and(|root| self.project.belongs_to(root)) => {
                Some(Rank::Lent)
            }
            Owner::Person if !record.shared && record.lent_to.is_some() => Some(Rank::Elsewhere),
            Owner::Person => Some(if record.shared { Rank::Shared } else { Rank::Persons }),
            Owner::Project { .. } if record.name != target.name() => None,
            Owner::Project { root, label } => match target.project() {
                Some(wanted) => (wanted == label).then_some(Rank::Named),
                None if self.project.belongs_to(root) && (of_job || record.job.is_none()) => {
                    Some(Rank::Own { of_job, depth: root.iter().count() })
                }
                None => Some(if record.shared { Rank::Shared } else { Rank::Elsewhere }),
            },
        }
    }
}

/// How well a window suits a name, worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Elsewhere,
    Persons,
    Shared,
    Own { of_job: bool, depth: usize },
    Lent,
    Named,
}
