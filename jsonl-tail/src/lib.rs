//! `jsonl-tail`: prints the lines of JSON Lines files as they grow, whole and each once.
//!
//! The `follow` crate does the reading. This one adds several files at a time, their shared
//! cursor, and `--until`.

mod aliases;
mod command;
mod places;

pub use command::{Args, run};
