//! Plans an installation or an upgrade. It reads the config folder and changes nothing.

use crate::Args;
use crate::bundle::{Bundle, Part, State};
use crate::disk::{self, Mode};
use crate::machine::MachineFile;
use crate::plan::{Change, Plan};
use crate::receipt::{self, Receipt};
use crate::settings::{self, Before, Route, Settings, Wanted};
use anyhow::Result;
use std::path::{Path, PathBuf};

struct Planner<'a> {
    root: &'a Path,
    receipt: Receipt,
    /// An installation came through dotfiles without its receipt, so files under our names are not
    /// the user's own to restore.
    is_inherited: bool,
    copies: Plan,
    changes: Plan,
}

pub fn plan(root: &Path, bundle: &Bundle, args: &Args, is_new_root: bool) -> Result<Plan> {
    let (old, settings) = crate::read_settings(root)?;
    let receipt = Receipt::load(root)?;
    let is_inherited = receipt.is_none() && settings.has_our_entries();
    let mut receipt = receipt.unwrap_or_else(|| Receipt {
        settings: if is_inherited { Before::default() } else { settings.survey() },
        ..Receipt::default()
    });
    receipt.no_mod = args.no_mod || receipt.no_mod && !args.with_mod;
    let with_mod = !receipt.no_mod;
    let (copies, changes) = (Plan::new(root), Plan::new(root));
    let mut planner = Planner { root, receipt, is_inherited, copies, changes };
    planner.receipt.folders.extend(is_new_root.then(PathBuf::new));
    for (path, part) in bundle.programs() {
        planner.place(&path, &part)?;
    }
    planner.configure(old, settings, args.route)?;
    for (path, part) in bundle.guidance(with_mod) {
        planner.place(&path, &part)?;
    }
    let paths = bundle.paths(with_mod);
    planner.retire_all_but(&paths)?;

    // Whatever is written has been recorded, and whatever is overwritten has been copied.
    let Planner { copies, changes, receipt, .. } = planner;
    let mut plan = Plan::new(root);
    let (old, new) = (disk::read(&root.join(receipt::file()))?, receipt.to_bytes()?);
    plan.add(receipt::file(), Change::Write { old, new, mode: Mode::KeptOr(0o666) });
    plan.then(copies);
    plan.then(changes);
    plan.sweep(&receipt.all_paths(&paths));
    Ok(plan)
}

