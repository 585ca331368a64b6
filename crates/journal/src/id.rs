//! A record's name: the millisecond of its start, and three digits that tell writers apart.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::fmt;
use std::str::FromStr;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

const RADIX: u64 = 36;
const DIGITS: u32 = 11;
const WRITERS: u64 = RADIX.pow(3);
/// Keeps one process's ids away from those of the next few pids. It shares no factor with 36.
const STRIDE: u64 = 7919;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(u64);

impl Id {
    pub(crate) fn at(time: SystemTime) -> Id {
        static MADE: AtomicU64 = AtomicU64::new(0);
        let writer = u64::from(std::process::id()) + STRIDE * MADE.fetch_add(1, Ordering::Relaxed);
        let milliseconds = time.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64;
        Id(milliseconds * WRITERS + writer % WRITERS)
    }

    pub(crate) fn time(self) -> SystemTime {
        UNIX_EPOCH + Duration::from_millis(self.0 / WRITERS)
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let digit = |place| char::from_digit((self.0 / RADIX.pow(place) % RADIX) as u32, 36);
        f.pad(&(0..DIGITS).rev().filter_map(digit).collect::<String>())
    }
}

impl FromStr for Id {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Id, Self::Err> {
        let number = u64::from_str_radix(text, 36).ok().filter(|_| text.len() == DIGITS as usize);
        number
            .map(Id)
            .ok_or("an id is 11 letters and digits; `ct-log` prints one before each command")
    }
}

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(self)
    }
}

impl<'a> Deserialize<'a> for Id {
    fn deserialize<D: Deserializer<'a>>(from: D) -> Result<Id, D::Error> {
        String::deserialize(from)?.parse().map_err(serde::de::Error::custom)
    }
}
