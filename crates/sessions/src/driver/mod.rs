//! Acts on a session through its one driver.

mod delivery;
mod held;
mod mirror;
mod resume;
mod start;
mod through_mod;

pub use resume::{resume, resume_asking};
pub use start::start;
pub use through_mod::connect as bridge_of;

use crate::permission::Request;
use anyhow::{Result, bail};
use claude::Caller;
use claude::permission_request::Decision;
use claude::sessions::Session;
use std::time::Duration;

pub trait Driver {
    fn name(&self) -> &'static str;

    /// Why this session does not have a control; `None` if it does.
    fn lacks(&self, control: Control) -> Option<String>;

    /// How a control that the session has falls short.
    fn limit(&self, _: Control) -> Option<&'static str> {
        None
    }

    /// Succeeds only once the session shows the effect. Callers go through [`act`].
    fn perform(&self, caller: Caller, action: Action) -> Result<Report>;
}

/// What there is to say about an action that has succeeded.
#[derive(Debug, Default)]
pub struct Report {
    /// Such as that a prompt was queued.
    pub note: Option<String>,
    /// What a slash command printed.
    pub output: Option<String>,
}

impl Report {
    fn noting(note: impl Into<String>) -> Report {
        Report { note: Some(note.into()), output: None }
    }
}

/// The driver of a running session. It follows from how the session was started, so there is
/// never a second.
pub fn of(session: &Session) -> Box<dyn Driver + '_> {
    choose(session, ::held::Held::of(session))
}

/// As [`of`] for each session, and much quicker for many.
pub fn of_each(sessions: &[Session]) -> impl Iterator<Item = Box<dyn Driver + '_>> {
    let census = sessions.first().map(|any| ::held::Census::take(&any.config));
    sessions.iter().map(move |one| choose(one, census.as_ref().and_then(|all| all.held(one))))
}

fn choose(session: &Session, held: Option<::held::Held>) -> Box<dyn Driver + '_> {
    match held {
        Some(found) => Box::new(held::Holder(session, found)),
        None => Box::new(mirror::Mirror::of(session)),
    }
}

/// Performs an action, or refuses it with the driver's reason.
pub fn act(session: &Session, caller: Caller, action: Action) -> Result<Report> {
    let driver = of(session);
    let control = action.control();
    if let Some(reason) = driver.lacks(control) {
        bail!("{} is not available: {reason}", control.name());
    }
    driver.perform(caller, action)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    Watch,
    Prompt,
    Verdict,
    Interrupt,
    Mode,
    Model,
    Command,
    Attach,
    Resume,
}

impl Control {
    pub const ALL: [Control; 9] = {
        use Control::*;
        [Watch, Prompt, Verdict, Interrupt, Mode, Model, Command, Attach, Resume]
    };

    pub fn name(self) -> &'static str {
        match self {
            Control::Watch => "watch",
            Control::Prompt => "prompt",
            Control::Verdict => "verdict",
            Control::Interrupt => "interrupt",
            Control::Mode => "mode",
            Control::Model => "model",
            Control::Command => "command",
            Control::Attach => "attach",
            Control::Resume => "resume",
        }
    }
}

pub enum Action<'a> {
    Prompt {
        text: &'a str,
        patience: Duration,
    },
    Verdict {
        request_id: &'a str,
        /// Makes the decision once the request is known.
        decide: &'a dyn Fn(&Request) -> Result<Decision>,
        patience: Duration,
    },
    Interrupt,
    Mode(&'a str),
    Model(&'a str),
    Command(&'a str),
    Attach,
    Resume,
}

impl Action<'_> {
    pub fn control(&self) -> Control {
        match self {
            Action::Prompt { .. } => Control::Prompt,
            Action::Verdict { .. } => Control::Verdict,
            Action::Interrupt => Control::Interrupt,
            Action::Mode(_) => Control::Mode,
            Action::Model(_) => Control::Model,
            Action::Command(_) => Control::Command,
            Action::Attach => Control::Attach,
            Action::Resume => Control::Resume,
        }
    }
}
