//! The line that puts the tools on `PATH`, and the files from which the user's shell reads it: in a
//! terminal, at a login, and for `ssh HOST TOOL`.

use super::{Offer, folder_named_by, from_home, mentions};
use crate::disk;
use base::{program, quote};
use std::env;
use std::path::{Path, PathBuf};

pub fn is_on_path(bin: &Path) -> bool {
    let (path, bin) = (env::var_os("PATH").unwrap_or_default(), bin.canonicalize().ok());
    bin.is_some() && env::split_paths(&path).any(|folder| folder.canonicalize().ok() == bin)
}

/// None if the files name `bin` already, or no line can be written for this shell or folder.
pub fn path_offer(bin: &Path) -> Option<Offer> {
    let (home, shell) = (env::home_dir()?, env::var("SHELL").unwrap_or("sh".to_owned()));
    let name = from_home(bin).to_str().filter(|name| !name.contains(char::is_control))?;
    if !program::is_shell(&shell) || bin.to_string_lossy().contains(':') {
        return None;
    }
    let (line, mut files) = match program::family(&shell) {
        "fish" => {
            let config = folder_named_by("XDG_CONFIG_HOME").unwrap_or(home.join(".config"));
            let file = config.join("fish/conf.d/claude-term.fish");
            let is_set = mentions(&config.join("fish/config.fish"), name);
            let line = format!("fish_add_path --path {}", word(name, quote::fish));
            (line, Vec::from_iter((!is_set).then_some(file)))
        }
        "zsh" => (export(name), zsh_files(&home)),
        "bash" => (export(name), bash_files(&home)),
        _ => (export(name), vec![home.join(".profile")]),
    };
    files.dedup_by_key(|file| disk::resolve(file).unwrap_or(file.clone()));
    files.retain(|file| !mentions(file, name) && !mentions(file, &line));
    (!files.is_empty()).then_some(Offer { files, line })
}

/// A login shell, as in tmux and in macOS's Terminal, reads only the first profile that it finds.
fn bash_files(home: &Path) -> Vec<PathBuf> {
    let profiles = [".bash_profile", ".bash_login", ".profile"].map(|name| home.join(name));
    let profile = profiles.iter().find(|file| file.exists()).unwrap_or(&profiles[2]);
    let login = (!mentions(profile, ".bashrc")).then(|| profile.clone());
    [home.join(".bashrc")].into_iter().chain(login).collect()
}

/// Where `~/.zshenv` is what sets `ZDOTDIR`, a first shell reads that, and one within it the other.
fn zsh_files(home: &Path) -> Vec<PathBuf> {
    let usual = home.join(".zshenv");
    match folder_named_by("ZDOTDIR").map(|folder| folder.join(".zshenv")) {
        Some(moved) if mentions(&usual, "ZDOTDIR") => vec![usual, moved],
        Some(moved) => vec![moved],
        None => vec![usual],
    }
}

fn export(folder: &str) -> String {
    let folder = word(folder, quote::posix);
    match folder.strip_suffix('"') {
        Some(open) => format!("export PATH={open}:$PATH\""),
        None => format!("export PATH={folder}:\"$PATH\""),
    }
}

/// A `folder` that is relative lies in the home folder.
fn word(folder: &str, quoted: fn(&str) -> String) -> String {
    if folder.starts_with('/') {
        quoted(folder)
    } else if quote::posix(folder) == folder {
        format!("\"$HOME/{folder}\"")
    } else {
        format!("\"$HOME\"/{}", quoted(folder))
    }
}
