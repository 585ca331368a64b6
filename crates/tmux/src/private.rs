//! A server of our own for one program, which a person may attach to.

use crate::{PaneId, Script, Server};
use anyhow::Result;
use std::ffi::OsStr;
use std::process::Command;

impl Server {
    /// Starts the server with one session, whose pane runs `command`. It reads no `tmux.conf`.
    pub fn start_private(&self, session: &str, command: &[impl AsRef<OsStr>]) -> Result<()> {
        let script = Script::new(["-f", "/dev/null", "new-session", "-d", "-s", session])
            .args(["-x", "160", "-y", "50"])
            .args(command)
            .then(["set", "-s", "escape-time", "10"])
            .then(["set", "-g", "status-right", "C-b d detaches"]);
        self.run(&script).map(drop)
    }

    /// Ends the server, if it runs.
    pub fn kill(&self) -> Result<()> {
        self.run_if_up(&Script::new(["kill-server"])).map(drop)
    }

    /// Sends keys, as tmux names them, to the pane's program.
    pub fn press(&self, pane: &PaneId, keys: &[String]) -> Result<()> {
        let pane = pane.as_str();
        // A person may have left the pane scrolled back, where tmux would take the keys.
        let script =
            Script::new(["copy-mode", "-q", "-t", pane]).then(["send-keys", "-t", pane]).args(keys);
        self.run(&script).map(drop)
    }

    /// A client that attaches, also from inside another tmux.
    pub fn attach_nested(&self) -> Command {
        let mut client = self.client(&Script::new(["attach-session"]));
        client.env_remove("TMUX");
        client
    }
}
