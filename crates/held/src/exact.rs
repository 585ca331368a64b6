//! Gets a prompt to the model byte for byte, with its `@file`s attached.
//!
//! Claude Code attaches files only to what is typed or comes on stdin, and changes odd characters
//! there. So a driver enters a stand-in that names the same files, and leaves the real text here.
//! The mod's bridge swaps the two as the prompt is submitted.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::fs;
use std::path::Path;

const FILE: &str = "exact.json";

#[derive(Serialize, Deserialize)]
struct Swap<Text> {
    stand_in: Text,
    exact: Text,
}

/// Has the next prompt that is `stand_in` replaced by `exact`.
pub fn offer(folder: &Path, stand_in: &str, exact: &str) -> Result<()> {
    base::files::write_atomically(
        &folder.join(FILE),
        &serde_json::to_vec(&Swap { stand_in, exact })?,
    )
}

/// The text to send in place of what was entered, once.
pub fn take(folder: &Path, entered: &str) -> Option<String> {
    let swap: Swap<String> = serde_json::from_slice(&fs::read(folder.join(FILE)).ok()?).ok()?;
    // An agent's `initialPrompt` may come first.
    let before = entered.trim_end().strip_suffix(swap.stand_in.trim_end())?;
    (before.is_empty() || before.ends_with("\n\n")).then_some(())?;
    fs::remove_file(folder.join(FILE)).ok()?;
    Some(format!("{before}{}", swap.exact))
}
