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
    /// None when no server is running.
    pub fn clients(&self) -> Result<Vec<Client>> {
        if !self.socket().exists() {
            return Ok(Vec::new());
        }
        let format = "#{P:#{pane_id} }|#{W:#{P:#{pane_id} }}|#{client_name}";
        let printed = self.run_if_up(&Script::new(["list-clients", "-F", format]))?;
        let panes = |ids: &str| ids.split(' ').filter_map(PaneId::parse).collect();
        let client = |line: &str| {
            let (shown, rest) = line.split_once('|')?;
            let (reachable, name) = rest.split_once('|')?;
            Some(Client { name: name.to_owned(), shown: panes(shown), reachable: panes(reachable) })
        };
        Ok(printed.unwrap_or_default().lines().filter_map(client).collect())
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
