//! What an installation wrote and what it displaced. Its paths are relative to the config folder.

use crate::dotfiles::Addition;
use crate::settings::{self, Before};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

pub fn file() -> PathBuf {
    crate::own_folder().receipt()
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Receipt {
    /// The digests that each file may have if nobody edited it. It is saved before the files are,
    /// so an upgrade lists both the old and the new.
    pub files: BTreeMap<PathBuf, Vec<String>>,
    /// The copies of files that the user had under our names.
    pub displaced: BTreeMap<PathBuf, PathBuf>,
    /// The folders that were not there before.
    pub folders: BTreeSet<PathBuf>,
    pub settings: Before,
    /// The user chose `--no-mod`.
    pub no_mod: bool,
    /// There was no `.claude.json`.
    pub made_machine_file: bool,
    /// The lines that the person agreed to have in their dotfiles.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dotfiles: Vec<Addition>,
}

fn digest(bytes: &[u8]) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(bytes))
}

impl Receipt {
    pub fn load(root: &Path) -> Result<Option<Receipt>> {
        let path = root.join(file());
        let parsed = crate::disk::read(&path)?.map(|bytes| serde_json::from_slice(&bytes));
        parsed.transpose().ok().with_context(|| {
            format!("{} is damaged; remove it, and run this again", path.display())
        })
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        Ok((serde_json::to_string_pretty(self)? + "\n").into_bytes())
    }

    /// Every file that a run may write: the `installed` ones, their copies, and the records.
    pub fn all_paths(&self, installed: &[PathBuf]) -> Vec<PathBuf> {
        let copies = installed.iter().map(|path| crate::own_folder().kept().join(path));
        let named = installed.iter().chain(self.displaced.values()).cloned();
        copies.chain(named).chain([settings::FILE.into(), file()]).collect()
    }

    pub fn wrote(&self, path: &Path, bytes: &[u8]) -> bool {
        self.files.get(path).is_some_and(|digests| digests.contains(&digest(bytes)))
    }

    pub fn will_write(&mut self, path: &Path, old: Option<&[u8]>, new: &[u8]) {
        let (digests, new) = (self.files.entry(path.to_owned()).or_default(), digest(new));
        if !digests.contains(&new) {
            let old = old.map(digest);
            digests.retain(|known| Some(known) == old.as_ref());
            digests.push(new);
        }
    }
}
