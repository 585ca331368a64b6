//! The lines that the installer offers to add to the user's dotfiles, and taking them out again.
//!
//! Nothing here asks: the caller shows an [`Offer`], and accepts it only after the person's yes.

mod on_path;
mod text;
mod tmux_key;

pub use on_path::{is_on_path, path_offer};
pub use tmux_key::TmuxKey;

use crate::disk::{self, Mode};
use crate::plan::{Change, Plan};
use crate::receipt::{self, Receipt};
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::env;
use std::fmt::{self, Display};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// One line, and the files that it belongs in.
pub struct Offer {
    files: Vec<PathBuf>,
    line: String,
}

/// The receipt's record of a line. Its paths are relative to the home folder if they lie within it.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Addition {
    file: PathBuf,
    line: String,
    /// The file and then its folders, as far as they were not there before.
    created: Vec<PathBuf>,
}

impl Offer {
    /// Refuses an offer whose files cannot be edited, as when Nix keeps them.
    pub fn check(&self) -> Result<()> {
        self.files.iter().try_for_each(|file| read_for_editing(file).map(drop))
    }

    pub fn accept(&self, root: &Path) -> Result<()> {
        let _one_at_a_time = crate::lock(root);
        let mut receipt = Receipt::load(root)?.context("claude-term was just uninstalled")?;
        let mut edits = Plan::new(root);
        for file in &self.files {
            let old = read_for_editing(file)?;
            let text = old.as_deref().unwrap_or_default();
            if text::without(text, &self.line).is_some() {
                continue;
            }
            let missing = file.ancestors().take_while(|path| path.symlink_metadata().is_err());
            let addition = Addition {
                file: from_home(file).to_owned(),
                line: self.line.clone(),
                created: missing.map(|path| from_home(path).to_owned()).collect(),
            };
            if !receipt.dotfiles.contains(&addition) {
                receipt.dotfiles.push(addition);
            }
            let new = text::with(text, &self.line);
            edits.add(file, Change::Write { old, new, mode: Mode::KeptOr(0o644) });
        }
        // The record comes first, so that a run that is killed leaves no line that is unknown.
        let mut plan = Plan::new(root);
        let (old, new) = (disk::read(&root.join(receipt::file()))?, receipt.to_bytes()?);
        plan.add(receipt::file(), Change::Write { old, new, mode: Mode::KeptOr(0o666) });
        plan.then(edits);
        plan.apply()
    }
}

impl Display for Offer {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let files = Vec::from_iter(self.files.iter().map(|file| abbreviated(file)));
        write!(out, "at the top of {}:\n  {}", files.join(" and "), self.line)
    }
}

/// Plans to take out what was added. A file that cannot be edited holds up nothing else.
pub(crate) fn take_out(additions: &[Addition], plan: &mut Plan) {
    let home = env::home_dir().unwrap_or_default();
    // One file may have got several lines, also under several names.
    let real = |addition: &Addition| disk::resolve(&home.join(&addition.file)).ok();
    let mut rest = Vec::from_iter(additions);
    while let Some(&first) = rest.first() {
        let is_same = |other: &mut &Addition| real(other) == real(first);
        let same = Vec::from_iter(rest.extract_if(.., is_same));
        let file = home.join(&first.file);
        if let Err(error) = take_out_of(&file, &same, plan) {
            let note = format!("`{}` stays in {}: {error:#}", first.line, file.display());
            plan.notes.push(note);
        }
        plan.sweep(&[file]);
    }
    let folders = additions.iter().rev().flat_map(|addition| addition.created.iter().skip(1));
    folders.for_each(|folder| plan.add(home.join(folder), Change::Tidy));
}

fn take_out_of(file: &Path, additions: &[&Addition], plan: &mut Plan) -> Result<()> {
    let Some(old) = disk::read(file)? else { return Ok(()) };
    let without = |text: Vec<u8>, it: &&Addition| text::without(&text, &it.line).unwrap_or(text);
    let new = additions.iter().fold(old.clone(), without);
    if text::has_mark(&new) {
        plan.notes.push(format!(
            "{} keeps a line marked `{}`, which is not as this installation wrote it; remove it \
             if you do not need it",
            file.display(),
            text::MARK
        ));
    }
    if new == old {
        return Ok(());
    }
    read_for_editing(file)?;
    // A file that we made may since have moved into the user's dotfiles.
    let is_ours = additions.iter().any(|it| !it.created.is_empty()) && !file.is_symlink();
    let change = match is_ours && new.is_empty() {
        true => Change::Remove,
        false => Change::Write { old: Some(old), new, mode: Mode::KeptOr(0o644) },
    };
    plan.add(file, change);
    Ok(())
}

fn read_for_editing(file: &Path) -> Result<Option<Vec<u8>>> {
    let (bytes, shown) = (disk::read(file)?, abbreviated(file));
    disk::resolve(file)?;
    ensure!(disk::require_writable(file).is_ok(), "{shown} is read-only");
    // Replacing it would leave its other names with the old text.
    ensure!(file.metadata().map_or(1, |found| found.nlink()) == 1, "{shown} is a hard link");
    ensure!(!bytes.as_ref().is_some_and(|bytes| bytes.contains(&0)), "{shown} is not UTF-8");
    Ok(bytes)
}

/// The lines of a file that are not comments; none if it cannot be read.
fn code_in(file: &Path) -> Vec<String> {
    let bytes = disk::read(file).ok().flatten().unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes).replace("\\\n", "");
    text.lines().filter(|line| !line.trim_start().starts_with('#')).map(str::to_owned).collect()
}

fn mentions(file: &Path, words: &str) -> bool {
    code_in(file).iter().any(|line| line.contains(words))
}

fn folder_named_by(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).map(PathBuf::from).filter(|folder| folder.is_absolute())
}

/// Relative to the home folder if it lies there, so that a line holds on the user's other machines.
fn from_home(path: &Path) -> &Path {
    env::home_dir().and_then(|home| path.strip_prefix(home).ok()).unwrap_or(path)
}

/// As a person would type it.
pub fn abbreviated(path: &Path) -> String {
    let rest = from_home(path);
    let start = if rest.is_relative() { "~/" } else { "" };
    format!("{start}{}", base::quote::posix(&rest.to_string_lossy()))
}
