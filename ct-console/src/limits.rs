//! What one browser may ask of the server. docs/console.md states these.

use std::time::{Duration, Instant};

/// One WebSocket message. An image comes in several.
pub const MESSAGE_BYTES: usize = 256 << 10;
pub const IMAGE_BYTES: u64 = 5 << 20;
/// The request line and headers of one HTTP request.
pub const HEADER_BYTES: usize = 32 << 10;
/// TCP connections that are not yet a paired page. One more closes the oldest.
pub const STRANGERS: usize = 64;
pub const PAGES: usize = 32;
/// What one page may watch at a time, and how many of its requests may be under way.
pub const WATCHES: usize = 12;
pub const REQUESTS: usize = 16;
/// For a request's headers, and for a socket's first message.
pub const GREETING_TIMEOUT: Duration = Duration::from_secs(10);
/// A page that takes nothing for this long is closed. It catches up when it comes back.
pub const SEND_TIMEOUT: Duration = Duration::from_secs(30);
/// A page that has been silent this long is pinged, and closed if it stays so for as long again.
pub const SILENCE: Duration = Duration::from_secs(15);
pub const PAIRING_LIFETIME: Duration = Duration::from_secs(5 * 60);

const MESSAGE_INTERVAL: Duration = Duration::from_millis(5);
const BURST: Duration = Duration::from_secs(1);

/// Slows a page to 200 messages a second, after a burst of as many. None is dropped.
#[derive(Default)]
pub struct Rate {
    paid_until: Option<Instant>,
}

impl Rate {
    /// How long the message that came `now` must wait.
    pub fn delay(&mut self, now: Instant) -> Duration {
        let paid_until = self.paid_until.map_or(now, |time| time.max(now)) + MESSAGE_INTERVAL;
        self.paid_until = Some(paid_until);
        paid_until.saturating_duration_since(now + BURST)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_exceeds_the_burst_waits() {
        let (mut rate, now) = (Rate::default(), Instant::now());
        assert!((0..200).all(|_| rate.delay(now).is_zero()));
        assert_eq!(rate.delay(now), MESSAGE_INTERVAL);
        assert!(rate.delay(now + BURST).is_zero());
    }
}
