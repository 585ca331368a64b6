//! Checks what the tools keep on disk: the windows' folders, the journal and the log.

use super::{Finding, or_fine};
use anyhow::Result;
use config::paths::{ServerState, UserState};
use journal::Journal;
use std::path::Path;
use tmux::Server;

pub fn windows() -> Result<Vec<Finding>> {
    // The check of tmux has said what is wrong with it.
    if Server::check_version().is_err() {
        return Ok(Vec::new());
    }
    let server = Server::users();
    let state = ServerState::beside(server.socket());
    if state.root().symlink_metadata().is_ok() {
        base::files::private_dir(state.root())?;
    }
    // Listing the windows makes each restore its folder, if it can.
    windows::SharedSession::from_env()?.list()?;
    let panes = server.panes()?.into_iter().filter(|pane| !pane.dead && !pane.tag.is_empty());
    let lost = panes.filter(|pane| !state.windows().join(&pane.tag).exists()).map(|pane| {
        Finding::Failure(format!(
            "window {0} has lost its folder in {1}, as when the system clears out old files, so \
             it counts as your own; `claude-term share {0}` opens it to the agent, and \
             `claude-term kill {0}` closes it",
            pane.window_name,
            state.root().display()
        ))
    });
    Ok(or_fine(lost.collect(), state.root().display()))
}

/// Nothing if the config file cannot be read, which has its own check.
pub fn journal(root: &Path) -> Vec<Finding> {
    let state = UserState::under(root);
    let Ok(journal) = Journal::of(&state) else { return Vec::new() };
    let folder = state.journal();
    let finding = if !journal.is_enabled() {
        Finding::Note(format!("switched off in {}", state.config_file().display()))
    } else if folder.symlink_metadata().is_ok() {
        Finding::of(base::files::private_dir(&folder).map(|()| folder.display().to_string()))
    } else {
        Finding::Fine("no command is recorded yet".to_owned())
    };
    vec![finding]
}

pub fn log() -> Finding {
    let file = ServerState::beside(Server::users().socket()).log();
    let text = std::fs::read_to_string(&file).unwrap_or_default();
    match text.lines().next_back() {
        None => Finding::Fine(format!("nothing in {}", file.display())),
        Some(last) => Finding::Note(format!(
            "background processes have noted trouble in {}, most recently:\n{last}",
            file.display()
        )),
    }
}
