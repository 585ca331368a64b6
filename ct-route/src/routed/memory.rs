//! The windows that a Claude Code session has used, so that it learns when one has been replaced.

use anyhow::{Result, bail};
use base::files::write_atomically;
use runner::SessionFolder;
use serde::{Deserialize, Serialize};
use std::fs;
use std::path::Path;
use windows::{SharedSession, Window};

#[derive(Serialize, Deserialize)]
struct Used {
    name: String,
    /// The root of the project that it serves; none if it serves all.
    root: Option<String>,
    folder: String,
}

/// Notes that the session uses `window`. Refuses, once, if it stands in for one that has closed.
pub fn require_same(
    folder: &SessionFolder,
    session: &SharedSession,
    window: &Window,
) -> Result<()> {
    // An unattended run's windows close with it, so a resumed one starts afresh.
    let memory = if claude::environment::is_attended() { &folder.for_resuming() } else { folder };
    let note = memory.path().join(format!("window-{}", window.id()));
    if note.exists() {
        return Ok(());
    }
    memory.create()?;
    let mut replaced = false;
    for file in fs::read_dir(memory.path())?.flatten().map(|entry| entry.path()) {
        let Some(used) =
            fs::read(&file).ok().and_then(|bytes| serde_json::from_slice::<Used>(&bytes).ok())
        else {
            continue;
        };
        let ours = used.root.is_none_or(|root| session.project.belongs_to(root.as_ref()));
        if !ours && used.name == window.name() {
            base::note(format_args!(
                "this directory is another project, so window {} is not the one that the session used before, and has none of its variables",
                window.name()
            ));
        }
        if ours && used.name == window.name() && !Path::new(&used.folder).exists() {
            replaced = true;
            let _ = fs::remove_file(file);
        }
    }
    let text = |path: &Path| path.to_string_lossy().into_owned();
    let root = window.project().filter(|_| !window.is_shared()).map(|(root, _)| text(root));
    let used = Used { name: window.name().to_owned(), root, folder: text(window.folder()) };
    write_atomically(&note, &serde_json::to_vec(&used)?)?;
    if replaced {
        bail!(
            "nothing was run: window {} has closed or restarted since this session last used it, so its \
                 variables and logins are gone; set up again what the command needs, then repeat the call",
            window.name()
        );
    }
    Ok(())
}
