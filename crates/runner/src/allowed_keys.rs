//! Ties a `ct-send` that a hook allowed to the program that the person allowed keys for. The hook
//! leaves a note, because rewriting the call would hide it from the user's exact rules.

use crate::SessionFolder;
use std::fs;

fn prefix(arguments: &[String]) -> String {
    format!("keys-{:x}-", base::hash::stable(arguments.join("\0").as_bytes()))
}

/// `arguments` are the words after `ct-send`.
pub fn note(arguments: &[String], run: u32) -> anyhow::Result<()> {
    let session = SessionFolder::current().ok_or(anyhow::anyhow!("no session is known"))?;
    session.create()?;
    // One file for each call, as two subagents may make the same one at once.
    let name = format!("{}{}", prefix(arguments), std::process::id());
    Ok(fs::write(session.path().join(name), run.to_string())?)
}

/// The run that this very process was allowed to type into, if it was a hook that allowed it.
pub fn take() -> Option<u32> {
    let arguments = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    let prefix = prefix(&Vec::from_iter(arguments));
    let files = fs::read_dir(SessionFolder::current()?.path()).ok()?.flatten();
    files.filter(|file| file.file_name().to_string_lossy().starts_with(&prefix)).find_map(|note| {
        let run = fs::read_to_string(note.path()).ok()?;
        // A note that was cut short matches no run.
        fs::remove_file(note.path()).ok().map(|()| run.parse().unwrap_or(0))
    })
}
