//! Finds the echo of a line that the person has begun and not finished. No program reads such a
//! line, and the terminal does not count it as unread. But it is output that no program wrote.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::{Duration, Instant};

/// Output comes through tmux, so it may arrive this long before or after its write is noticed.
const LAG: Duration = Duration::from_millis(100);
/// More keys than a record has room for.
const MOST: usize = 2 * journal::KEPT_OUTPUT;

#[derive(Default)]
pub struct Echoes {
    /// Where in the log each is, and when it came.
    found: VecDeque<(Range<u64>, Instant)>,
    last_write: Option<Instant>,
}

impl Echoes {
    pub fn on_write(&mut self, now: Instant) {
        self.last_write = Some(now);
        while self.found.back().is_some_and(|(_, came)| now < *came + LAG) {
            self.found.pop_back();
        }
    }

    pub fn on_output(&mut self, offset: u64, output: &[u8], now: Instant) {
        if output.contains(&b'\n') {
            // A program's line end often comes apart from its line. A typed one is found otherwise.
            self.on_write(now);
        } else if self.last_write.is_some_and(|at| now >= at + LAG) {
            self.found.drain(..usize::from(self.found.len() == MOST));
            self.found.push_back((offset..offset + output.len() as u64, now));
        }
    }

    /// The parts of `range` that are no echo.
    pub fn around(&self, range: Range<u64>) -> Vec<Range<u64>> {
        let (mut parts, mut start) = (Vec::new(), range.start);
        for (echo, _) in &self.found {
            parts.push(start..echo.start.min(range.end));
            start = start.max(echo.end);
        }
        parts.push(start..range.end);
        parts.retain(|part| !part.is_empty());
        parts
    }
}

#[test]
fn only_output_far_from_any_write_is_an_echo() {
    let (mut echoes, start) = (Echoes::default(), Instant::now());
    echoes.on_write(start);
    echoes.on_output(0, b"Code: ", start + LAG / 2);
    echoes.on_output(6, b"47", start + LAG * 3);
    echoes.on_output(8, b"late", start + LAG * 6);
    echoes.on_write(start + LAG * 13 / 2);
    echoes.on_output(12, b"line\n", start + LAG * 9);
    assert_eq!(echoes.around(2..17), [2..6, 8..17]);
    assert_eq!(echoes.around(6..8), []);
}
