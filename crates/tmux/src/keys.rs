//! The keys that follow tmux's prefix. Nothing here starts a server.

use crate::{Script, Server};
use anyhow::Result;
use std::collections::HashMap;
use std::os::unix::net::UnixStream;

impl Server {
    /// Each key that is bound, with its command.
    pub fn bindings(&self) -> Result<HashMap<String, String>> {
        // `list-keys` would start a server, and with it the user's plugins.
        if !self.is_up() {
            return Ok(HashMap::new());
        }
        // With `-T prefix`, it would fail where the user has unbound them all.
        let listed = self.run_if_up(&Script::new(["list-keys"]))?.unwrap_or_default();
        let binding = |line: &str| {
            let after_table = line.split_once(" -T ")?.1.strip_prefix("prefix ")?;
            let (key, command) = after_table.trim_start().split_once(' ')?;
            Some((key.to_owned(), command.to_owned()))
        };
        Ok(listed.lines().filter_map(binding).collect())
    }

    pub fn bind(&self, key: &str, command: &[&str]) -> Result<()> {
        if self.is_up() {
            self.run_if_up(&Script::new(["bind-key", key]).args(command))?;
        }
        Ok(())
    }

    pub fn unbind(&self, key: &str) -> Result<()> {
        self.run_if_up(&Script::new(["unbind-key", key])).map(drop)
    }

    fn is_up(&self) -> bool {
        UnixStream::connect(self.socket()).is_ok()
    }
}
