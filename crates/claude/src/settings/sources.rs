//! Where Claude Code's settings lie, how they rank, and how each is read.

use crate::sessions::entries;
use anyhow::{Context, Result};
use serde_json::Value;
use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

pub(crate) const MANAGED: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode"
} else {
    "/etc/claude-code"
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    User,
    /// Read only by some versions or launches, such as a file in a folder above.
    Doubtful,
    Project,
    Local,
    Given,
    Managed,
}

pub(super) struct Source {
    pub scope: Scope,
    pub name: String,
    pub json: Result<Value>,
}

/// All that exist for a session started in `project`, weakest first. `given` are the command line's.
pub(super) fn all(config: Option<&Path>, project: &Path, given: Vec<Source>) -> Vec<Source> {
    let in_config = |name| config.map(|dir| dir.join(name));
    let shared = |dir: &Path| dir.join(".claude/settings.json");
    let local = |dir: &Path| dir.join(".claude/settings.local.json");
    let repository = Repository::around(project);

    let user = in_config("settings.json");
    let mut own = vec![(Scope::Project, shared(project)), (Scope::Local, local(project))];
    let root = repository.as_ref().and_then(Repository::local_root).filter(|root| *root != project);
    own.extend(root.map(|root| (Scope::Local, local(root))));

    let mut near: Vec<_> = project.ancestors().skip(1).collect();
    near.extend(repository.as_ref().and_then(|repository| repository.origin.as_deref()));
    let mut files = Vec::from_iter(user.map(|file| (Scope::User, file)));
    for dir in near.into_iter().rev().filter(|dir| dir.join(".claude").is_dir()) {
        for file in [shared(dir), local(dir)] {
            if files.iter().chain(&own).all(|(_, known)| *known != file) {
                files.push((Scope::Doubtful, file));
            }
        }
    }
    files.extend(own);

    let managed =
        managed_files(Path::new(MANAGED)).into_iter().chain(in_config("remote-settings.json"));
    let managed = managed.filter_map(|file| Source::file(Scope::Managed, &file));
    let own = files.into_iter().filter_map(|(scope, file)| Source::file(scope, &file));
    own.chain(given).chain(managed).collect()
}

/// Where an administrator's settings may lie in `folder`, weakest first.
pub(super) fn managed_files(folder: &Path) -> Vec<PathBuf> {
    let mut files: Vec<_> = entries(&folder.join("managed-settings.d"))
        .filter(|path| path.extension().is_some_and(|end| end == "json"))
        .collect();
    files.sort();
    files.insert(0, folder.join("managed-settings.json"));
    files
}

impl Source {
    /// Nothing if there is no such file.
    pub fn file(scope: Scope, file: &Path) -> Option<Source> {
        Some(Source { scope, json: read(file).transpose()?, name: file.display().to_string() })
    }

    /// The JSON that the value of a flag such as `--settings` holds or names.
    pub fn given(project: &Path, flag: &str, value: &str) -> Source {
        // A pipe, as from `<(…)`, could only be read once.
        let file =
            || Some(project.join(value)).filter(|at| at.is_file() && !at.starts_with("/dev"));
        let json = if value.trim_start().starts_with('{') {
            parse(value, flag)
        } else {
            file().map_or(Ok(None), |file| read(&file)).and_then(|json| {
                json.with_context(|| format!("{flag} {value} can no longer be read"))
            })
        };
        Source { scope: Scope::Given, name: flag.to_owned(), json }
    }
}

struct Repository<'a> {
    root: &'a Path,
    /// The checkout that a worktree or a submodule came from.
    origin: Option<PathBuf>,
    is_worktree: bool,
}

impl Repository<'_> {
    fn around(project: &Path) -> Option<Repository<'_>> {
        let root = base::files::git_root(project)?;
        let pointer = fs::read_to_string(root.join(".git")).unwrap_or_default();
        let git_dir = pointer.strip_prefix("gitdir: ").map(|dir| root.join(dir.trim_end()));
        let mut above = git_dir.iter().flat_map(|dir| dir.ancestors());
        let is_worktree = above.clone().nth(1).is_some_and(|dir| dir.ends_with(".git/worktrees"));
        let origin = above.find(|dir| dir.ends_with(".git")).and_then(Path::parent);
        Some(Repository { root, origin: origin.map(Path::to_owned), is_worktree })
    }

    /// The folder whose local settings hold in all of the repository. The home folder's do not,
    /// nor another user's.
    fn local_root(&self) -> Option<&Path> {
        let root = self.origin.as_deref().filter(|_| self.is_worktree).unwrap_or(self.root);
        let is_ours = root.metadata().ok()?.uid() == rustix::process::geteuid().as_raw();
        (is_ours && std::env::home_dir().as_deref() != Some(root)).then_some(root)
    }
}

/// A settings file's JSON; none if there is no such file.
pub(crate) fn read(file: &Path) -> Result<Option<Value>> {
    match fs::read_to_string(file) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        text => {
            parse(&text.with_context(|| format!("cannot read {}", file.display()))?, file.display())
                .map(Some)
        }
    }
}

/// Claude Code goes on without a file that it cannot read.
pub(crate) fn read_or_null(file: &Path) -> Value {
    read(file).ok().flatten().unwrap_or_default()
}

pub(super) fn parse(text: &str, source: impl std::fmt::Display) -> Result<Value> {
    let text = text.trim_start_matches('\u{feff}').trim();
    serde_json::from_str(if text.is_empty() { "{}" } else { text })
        .with_context(|| format!("{source} is not valid JSON"))
}
