//! The window tools, end to end, with real tmux and real shells.

mod claude_code;
mod faults;
mod habits;
mod keys;
mod lasting;
mod manage;
mod output;
mod person;
mod prompts;
mod read_send;
mod readers;
mod seeing;
mod shells;
mod soak;
mod stuck;
mod support;
mod typed;
mod waiting;
