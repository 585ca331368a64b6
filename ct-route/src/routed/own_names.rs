//! The names of a window's own variables, for telling the agent. No value is written.

use super::variables::WindowVariables;
use anyhow::Result;
use base::quote::posix;
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::ExitCode;

/// ct-route's first argument when a window's shell starts it to note them. The folder follows.
pub const NOTE_NAMES: &str = "--note-names";
const FILE: &str = "own-names";
/// The bookkeeping of prompts and their hooks.
const NOISE: [&str; 7] = ["_", "READLINE_", "DIRENV_", "STARSHIP_", "P9K_", "ATUIN_", "POSH_"];

pub fn line_for(router: &Path, folder: &Path) -> String {
    let word = |path: &Path| posix(&path.to_string_lossy());
    format!("{} {NOTE_NAMES} {} </dev/null >/dev/null 2>&1", word(router), word(folder))
}

pub fn note_from_shell(folder: &Path) -> Result<ExitCode> {
    note(folder, &WindowVariables::of(folder, &Vec::from_iter(std::env::vars_os())).own);
    Ok(ExitCode::SUCCESS)
}

pub fn note(folder: &Path, own: &runner::Changes) {
    let set =
        own.variables.iter().filter(|(_, value)| value.is_some()).map(|(name, _)| name.as_str());
    let path = (own.path != Default::default()).then_some("PATH");
    let names = BTreeSet::from_iter(
        set.chain(path).filter(|name| !NOISE.iter().any(|noise| name.starts_with(noise))),
    );
    // Without the file, the agent is only told less.
    let _ = match names.is_empty() {
        true => fs::remove_file(folder.join(FILE)),
        false => fs::write(folder.join(FILE), Vec::from_iter(names).join(" ")),
    };
}

pub fn read(folder: &Path) -> Vec<String> {
    fs::read_to_string(folder.join(FILE))
        .unwrap_or_default()
        .split_whitespace()
        .map(str::to_owned)
        .collect()
}
