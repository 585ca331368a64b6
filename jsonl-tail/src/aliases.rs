//! Several names for one file, as in `current.jsonl app-*.jsonl`. It is read under one of them.

use crate::places::full_name;
use anyhow::Result;
use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

#[derive(Clone, PartialEq, Eq, Hash)]
enum Identity {
    File { device: u64, inode: u64 },
    Missing { name: String },
}

/// A name for a file that is read under another.
pub struct Alias {
    pub path: PathBuf,
    identity: Identity,
}

/// The names to read, in their order, and the rest. A name that the cursor `knows` is chosen first,
/// and then one that is no link, because rotation points a link elsewhere.
pub fn set_apart(
    paths: Vec<PathBuf>,
    knows: impl Fn(&Path) -> bool,
) -> Result<(Vec<PathBuf>, Vec<Alias>)> {
    let (mut chosen, mut aliases) = (Vec::<PathBuf>::new(), Vec::new());
    let mut places = HashMap::new();
    for mut path in paths {
        let identity = identify(&path)?;
        let place = *places.entry(identity.clone()).or_insert(chosen.len());
        let Some(first) = chosen.get_mut(place) else {
            chosen.push(path);
            continue;
        };
        let rank = |path: &Path| (knows(path), !path.is_symlink());
        if rank(&path) > rank(first) {
            std::mem::swap(first, &mut path);
        }
        aliases.push(Alias { path, identity });
    }
    Ok((chosen, aliases))
}

impl Alias {
    /// Whether it now names another file, and one that none of the `followed` paths does.
    pub fn has_parted<'a>(&mut self, mut followed: impl Iterator<Item = &'a Path>) -> bool {
        let now = match identify(&self.path) {
            Ok(now @ Identity::File { .. }) if now != self.identity => now,
            _ => return false,
        };
        self.identity = now;
        !followed.any(|path| identify(path).is_ok_and(|other| other == self.identity))
    }
}

fn identify(path: &Path) -> Result<Identity> {
    Ok(match path.metadata() {
        Ok(file) => Identity::File { device: file.dev(), inode: file.ino() },
        Err(_) => Identity::Missing { name: full_name(path)? },
    })
}
