//! The changes to make, in an order that leaves Claude Code working after each of them.

use crate::disk::{self, Mode};
use crate::settings::SHELL_PREFIX;
use anyhow::{Context, Result, anyhow, ensure};
use base::{Exit, OrExit};
use std::collections::BTreeSet;
use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

pub struct Plan {
    root: PathBuf,
    steps: Vec<(PathBuf, Change)>,
    /// What the user must be told about these changes.
    pub notes: Vec<String>,
}

pub enum Change {
    Write {
        old: Option<Vec<u8>>,
        new: Vec<u8>,
        mode: Mode,
    },
    Link(PathBuf),
    /// Sets or removes the shell prefix in `.claude.json`.
    Prefix(Option<String>),
    /// Removes a file, a link, or a folder with all that is in it.
    Remove,
    /// Removes a folder if nothing is left in it.
    Tidy,
}

impl Plan {
    pub fn new(root: &Path) -> Plan {
        Plan { root: root.to_owned(), steps: Vec::new(), notes: Vec::new() }
    }

    /// Adds a change, unless it would change nothing.
    pub fn add(&mut self, path: impl AsRef<Path>, change: Change) {
        let path: PathBuf = self.root.join(path).components().collect();
        let is_needed = match &change {
            Change::Write { old, new, mode: Mode::Exactly(mode) } => {
                old.as_ref() != Some(new) || disk::mode_of(&path) != Some(*mode)
            }
            Change::Write { old, new, .. } => old.as_ref() != Some(new),
            Change::Link(_) | Change::Prefix(_) => true,
            Change::Remove | Change::Tidy => path.symlink_metadata().is_ok(),
        };
        if is_needed {
            self.steps.push((path, change));
        }
    }

    /// Copies the user's version of a file, never over another copy, and gives the copy's path.
    pub fn keep(&mut self, path: &Path, bytes: &[u8]) -> Result<PathBuf> {
        let (copy, old) = self.place_for_copy(path, bytes)?;
        let (file, kept) = (self.root.join(path), self.root.join(&copy));
        let mode = Mode::Exactly(disk::mode_of(&file).unwrap_or(0o600));
        self.add(&copy, Change::Write { old, new: bytes.to_vec(), mode });
        self.notes.push(format!(
            "{} was edited or is your own; your version is kept as {}",
            file.display(),
            kept.display()
        ));
        Ok(copy)
    }

    /// The first name for a copy that is free or holds these bytes already, and what it holds.
    fn place_for_copy(&self, path: &Path, bytes: &[u8]) -> Result<(PathBuf, Option<Vec<u8>>)> {
        let (mut copy, mut number) = (crate::own_folder().kept().join(path), 1);
        loop {
            let old = disk::read(&self.root.join(&copy))?;
            if old.as_ref().is_none_or(|old| old == bytes) {
                return Ok((copy, old));
            }
            number += 1;
            copy = crate::own_folder().kept().join(path).with_added_extension(number.to_string());
        }
    }

    /// Removes the drafts of these files that a killed run left behind.
    pub fn sweep(&mut self, paths: &[PathBuf]) {
        let drafts = paths.iter().flat_map(|path| disk::drafts_of(&self.root.join(path)));
        drafts.collect::<BTreeSet<_>>().into_iter().for_each(|it| self.add(it, Change::Remove));
    }

    pub fn then(&mut self, later: Plan) {
        self.steps.extend(later.steps);
        self.notes.extend(later.notes);
    }

    pub fn is_empty(&self) -> bool {
        self.steps.iter().all(|(_, change)| matches!(change, Change::Tidy))
    }

    /// Refuses, before anything has changed, a plan that could not be carried out.
    pub fn check(&self) -> Result<()> {
        self.steps.iter().try_for_each(|(path, change)| match change {
            Change::Write { .. } | Change::Prefix(_) => disk::require_writable(path),
            Change::Link(_) | Change::Remove => disk::require_open_folder(path),
            Change::Tidy => Ok(()),
        })
    }

    pub fn apply(&self) -> Result<()> {
        for (path, change) in &self.steps {
            let done = change.apply(path).map_err(|error| {
                let is_full = error.downcast_ref::<io::Error>().is_some_and(|error| {
                    matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded)
                });
                let first = if is_full { "free some space, and " } else { "" };
                anyhow!("cannot change {}: {error:#}; {first}run this again", path.display())
            });
            done.or_exit(Exit::Failed)?;
        }
        Ok(())
    }

    /// A unified diff, with one line for each change that is not to text.
    pub fn show(&self, out: &mut dyn Write) -> Result<()> {
        for (path, change) in &self.steps {
            let name = path.to_string_lossy();
            match change {
                Change::Write { old, new, .. } => diff(&name, old.as_deref(), Some(new), out)?,
                Change::Link(target) => writeln!(out, "Link {name} -> {}", target.display())?,
                Change::Prefix(Some(prefix)) => {
                    writeln!(out, "Set env.{SHELL_PREFIX} in {name} to {prefix}")?
                }
                Change::Prefix(None) => writeln!(out, "Remove env.{SHELL_PREFIX} from {name}")?,
                Change::Remove if path.is_file() && !path.is_symlink() => {
                    diff(&name, disk::read(path)?.as_deref(), None, out)?
                }
                Change::Remove => writeln!(out, "Remove {name}")?,
                Change::Tidy => {}
            }
        }
        Ok(())
    }
}

impl Change {
    fn apply(&self, path: &Path) -> Result<()> {
        match self {
            Change::Write { old, new, mode } => {
                // Claude Code saves its settings whenever it likes.
                ensure!(disk::read(path)? == *old, "another program has just saved it");
                disk::write(path, new, *mode)
            }
            Change::Link(target) => disk::link(path, target),
            Change::Prefix(prefix) => crate::machine::set_prefix(path, prefix.as_deref()),
            Change::Remove if path.is_dir() => Ok(fs::remove_dir_all(path)?),
            // A write earlier in the plan may have used up a draft.
            Change::Remove if path.symlink_metadata().is_err() => Ok(()),
            Change::Remove => Ok(fs::remove_file(path)?),
            Change::Tidy => {
                let _ = fs::remove_dir(path);
                Ok(())
            }
        }
    }
}

fn diff(name: &str, old: Option<&[u8]>, new: Option<&[u8]>, out: &mut dyn Write) -> Result<()> {
    let label = |side: Option<&[u8]>| side.map_or("/dev/null", |_| name);
    let (from, to) = (label(old), label(new));
    let [Ok(old), Ok(new)] = [old, new].map(|side| str::from_utf8(side.unwrap_or_default())) else {
        return Ok(writeln!(out, "Binary files {from} and {to} differ")?);
    };
    let diff = similar::TextDiff::from_lines(old, new).unified_diff().header(from, to).to_string();
    // The lines around ours in `env` are where keys are kept.
    out.write_all(plain::Masker::default().mask(&diff).as_bytes()).context("cannot print the diff")
}
