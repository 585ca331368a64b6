//! Records that the user trusts a folder, under the lock that Claude Code itself takes.

use super::setup::Folders;
use crate::state_file::Lock;
use anyhow::{Context, Result};
use serde_json::{Map, Value, json};
use std::path::Path;

const ACCEPTED: &str = "hasTrustDialogAccepted";

pub fn record(folders: &Folders) -> Result<()> {
    let root = base::files::git_root(&folders.cwd).unwrap_or(&folders.cwd);
    let key = root.to_string_lossy();
    if read(&folders.state).is_ok_and(|state| state["projects"][&*key][ACCEPTED] == true) {
        return Ok(());
    }
    let _lock = Lock::take(&folders.state)?;
    let mut state = read(&folders.state)?;
    let project = member(&mut state, "projects").and_then(|projects| member(projects, &key));
    let project = project.and_then(Value::as_object_mut).with_context(|| broken(&folders.state))?;
    project.insert(ACCEPTED.to_owned(), true.into());
    base::files::write_atomically(&folders.state, &serde_json::to_vec_pretty(&state)?)
}

fn member<'a>(object: &'a mut Value, name: &str) -> Option<&'a mut Value> {
    Some(object.as_object_mut()?.entry(name).or_insert(Map::new().into()))
}

fn broken(file: &Path) -> String {
    format!("cannot record trust in {}; run `claude` to mend that file", file.display())
}

fn read(file: &Path) -> Result<Value> {
    Ok(crate::settings::read(file).with_context(|| broken(file))?.unwrap_or(json!({})))
}
