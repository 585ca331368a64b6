//! Plans an uninstallation. It reads the config folder and changes nothing.

use crate::bundle::{self, Bundle, Part};
use crate::disk::{self, Mode};
use crate::machine::MachineFile;
use crate::plan::{Change, Plan};
use crate::receipt::{self, Receipt};
use crate::{MANAGER, ROUTER, settings};
use anyhow::Result;
use claude::sessions::Sessions;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

struct Planner<'a> {
    root: &'a Path,
    receipt: Receipt,
    /// Without a receipt or our settings, a file that differs from ours was never ours.
    is_installed: bool,
    plan: Plan,
}

pub fn plan(root: &Path, bundle: &Bundle) -> Result<Plan> {
    let (old, settings) = crate::read_settings(root)?;
    let receipt = Receipt::load(root)?;
    let machine_files = MachineFile::routed(root);
    let is_installed = receipt.is_some() || settings.has_our_entries() || !machine_files.is_empty();
    let mut planner =
        Planner { root, receipt: receipt.unwrap_or_default(), is_installed, plan: Plan::new(root) };
    let with_mod = !planner.receipt.no_mod;
    let (guidance, mut programs) = (bundle.guidance(with_mod), bundle.programs());
    let paths = bundle.paths(with_mod);
    // This program goes last, so that it can finish what a killed run began.
    programs.sort_by_key(|(path, _)| path != Path::new(MANAGER));
    // A running session keeps its prefix. Without the file, its Bash calls and hooks would all fail.
    let is_in_use = is_installed && !Sessions::under(root).live().is_empty();
    if is_in_use {
        programs.retain(|(path, _)| ![ROUTER, MANAGER].map(Path::new).contains(&path.as_path()));
        planner.plan.notes.push(format!(
            "running Claude Code sessions still need {ROUTER}, so it stays, and they will report \
             a missing hook; once they have ended, run `{} uninstall --config-dir {}`",
            base::quote::posix(&root.join(MANAGER).to_string_lossy()),
            base::quote::posix(&root.to_string_lossy())
        ));
    }

    crate::dotfiles::take_out(&planner.receipt.dotfiles, &mut planner.plan);
    for (path, part) in guidance.iter().rev() {
        planner.take_out(path, Some(part))?;
    }
    for file in machine_files {
        let is_ours = planner.receipt.made_machine_file && file.has_only_prefix();
        planner.plan.add(file.path, if is_ours { Change::Remove } else { Change::Prefix(None) });
    }
    if is_installed {
        planner.unmerge(old, settings);
        bundle::generated().into_iter().for_each(|path| planner.plan.add(path, Change::Remove));
    }
    let of_other_releases = planner.receipt.files.keys().filter(|path| !paths.contains(path));
    for path in of_other_releases.cloned().collect::<Vec<_>>() {
        planner.take_out(&path, None)?;
    }
    for (path, part) in programs.iter().rev() {
        planner.take_out(path, Some(part))?;
    }
    planner.clear_up(&paths);
    if !is_in_use {
        planner.close();
    }
    Ok(planner.plan)
}

impl Planner<'_> {
    fn unmerge(&mut self, old: Option<Vec<u8>>, settings: settings::Settings) {
        if let Some(former) = settings
            .former_prefix()
            .filter(|_| settings.prefix().is_some() && !settings.is_routed())
        {
            self.plan.notes.push(format!(
                "your shell prefix stays as you last set it; before the installation it was {former}"
            ));
        }
        let new = settings.remove(&self.receipt.settings);
        // A file that we made may since have moved into the user's dotfiles.
        let is_linked = self.root.join(settings::FILE).is_symlink() && old.is_some();
        let change = match new.or_else(|| is_linked.then(|| "{}\n".to_owned())) {
            Some(new) => Change::Write { old, new: new.into_bytes(), mode: Mode::KeptOr(0o600) },
            None if old.is_some() => Change::Remove,
            None => return,
        };
        self.plan.add(settings::FILE, change);
    }

    fn take_out(&mut self, path: &Path, part: Option<&Part>) -> Result<()> {
        let file = self.root.join(path);
        let is_link = matches!(part, Some(Part::Link(_))) && file.is_symlink();
        let found = if is_link { None } else { disk::read(&file)? };
        let is_ours = match (&found, part) {
            (None, _) => true,
            (Some(found), _) if self.receipt.files.contains_key(path) => {
                self.receipt.wrote(path, found)
            }
            (Some(_), part) => part.and_then(|part| part.bytes().ok().flatten()) == found,
        };
        let copy = self.receipt.displaced.get(path).cloned();
        let original = copy.as_ref().map(|copy| disk::read(&self.root.join(copy))).transpose()?;
        let is_restored = original.as_ref().is_some_and(|old| old.is_none() || *old == found);
        if let Some(found) = found.as_ref().filter(|_| !is_ours && !is_restored) {
            if !self.is_installed {
                return Ok(());
            }
            self.plan.keep(path, found)?;
        }
        match copy.zip(original.flatten()) {
            Some((copy, new)) => {
                if is_link {
                    self.plan.add(path, Change::Remove);
                }
                let mode = Mode::Exactly(disk::mode_of(&self.root.join(&copy)).unwrap_or(0o600));
                self.plan.add(path, Change::Write { old: found, new, mode });
                self.plan.add(copy, Change::Remove);
            }
            None if is_restored && !is_ours => {}
            None => self.plan.add(path, Change::Remove),
        }
        Ok(())
    }

    fn clear_up(&mut self, installed: &[PathBuf]) {
        let files = self.receipt.all_paths(installed);
        self.plan.sweep(&files);
        for state in crate::own_folder().removed_at_uninstall() {
            self.plan.add(state, Change::Remove);
        }

        // `bin`, `rules` and `skills` are everyone's: those go only if we made them.
        let inner = files.iter().flat_map(|path| path.ancestors().skip(1));
        let mut folders: BTreeSet<_> = inner.filter(|folder| folder.iter().count() > 1).collect();
        folders.extend(self.receipt.folders.iter().map(PathBuf::as_path));
        folders.remove(Path::new(""));
        folders.into_iter().rev().for_each(|folder| self.plan.add(folder, Change::Tidy));
    }

    fn close(&mut self) {
        self.plan.add(receipt::file(), Change::Remove);
        self.plan.add(crate::own_folder().root(), Change::Tidy);
        if self.receipt.folders.contains(Path::new("")) {
            self.plan.add("", Change::Tidy);
        }
    }
}
