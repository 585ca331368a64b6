//! The watcher's socket, which it makes again if the system clears its folder away.

use anyhow::{Context, Result, ensure};
use base::log::OrLog;
use handoff::address::Address;
use handoff::link::Patience;
use handoff::protocol::VERSION;
use ipc::Listener;
use std::fs::File;
use std::time::Instant;

/// The fields are dropped in order: the socket closes before another watcher may start.
pub struct Door {
    pub listener: Listener,
    life: File,
    address: Address,
}

impl Door {
    pub fn open(address: Address) -> Result<Door> {
        // An earlier watcher may be on its way out.
        let life = address.lock_life(Patience::usual().deadline)?;
        let life = life.context("another watcher is running; end it with `handoff-exec stop`")?;
        address.write_note().or_log("note the watcher in the config folder");
        Ok(Door { listener: listen(&address)?, life, address })
    }

    /// Makes the socket again if it is gone. Fails if another watcher has started meanwhile.
    pub fn restore(&mut self) -> Result<()> {
        if self.listener.is_reachable() {
            return Ok(());
        }
        // The lock's file may have outlasted the socket's.
        self.life.unlock()?;
        let Some(life) = self.address.lock_life(Instant::now()).or_log("lock its folder") else {
            return Ok(());
        };
        ensure!(life.is_some(), "another watcher has started");
        if let Some((life, listener)) = life.zip(listen(&self.address).or_log("listen again")) {
            (self.life, self.listener) = (life, listener);
        }
        Ok(())
    }
}

impl Drop for Door {
    fn drop(&mut self) {
        self.address.remove_note().or_log("remove the watcher's note");
    }
}

fn listen(address: &Address) -> Result<Listener> {
    Listener::bind(&address.socket(), VERSION)
        .with_context(|| format!("cannot listen at {}", address.socket().display()))
}
