//! `jsonl-tail` and `ct-mirror`, end to end.

mod channel;
mod filter;
mod live;
mod prompts;
mod sessions;
mod stored;
mod tail;
mod verdicts;
mod watching;
mod with_mod;
