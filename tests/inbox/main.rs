//! `ct-inbox`, `claude-term status` and notifications, end to end.

#[path = "../handoff/support.rs"]
#[allow(dead_code)]
mod handoffs;

mod claude_code;
mod dashboard;
mod items;
mod notifications;
mod soak;
mod support;
