//! Tells a session that is stuck from one that is only slow.

use claude::interactive::screen::Screen;
use claude::print::Ledger;
use claude::sessions::Status;
use held::Held;
use std::time::{Duration, Instant};

pub struct Stall {
    limit: Duration,
    /// When something last happened.
    since: Instant,
    looked: Instant,
    screen: Option<Screen>,
}

impl Stall {
    pub fn after(limit: Duration) -> Stall {
        Stall { limit, since: Instant::now(), looked: Instant::now(), screen: None }
    }

    pub fn note_progress(&mut self) {
        self.since = Instant::now();
    }

    /// When to ask again.
    pub fn due(&self) -> Instant {
        self.looked + (self.limit / 4).clamp(Duration::from_millis(20), Duration::from_secs(5))
    }

    /// The limit, once it is passed. The files say nothing during a reply or a tool call, so
    /// this looks at the screen.
    pub fn passed(&mut self, held: &Held, status: &Status, ledger: &Ledger) -> Option<Duration> {
        if Instant::now() < self.due() {
            return None;
        }
        self.looked = Instant::now();
        let now = held.screen().unwrap_or_default();
        let before = self.screen.replace(now.clone()).unwrap_or_default();
        let between_turns = ledger.last_turn().is_none_or(|turn| turn.ended);
        let is_alive = match status {
            Status::Waiting => !held.is_unattended() || held.is_attached(),
            Status::Shell => true,
            Status::Busy if ledger.has_open_call() || between_turns => true,
            Status::Busy => now.progress() != before.progress(),
            _ => now != before || held.is_attached(),
        };
        if is_alive {
            self.note_progress();
        }
        (self.since.elapsed() >= self.limit).then_some(self.limit)
    }
}
