//! The project that a directory belongs to.

use crate::name::is_name_character;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug)]
pub struct Project {
    /// The git root, else the directory itself.
    pub root: PathBuf,
    is_repository: bool,
}

impl Project {
    /// `dir` must be free of symlinks, as the current directory is.
    pub fn of(dir: &Path) -> Project {
        let repository = base::files::git_root(dir);
        Project { root: repository.unwrap_or(dir).to_owned(), is_repository: repository.is_some() }
    }

    /// Whether windows made at `root` are this project's. A repository never inherits those of a
    /// folder above it.
    pub fn belongs_to(&self, root: &Path) -> bool {
        self.root == root || (!self.is_repository && self.root.starts_with(root))
    }

    /// A short name for `NAME@project` that is not `taken`.
    pub(crate) fn label(&self, suffix: &str, taken: impl Fn(&str) -> bool) -> String {
        let folder = self.root.file_name().map_or("root".into(), |name| name.to_string_lossy());
        let folder = folder.replace(|c| !is_name_character(c), "-") + suffix;
        let numbered = (2..).map(|number| format!("{folder}-{number}"));
        std::iter::once(folder.clone())
            .chain(numbered)
            .find(|label| !taken(label))
            .unwrap_or(folder.clone())
    }
}
