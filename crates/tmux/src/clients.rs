//! The terminals that are attached to a server, and messages in their status lines.

use crate::{PaneId, Script, Server, literal};
use anyhow::Result;

const MESSAGE_MS: &str = "3000";

#[derive(Clone, Debug)]
pub struct Client {
    name: String,
    /// The panes of the window that it shows.
    pub shown: Vec<PaneId>,
    /// The panes of its whole session.
    pub reachable: Vec<PaneId>,
}

impl Server {
    /// The clients that a person may be looking at; none when no server is running. A passive one in
    /// control mode is left out, and so is a client inside a pane that no other one shows.
    pub fn clients(&self) -> Result<Vec<Client>> {
        if !self.socket().exists() {
            return Ok(Vec::new());
        }
        let format = "#{P:#{pane_id} }|#{W:#{P:#{pane_id} }}|#{P:#{pane_tty} }|\
            #{S:#{W:#{P:#{pane_tty} }}}|#{m:*ignore-size*,#{client_flags}}#{client_control_mode}|#{client_name}";
        let printed = self.run_if_up(&Script::new(["list-clients", "-F", format]))?;
        let printed = printed.unwrap_or_default();
        let rows =
            printed.lines().filter_map(|line| Vec::from_iter(line.splitn(6, '|')).try_into().ok());
        // A terminal such as iTerm2 is in control mode too, but it has a size.
        let rows: Vec<[&str; 6]> =
            rows.filter(|[.., flags, _]: &[&str; 6]| *flags != "11").collect();
        let has = |ttys: &str, name: &str| ttys.split(' ').any(|tty| tty == name);
        let is_seen = |[.., all, _, name]: &&[&str; 6]| {
            !has(all, name) || rows.iter().any(|[_, _, shown, ..]| has(shown, name))
        };
        let panes = |ids: &str| ids.split(' ').filter_map(PaneId::parse).collect();
        let client = |[shown, reachable, .., name]: &[&str; 6]| Client {
            name: (*name).to_owned(),
            shown: panes(shown),
            reachable: panes(reachable),
        };
        Ok(rows.iter().filter(is_seen).map(client).collect())
    }

    /// tmux stops redrawing a client while it shows the message, or until a key is pressed.
    pub fn show_message(&self, client: &Client, text: &str) -> Result<()> {
        // The text goes through strftime too.
        let text = literal(text).replace('%', "%%");
        // Before 3.3, `-c` takes no value, and `-t` finds the client.
        let show = |flag| {
            let words = ["display-message", "-d", MESSAGE_MS, flag, &client.name, "--", &text];
            self.run(&Script::new(words))
        };
        show("-c").or_else(|_| show("-t")).map(drop)
    }
}
