//! Everything that needs the person, gathered from where each wait lives.
//!
//! | Kind | Comes from |
//! |---|---|
//! | permission, question, plan | the requests that `sessions` keeps, and Claude Code's status files |
//! | handoff | the watcher's socket |
//! | prompt, failed | the board on which the windows' recorders post |
//! | done | the board on which [`hook`] posts |
//!
//! [`read`] gives the open entries once, and a [`Feed`] follows them. [`act`] answers one. Reading
//! starts no process, and the inbox has no state of its own, so an entry is there only while it is true.

mod act;
mod entry;
mod feed;
mod from_sessions;
pub mod hook;
mod keys;
mod line;
mod visible;

pub use act::{Action, act};
pub use entry::{Entry, Source};
pub use feed::{Feed, read};
pub use keys::allow_keys;
pub use line::{cut, line};
pub use visible::visible;
pub use waiting::{Item, Kind, Location};
