//! Shows sandboxed calls, and grants them nothing. Inside, a call writes its events as JSON lines
//! into a FIFO. Outside, one process for each Claude Code passes them on, as text and no more.

mod outside;

pub use outside::follow_from_outside;

use crate::activity::Event;
use runner::sandbox::{self, ARRIVALS};
use rustix::event::{PollFd, PollFlags};
use rustix::fs::OFlags;
use std::fs::File;
use std::io::{Read, Write};
use std::time::{Duration, Instant};

/// How long a call that has ended waits for the outside to take its last events.
const LAST_WORDS: Duration = Duration::from_millis(500);

/// A call's ends of its two FIFOs. Each is open both ways, so that neither side need be first.
pub struct Pipes {
    events: File,
    orders: File,
    unsent: Vec<u8>,
    name: String,
    /// The outside has opened its ends. Until then, closing ours would lose what we wrote.
    is_met: bool,
}

/// What the outside writes.
const MET: u8 = b'm';
const STOP: u8 = b's';

fn fifos_of(call: &str) -> [String; 2] {
    [format!("{call}-events"), format!("{call}-orders")]
}

impl Pipes {
    pub fn to_outside() -> Option<Pipes> {
        let mut arrivals = sandbox::open(ARRIVALS, OFlags::WRONLY).ok()?;
        let name = format!("{:x}", fastrand::u64(..));
        let make =
            |fifo: String| sandbox::create(&fifo).and_then(|()| sandbox::open(&fifo, OFlags::RDWR));
        let [events, orders] = fifos_of(&name).map(make);
        arrivals.write_all(format!("{name}\n").as_bytes()).ok()?;
        Some(Pipes {
            events: events.ok()?,
            orders: orders.ok()?,
            unsent: Vec::new(),
            name,
            is_met: false,
        })
    }

    pub fn send(&mut self, event: &Event) {
        let _ = serde_json::to_writer(&mut self.unsent, event);
        self.unsent.push(b'\n');
        self.flush();
    }

    fn flush(&mut self) {
        if !self.unsent.is_empty() {
            self.unsent.drain(..self.events.write(&self.unsent).unwrap_or(0));
        }
    }

    pub fn backlog(&self) -> usize {
        self.unsent.len()
    }

    pub fn poll_fd(&self) -> PollFd<'_> {
        PollFd::new(&self.orders, PollFlags::IN)
    }

    pub fn was_told_to_stop(&mut self) -> bool {
        self.flush();
        let mut orders = [0; 8];
        let count = self.orders.read(&mut orders).unwrap_or(0);
        self.is_met |= count > 0;
        orders.contains(&STOP)
    }
}

impl Drop for Pipes {
    fn drop(&mut self) {
        let deadline = Instant::now() + LAST_WORDS;
        while (!self.is_met || !self.unsent.is_empty()) && Instant::now() < deadline {
            let room = PollFd::new(&self.events, PollFlags::OUT);
            let _ = base::time::poll_until(
                &mut [if self.is_met { room } else { self.poll_fd() }],
                Some(deadline),
            );
            self.was_told_to_stop();
        }
        fifos_of(&self.name).iter().for_each(|fifo| sandbox::remove(fifo));
    }
}
