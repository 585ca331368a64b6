//! Notices a dialog that keeps a new session from starting. It never answers one.

use crate::session::Held;
use anyhow::{Result, bail, ensure};
use claude::sessions::{Session, Status};
use std::time::{Duration, Instant};

pub struct Startup {
    /// When to look at the screen next.
    due: Instant,
    asking_since: Option<Instant>,
}

impl Default for Startup {
    fn default() -> Startup {
        Startup { due: Instant::now() + Duration::from_millis(700), asking_since: None }
    }
}

impl Startup {
    pub fn check(&mut self, held: &Held, session: Option<&Session>) -> Result<()> {
        if Instant::now() < self.due {
            return Ok(());
        }
        self.due = Instant::now() + Duration::from_millis(400);
        let blocked = session
            .is_none_or(|session| matches!(session.status, Status::Starting | Status::Waiting));
        let screen = if blocked { held.screen().unwrap_or_default() } else { Default::default() };
        if let Some(advice) = screen.startup_dialog() {
            bail!("{advice}");
        }
        let since = self.asking_since.unwrap_or_else(Instant::now);
        self.asking_since = screen.asks_something().then_some(since);
        ensure!(
            since.elapsed() < Duration::from_secs(4)
                || self.asking_since.is_none()
                || held.is_attached(),
            "Claude Code opened a dialog as it started; run `claude` in this folder once and answer it"
        );
        Ok(())
    }
}
