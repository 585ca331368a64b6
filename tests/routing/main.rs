//! Routing: first with ct-route called as Claude Code calls it, then in the real Claude Code.

mod assignments;
mod calls;
mod claude_code;
mod permissions;
mod refusals;
mod support;
