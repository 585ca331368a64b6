//! Carries permission requests out of a session, and verdicts back in.
//!
//! Whoever can answer for the session (the hook, the channel or the mod's bridge) files a
//! [`Request`] in the [`Store`], and a [`Waiter`] listens on a socket beside it. [`give_verdict`]
//! connects to that socket. There is no daemon.

pub mod answer;
mod calls;
pub mod hook;
mod request;
mod store;
mod verdict;
mod waiter;

pub use request::{Request, RequestKind, Route, State, fields};
pub use store::{Listening, Store};
pub use verdict::give_verdict;
pub use waiter::{Asking, Waiter};
