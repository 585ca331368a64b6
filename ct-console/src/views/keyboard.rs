//! Carries a page's keys to one terminal, in order. They may be a password, and are kept nowhere.

use super::Outlet;
use crate::protocol::Keys;
use anyhow::{Result, anyhow};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

const BACKLOG: usize = 256;

pub struct Keyboard(SyncSender<Keys>);

pub struct Pressed(Receiver<Keys>);

impl Keyboard {
    pub(super) fn new() -> (Keyboard, Pressed) {
        let (sender, receiver) = sync_channel(BACKLOG);
        (Keyboard(sender), Pressed(receiver))
    }

    pub fn press(&self, keys: Keys) -> Result<()> {
        self.0.try_send(keys).map_err(|_| anyhow!("the terminal takes no keys; open it again"))
    }
}

impl Pressed {
    /// Gives the keys to `send` until the [`Keyboard`] is dropped, and tells the page of failures.
    pub fn deliver(self, outlet: &Outlet, mut send: impl FnMut(Keys) -> Result<()>) {
        while let Ok(keys) = self.0.recv() {
            if let Err(error) = send(keys) {
                // The rest of a password must not reach whatever has the terminal next.
                self.0.try_iter().for_each(drop);
                outlet.reply(Ok(serde_json::json!({"refused": format!("{error:#}")})));
            }
        }
    }
}
