//! What the agent is told at its next step: that a command which it left running has ended.

use config::paths::ServerState;
use std::fs;
use std::io::Write;
use std::path::PathBuf;

/// Claude Code puts longer context in a file.
const LONGEST: u64 = 8_000;

fn file(state: &ServerState, session_id: &str) -> PathBuf {
    state.sessions().join(session_id.replace(['/', '.'], "-")).join("news")
}

pub fn add(state: &ServerState, session_id: &str, text: &str) -> anyhow::Result<()> {
    let path = file(state, session_id);
    base::files::private_dir(path.parent().unwrap_or(&path))?;
    let mut file = fs::File::options().append(true).create(true).open(path)?;
    let has_room = file.metadata()?.len() + (text.len() as u64) < LONGEST;
    let text = if has_room { text } else { text.lines().next().unwrap_or_default() };
    Ok(file.write_all(format!("{}\n", text.trim_end()).as_bytes())?)
}

/// The calling session's news. Of several hooks that run at once, only one gets it.
pub fn take() -> Option<String> {
    let state = ServerState::beside(tmux::Server::users().socket());
    let path = file(&state, &claude::environment::session_id()?);
    let taken = path.with_extension(std::process::id().to_string());
    fs::rename(path, &taken).ok()?;
    let text =
        base::files::private_dir(state.root()).ok().and_then(|()| fs::read_to_string(&taken).ok());
    let _ = fs::remove_file(taken);
    text.map(|text| text.trim_end().to_owned())
}
