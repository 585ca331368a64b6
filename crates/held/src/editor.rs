//! The session's `VISUAL`. Pasting would change a text, so the keyboard leaves it in a file and has
//! Claude Code open its editor, which is this program and puts the text in the input box.

use crate::helper::FOLDER_VARIABLE;
use crate::session::Held;
use anyhow::Result;
use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

/// Holds the caller's own `VISUAL`.
pub(crate) const OWN_EDITOR: &str = "CLAUDE_TERM_VISUAL";
/// The text on its way to the input box.
pub(crate) const OUTBOX: &str = "outbox";
/// The path of the file that took the text; empty if a person's draft was in the way.
pub(crate) const RECEIPT: &str = "receipt";

/// Whether this program was started as a session's editor.
pub fn is_editor(program: &Path) -> bool {
    program.extension().is_some_and(|end| end == "editor")
}

/// Fills the input box with the text that waits for it. With none, a person wants their editor.
pub fn edit(arguments: &[OsString]) -> Result<()> {
    let folder = PathBuf::from(std::env::var_os(FOLDER_VARIABLE).unwrap_or_default());
    let (Ok(text), [file]) = (fs::read(folder.join(OUTBOX)), arguments) else {
        let line = format!("exec ${{{OWN_EDITOR}:-${{EDITOR:-vi}}}} \"$@\"");
        return Err(std::process::Command::new("/bin/sh")
            .args(["-c", &line, "sh"])
            .args(arguments)
            .exec()
            .into());
    };
    // With nobody there, a draft is a prompt that an interrupt put back.
    let is_persons = fs::metadata(file)?.len() > 0 && Held::at(&folder)?.is_attached();
    if !is_persons {
        fs::write(file, text)?;
    }
    fs::write(folder.join(RECEIPT), if is_persons { b"" } else { file.as_bytes() })?;
    Ok(fs::remove_file(folder.join(OUTBOX))?)
}
