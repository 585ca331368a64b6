//! `ct-mirror`: follows and answers a running Claude Code session.
//!
//! This crate is the command line and what it prints. The `sessions` crate does the work.

mod bridge;
mod commands;

pub use commands::{Args, run};
