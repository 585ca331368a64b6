//! Notes which variables a window began with, so that a routed call can tell what was exported there
//! later. Only fingerprints are kept.

use anyhow::Result;
use base::files::write_atomically;
use base::fingerprint::{self, Fingerprint};
use base::quote;
use std::env;
use std::path::Path;
use std::process::Command;
use windows::launch::{INHERITED, INITIAL};

/// Notes the variables that `shell` is about to be started with.
pub fn note_inherited(dir: &Path, shell: &Command) -> Result<()> {
    let variables = shell.get_envs().filter_map(|(name, value)| Some((name.into(), value?.into())));
    write_atomically(&dir.join(INHERITED), &fingerprint::of(variables))
}

/// Notes this process's variables, which are its shell's exports. Only the first call counts.
pub fn note_initial(dir: &Path) -> Result<()> {
    if !is_initial_due(dir) {
        return Ok(());
    }
    let inherited = std::fs::read(dir.join(INHERITED))?;
    let noted = without_direnv(&Fingerprint::parse(&inherited))
        .unwrap_or_else(|| fingerprint::of(env::vars_os()));
    write_atomically(&dir.join(INITIAL), &noted)
}

/// A shell that the dotfiles started has shown a prompt before we reach it. If direnv loaded a
/// directory's variables there, this asks it for the variables without them.
fn without_direnv(inherited: &Fingerprint) -> Option<Vec<u8>> {
    env::var_os("DIRENV_DIFF").filter(|diff| !inherited.has("DIRENV_DIFF".as_ref(), diff))?;
    let output = Command::new("direnv").args(["exec", "/", "/usr/bin/env", "-0"]).output().ok()?;
    let variables = base::exports::parse(&output.stdout).into_iter();
    let noted = fingerprint::of(variables.map(|(name, value)| (name.into(), value.into())));
    output.status.success().then_some(noted)
}

/// For a shell that read none of our start-up files. Empty once it is not needed.
pub fn code_noting_initial(dir: &Path) -> String {
    let word = |path: &Path| quote::posix(&path.to_string_lossy());
    let program = env::current_exe().ok().filter(|_| is_initial_due(dir));
    program.map(|program| format!("{} initial {}\n", word(&program), word(dir))).unwrap_or_default()
}

/// A pane that was adopted late has no known beginning.
fn is_initial_due(dir: &Path) -> bool {
    !dir.join(INITIAL).exists() && dir.join(INHERITED).exists()
}