impl Planner<'_> {
    /// The prefix reaches its new place before it leaves its old one.
    fn configure(
        &mut self,
        old: Option<Vec<u8>>,
        settings: Settings,
        route: Option<Route>,
    ) -> Result<()> {
        let router = crate::router(self.root)?;
        let unmade =
            MachineFile::yet_to_make(self.root).filter(|_| self.are_settings_shared(&settings));
        let is_unmade = unmade.is_some();
        let machine = unmade.or_else(|| MachineFile::in_use(self.root));
        let machines_own = machine.as_ref().filter(|file| !file.is_routed());
        let machines_own = machines_own.and_then(|file| file.prefix.clone());
        let exported = machines_own.filter(|own| !own.is_empty()).or_else(crate::exported_prefix);
        let is_frozen = disk::require_writable(&self.root.join(settings::FILE)).is_err();
        let stays =
            settings.keeps_prefix(&self.receipt.settings) || is_frozen && settings.is_routed();
        let Some(machine) = machine.filter(|file| !stays && file.can_take_prefix()) else {
            self.merge(old, settings, &Wanted { router: Some(router), exported, route })?;
            for file in MachineFile::routed(self.root) {
                self.changes.add(file.path, Change::Prefix(None));
            }
            return Ok(());
        };
        self.receipt.made_machine_file |= is_unmade;
        if machine.prefix.as_ref() != Some(&router) {
            self.changes.add(machine.path, Change::Prefix(Some(router)));
        }
        self.merge(old, settings, &Wanted { router: None, exported, route })
    }

    /// Whether `settings.json` goes to other machines: it came from one, or is a link into a
    /// dotfiles folder, or lies in a repository.
    fn are_settings_shared(&self, settings: &Settings) -> bool {
        let file = self.root.join(settings::FILE);
        let mut folders = self.root.ancestors().take(2);
        (settings.has_our_entries() && !settings.is_routed())
            || file.is_symlink()
            || self.root.is_symlink()
            || folders.any(|folder| folder.join(".git").exists())
    }

    fn merge(&mut self, old: Option<Vec<u8>>, settings: Settings, wanted: &Wanted) -> Result<()> {
        let former = settings.former_prefix();
        let new = settings.add(wanted, &mut self.receipt.settings).into_bytes();
        let chained = Settings::parse(Some(&new))?.former_prefix();
        if let Some(prefix) = chained.as_ref().filter(|_| chained != former) {
            let replaced = former.map_or(String::new(), |former| format!(", in place of {former}"));
            self.changes.notes.push(format!(
                "your shell prefix {prefix} keeps running, as CLAUDE_TERM_PREFIX{replaced}"
            ));
        }
        self.changes.add(settings::FILE, Change::Write { old, new, mode: Mode::KeptOr(0o600) });
        Ok(())
    }

    /// Removes what an earlier installation wrote and this one has no use for, such as the mod.
    fn retire_all_but(&mut self, wanted: &[PathBuf]) -> Result<()> {
        let unwanted = self.receipt.files.keys().filter(|path| !wanted.contains(path));
        for path in Vec::from_iter(unwanted.cloned()) {
            if let Some(found) = disk::read(&self.root.join(&path))? {
                self.keep_if_users(&path, &found)?;
                self.changes.add(path, Change::Remove);
            }
        }
        Ok(())
    }

    fn place(&mut self, path: &Path, part: &Part) -> Result<()> {
        let file = self.root.join(path);
        let missing = path.ancestors().skip(1).filter(|folder| !self.root.join(folder).exists());
        self.receipt.folders.extend(missing.map(Path::to_owned));
        let new = part.bytes()?;
        let state = part.state(self.root, path, new.as_deref())?;
        let is_current = matches!(state, State::Current);
        let old = if let State::Other(found) = state { Some(found) } else { None };
        if let Some(found) = &old {
            self.keep_if_users(path, found)?;
        }
        if let (Part::Link(binary), false) = (part, is_current) {
            let folder = disk::resolve(file.parent().unwrap_or(&file))?;
            let binary = disk::resolve(&self.root.join(binary))?;
            self.changes.add(path, Change::Link(disk::relative(&folder, &binary)));
        }
        let Some(new) = new else { return Ok(()) };
        if !(part.is_itself(&file) && self.receipt.files.contains_key(path)) {
            self.receipt.will_write(path, old.as_deref(), &new);
        }
        let mode = match (part, disk::mode_of(&file)) {
            (Part::Binary(_), Some(mode)) if mode & 0o100 == 0 => {
                Mode::Exactly(mode | (mode & 0o444) >> 2)
            }
            (Part::Binary(_), _) => Mode::KeptOr(0o777),
            _ => Mode::KeptOr(0o666),
        };
        let old = match mode {
            _ if !is_current => old,
            Mode::Exactly(_) => Some(new.clone()),
            Mode::KeptOr(_) => return Ok(()),
        };
        self.changes.add(path, Change::Write { old, new, mode });
        Ok(())
    }

    fn keep_if_users(&mut self, path: &Path, found: &[u8]) -> Result<()> {
        if !self.receipt.wrote(path, found) {
            let copy = self.copies.keep(path, found)?;
            if !self.is_inherited && !self.receipt.files.contains_key(path) {
                self.receipt.displaced.insert(path.to_owned(), copy);
            }
        }
        Ok(())
    }
}
