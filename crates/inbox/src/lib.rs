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
mod line;

pub use act::{Action, act};
pub use entry::{Entry, Source};
pub use feed::{Feed, read};
pub use handoff::AttachHint;
pub use line::{cut, line};
pub use waiting::{Item, Kind, Location};

/// What ct-route called before the recorder told the person.
pub struct Herald(AttachHint);

impl Herald {
    pub fn of(window: &windows::Window) -> Herald {
        Herald(AttachHint::of(window))
    }
    pub fn call_after(&self, delay: std::time::Duration, _: &str) {
        self.0.give_after(delay)
    }
    pub fn on_prompt(&self, _: &windows::Prompt) {
        self.0.give_after(std::time::Duration::ZERO)
    }
    pub fn on_output(&self, text: &str) {
        self.0.on_output(text)
    }
    pub fn on_end(&self, _: &windows::client::End) {}
}
