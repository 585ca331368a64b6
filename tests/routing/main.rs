//! Routing: first with ct-route called as Claude Code calls it, then in the real Claude Code.

mod activity;
mod agent;
mod calls;
mod claude_code;
mod cost;
mod permissions;
mod questions;
mod refusals;
mod same;
mod soak;
mod support;
mod variables;
