//! `handoff-exec` and the ways in which the person is told, end to end.

#[path = "../routing/support.rs"]
#[allow(dead_code)]
mod routing;

mod attended;
mod claude_code;
mod faults;
mod journal;
mod kills;
mod lasting;
mod questions;
mod remote;
mod routed;
mod service;
mod sudo;
mod support;
mod telling;
mod window;
