//! Carries permission requests out of a session, and verdicts back in.
//!
//! Whoever can answer for the session (the hook, or the channel) files a [`Request`] in the
//! [`Store`] and waits on a socket beside it. There is no daemon.

pub mod answer;
mod calls;
mod guard;
pub mod hook;
pub(crate) mod serve;
mod store;
mod verdict;

pub use guard::require_person;
pub use store::{Listening, Request, Route, State, Store};
pub use verdict::give_verdict;
