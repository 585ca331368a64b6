//! Sends a terminal's frames at the page's pace. It never waits, so a slow page only skips frames.

use super::Outlet;
use super::screen::{RECENT, SCROLLBACK, Shown, Step};
use anyhow::Result;
use std::time::{Duration, Instant};
use tmux::Snapshot;

/// The pause after a frame grows with its size, so that an echo is instant and a flood is cheap.
const PAUSE_PER_KIB: Duration = Duration::from_millis(2);
pub const WHILE_BEHIND: Duration = Duration::from_millis(100);

pub struct Display<'a> {
    outlet: &'a Outlet,
    shown: Shown,
    /// When the next frame may go.
    pub earliest: Instant,
}

impl<'a> Display<'a> {
    pub fn new(outlet: &'a Outlet) -> Display<'a> {
        Display { outlet, shown: Shown::default(), earliest: Instant::now() }
    }

    /// `capture` takes a number of rows of history. False if the page is behind.
    pub fn update(&mut self, mut capture: impl FnMut(usize) -> Result<Snapshot>) -> Result<bool> {
        self.earliest = Instant::now() + WHILE_BEHIND;
        if self.outlet.page.capacity() == 0 {
            return Ok(false);
        }
        let step = match self.shown.step(&capture(RECENT)?, false) {
            Step::NeedsScrollback => self.shown.step(&capture(SCROLLBACK)?, true),
            step => step,
        };
        let mut bytes = 0;
        if let Step::Send(frame, shown) = step {
            let Some(sent) = self.outlet.offer(frame) else { return Ok(false) };
            (self.shown, bytes) = (shown, sent);
        }
        self.earliest = Instant::now() + PAUSE_PER_KIB * (bytes >> 10) as u32;
        Ok(true)
    }
}
