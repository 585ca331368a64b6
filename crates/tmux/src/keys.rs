//! The keys that follow tmux's prefix. Nothing here starts a server.

use crate::{Script, Server};
use anyhow::Result;
use std::os::unix::net::UnixStream;

impl Server {
    /// The line of `list-keys` for this key, if it is bound.
    pub fn binding(&self, key: &str) -> Result<Option<String>> {
        // `list-keys` would start a server, and with it the user's plugins.
        if !self.is_up() {
            return Ok(None);
        }
        let listed = self.run_if_up(&Script::new(["list-keys"]))?.unwrap_or_default();
        let is_it = |line: &&str| {
            let words = line.split_whitespace().skip_while(|word| *word != "-T");
            words.skip(1).take(2).eq(["prefix", key])
        };
        Ok(listed.lines().find(is_it).map(str::to_owned))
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
