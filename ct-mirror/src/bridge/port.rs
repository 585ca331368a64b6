//! Writes to the mod, from any thread.

use base::log::OrLog;
use claude::mods::{Order, ToMod};
use serde_json::Value;
use std::io::Write;
use std::sync::atomic::{AtomicU64, Ordering};

pub struct Port;

impl Port {
    /// Does nothing for a message that was no question.
    pub fn answer(question: Option<u64>, answer: Value) {
        if let Some(id) = question {
            Port::send(&ToMod::Answer { id, answer });
        }
    }

    /// Gives the id that the order's outcome will carry.
    pub fn order(order: Order) -> u64 {
        let id = Port::next_id();
        Port::send(&ToMod::Order { id, order });
        id
    }

    pub fn next_id() -> u64 {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        COUNT.fetch_add(1, Ordering::Relaxed)
    }

    fn send(message: &ToMod) {
        let mut line = serde_json::to_vec(message).expect("messages are plain data");
        line.push(b'\n');
        std::io::stdout().lock().write_all(&line).or_log("write to the mod");
    }
}
