//! What claude-term does to the panes that it keeps.

use crate::{Pane, PaneId, Script, Server, literal};
use anyhow::Result;

/// What tmux appends to a pipe's command: the pane's id, process and terminal, and whether it is on
/// the alternate screen and has application arrows.
const PIPE_FACTS: &str =
    "'#{pane_id}' #{pane_pid} #{pane_tty} #{alternate_on} #{keypad_cursor_flag}";
/// tmux limits the length of one call, and the number of its words.
const KILLS_PER_CALL: usize = 100;

/// A program that reads all that a pane prints, and whose output is typed into it.
pub struct Pipe {
    /// For [`Pane::TAG`].
    pub tag: String,
    /// For [`Pane::NOTE`].
    pub note: String,
    /// A shell line, to which five facts about the pane are appended.
    pub command: String,
}

impl Server {
    /// Tags a pane and connects its pipe, in place of any other.
    pub fn pipe_pane(&self, pane: &PaneId, pipe: &Pipe) -> Result<()> {
        self.run(&piping(Script::default(), pane, pipe)).map(drop)
    }

    /// As [`Server::pipe_pane`], for a pane that we have just opened. It keeps its name, closes with
    /// its process, and has `size` until a client views it.
    pub fn set_up_pane(&self, pane: &PaneId, size: (u16, u16), pipe: &Pipe) -> Result<()> {
        let (id, (columns, rows)) = (pane.as_str(), size);
        let resize = format!(
            "resize-window -t {id} -x {columns} -y {rows} ; set-option -wu -t {id} window-size"
        );
        let unattached =
            "#{==:#{?session_grouped,#{session_group_attached},#{session_attached}},0}";
        let is_small = format!("#{{&&:{unattached},#{{e|<:#{{window_width}},{columns}}}}}");
        let script = Script::new(["set-option", "-p", "-t", id, "remain-on-exit", "off"])
            .then(["set-option", "-p", "-t", id, "allow-rename", "off"])
            .then(["if-shell", "-F", "-t", id, &is_small, &resize])
            // Only the clients that show this very window have a say in its size.
            .then(["set-option", "-w", "-t", id, "aggressive-resize", "on"]);
        self.run(&piping(script, pane, pipe)).map(drop)
    }

    pub fn unpipe_pane(&self, pane: &PaneId) -> Result<()> {
        self.run(&Script::new(["pipe-pane", "-t", pane.as_str()])).map(drop)
    }

    /// Sets [`Pane::TAG`] and [`Pane::NOTE`].
    pub fn tag_pane(&self, pane: &PaneId, tag: &str, note: &str) -> Result<()> {
        self.run(&tagging(Script::default(), pane, tag, note)).map(drop)
    }

    /// Stops tmux from naming the pane's window after whatever runs in it.
    pub fn keep_window_name(&self, pane: &PaneId) -> Result<()> {
        let words = ["set-option", "-w", "-t", pane.as_str(), "automatic-rename", "off"];
        self.run(&Script::new(words)).map(drop)
    }

    /// Whether tmux-resurrect began the pane by printing what an earlier one had shown.
    pub fn shows_restored_text(&self, pane: &PaneId) -> bool {
        let asked =
            Script::new(["display-message", "-p", "-t", pane.as_str(), "#{pane_start_command}"]);
        self.run(&asked).is_ok_and(|command| command.contains("/pane_contents/"))
    }

    /// Closes them in this order. One that has closed by itself is no error.
    pub fn kill_panes(&self, panes: &[PaneId]) -> Result<()> {
        for some in panes.chunks(KILLS_PER_CALL) {
            let mut left = some.to_vec();
            while !left.is_empty() {
                let kill =
                    |script: Script, pane: &PaneId| script.then(["kill-pane", "-t", pane.as_str()]);
                let Err(error) = self.run_if_up(&left.iter().fold(Script::default(), kill)) else {
                    break;
                };
                // tmux drops the rest of a script at the first pane that is gone.
                let (open, tried) = (self.panes()?, left.len());
                left.retain(|pane| open.iter().any(|found| found.id == *pane));
                if left.len() == tried {
                    return Err(error);
                }
            }
        }
        Ok(())
    }
}

fn tagging(script: Script, pane: &PaneId, tag: &str, note: &str) -> Script {
    let set = ["set-option", "-p", "-t", pane.as_str()];
    script.then(set).args([Pane::TAG, tag]).then(set).args([Pane::NOTE, note])
}

fn piping(script: Script, pane: &PaneId, pipe: &Pipe) -> Script {
    // pipe-pane expands its command with strftime too.
    let command = format!("{} {PIPE_FACTS}", literal(&pipe.command).replace('%', "%%"));
    tagging(script, pane, &pipe.tag, &pipe.note).then([
        "pipe-pane",
        "-IO",
        "-t",
        pane.as_str(),
        &command,
    ])
}
