//! Clients that follow the list of what waits, or view the present turn's terminal. One that does
//! not keep up is cut off, so none can slow a command.

use super::peer::Peer;
use handoff::protocol::{Event, Pending};
use plain::Size;

/// How much of a turn's output a new viewer is given.
const RECENT: usize = 64 << 10;

#[derive(Default)]
pub struct Onlookers {
    followers: Vec<Peer>,
    /// What the followers were last told.
    listed: Option<Vec<Pending>>,
    pub viewers: Vec<Peer>,
    /// It holds what the terminal echoed, so it goes when the turn ends.
    recent: Vec<u8>,
    size: Option<Size>,
}

impl Onlookers {
    pub fn peers(&self) -> impl Iterator<Item = &Peer> {
        self.followers.iter().chain(&self.viewers)
    }

    pub fn add_follower(&mut self, peer: Peer) {
        self.followers.push(peer);
        self.listed = None;
    }

    /// Drops the followers that have left, and tells whether any remain.
    pub fn has_followers(&mut self) -> bool {
        self.followers.retain_mut(|follower| follower.is_there() && !follower.is_behind());
        !self.followers.is_empty()
    }

    pub fn list(&mut self, pending: Vec<Pending>) {
        if self.listed.as_ref() != Some(&pending) {
            let event = Event::Listed(pending.clone());
            self.followers.iter_mut().for_each(|follower| _ = follower.send(&event));
            self.listed = Some(pending);
        }
    }

    pub fn add_viewer(&mut self, mut peer: Peer) {
        if let Some(Size { columns, rows }) = self.size {
            peer.send(&Event::Resized { columns, rows });
        }
        peer.send_bytes(&self.recent);
        self.viewers.push(peer);
    }

    pub fn show(&mut self, bytes: &[u8], size @ Size { columns, rows }: Size) {
        let is_resized = self.size.replace(size) != Some(size);
        for viewer in &mut self.viewers {
            if is_resized {
                viewer.send(&Event::Resized { columns, rows });
            }
            if !bytes.is_empty() {
                viewer.send_bytes(bytes);
            }
        }
        self.viewers.retain(|viewer| !viewer.is_behind());
        self.recent.extend(bytes);
        self.recent.drain(..self.recent.len().saturating_sub(RECENT));
    }

    /// Gives up the viewers, whose turn is over.
    pub fn end_turn(&mut self) -> Vec<Peer> {
        self.recent = Vec::new();
        std::mem::take(&mut self.viewers)
    }
}
