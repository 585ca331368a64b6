//! The shell prefix in `.claude.json`. Claude Code expands nothing in a prefix, and where its path
//! does not exist every Bash call fails. So the path stays out of `settings.json`, which people copy
//! between machines, and goes in this file, which they do not. The file holds the user's login: it
//! is edited as text, and never shown.

use crate::disk::{self, Mode};
use crate::json::{self, Document};
use crate::settings::{PREFIX, is_router};
use anyhow::{Context, Result};
use claude::state_file::{self, Lock};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

pub struct MachineFile {
    pub path: PathBuf,
    pub prefix: Option<String>,
}

impl MachineFile {
    /// The one that Claude Code uses in this environment, if it has made it yet.
    pub fn in_use(root: &Path) -> Option<MachineFile> {
        MachineFile::read(state_file::paths(root).into_iter().next()?)
    }

    /// The same one, where Claude Code has not made it yet.
    pub fn yet_to_make(root: &Path) -> Option<MachineFile> {
        let path = state_file::paths(root).into_iter().next()?;
        path.symlink_metadata().is_err().then_some(MachineFile { path, prefix: None })
    }

    /// Whether it holds the prefix and nothing else.
    pub fn has_only_prefix(&self) -> bool {
        parse(&self.path).is_some_and(|mut document| {
            remove_prefix(&mut document);
            document.is_empty(&[])
        })
    }

    /// Those that hold our prefix, whichever environment installed it.
    pub fn routed(root: &Path) -> Vec<MachineFile> {
        let files = state_file::paths(root).into_iter().filter_map(MachineFile::read);
        files.filter(MachineFile::is_routed).collect()
    }

    fn read(path: PathBuf) -> Option<MachineFile> {
        let prefix = parse(&path)?.get(PREFIX).and_then(json::string);
        Some(MachineFile { path, prefix })
    }

    pub fn is_routed(&self) -> bool {
        self.prefix.as_deref().is_some_and(is_router)
    }

    /// A file that is mounted by itself, as in a container, is another machine's.
    pub fn can_take_prefix(&self) -> bool {
        let device = |path: &Path| path.metadata().ok().map(|found| found.dev());
        (self.prefix.is_none() || self.is_routed())
            && device(&self.path).is_none_or(|own| Some(own) == self.path.parent().and_then(device))
            && disk::require_writable(&self.path).is_ok()
    }
}

fn parse(path: &Path) -> Option<Document> {
    let document = Document::parse(String::from_utf8(disk::read(path).ok()??).ok()?).ok()?;
    document.get(&["env"]).is_none_or(|env| env.starts_with('{')).then_some(document)
}

/// Sets or removes the prefix. A running Claude Code saves the file often, so it is read afresh.
pub fn set_prefix(path: &Path, prefix: Option<&str>) -> Result<()> {
    let _lock = Lock::take(path)?;
    let found = if path.exists() { parse(path) } else { Document::parse("{}\n".to_owned()).ok() };
    let mut document = found.context("another program has just changed it")?;
    match prefix {
        Some(prefix) => document.set(PREFIX, &json::literal(prefix)),
        None => remove_prefix(&mut document),
    }
    disk::write(path, document.into_text().as_bytes(), Mode::KeptOr(0o600))
}

fn remove_prefix(document: &mut Document) {
    if document.remove(PREFIX) && document.is_empty(&["env"]) {
        document.remove(&["env"]);
    }
}
