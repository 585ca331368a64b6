//! The exit codes of the contract, and errors that carry one.

use std::fmt;
use std::process::ExitCode;
use std::sync::{Mutex, PoisonError};

/// What this process exits with in place of [`Exit::Refused`].
static REFUSAL: Mutex<Exit> = Mutex::new(Exit::Refused);

/// Call it just before a command or prompt is sent off. From then on, an error that would exit 2,
/// which says that nothing was run and so invites a second run, exits with `instead`.
pub fn may_have_started(instead: Exit) {
    *REFUSAL.lock().unwrap_or_else(PoisonError::into_inner) = instead;
}

/// Takes back [`may_have_started`], on proof that the command has not run and never will.
pub fn did_not_start() {
    may_have_started(Exit::Refused);
}

/// Why a tool gave up. An error that names none is `Refused`, until [`may_have_started`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Failed = 1,
    /// A refusal or a wrong call: nothing was done.
    Refused = 2,
    OutOfTime = 124,
    /// The window is gone; the command may have run.
    Lost = 125,
    Interrupted = 130,
}

impl Exit {
    /// An error that ends the tool with this code. Word it as `cause; next step`.
    pub fn because(self, message: impl fmt::Display) -> anyhow::Error {
        Failure { exit: self, message: message.to_string() }.into()
    }

    pub fn of(error: &anyhow::Error) -> Exit {
        error.downcast_ref::<Failure>().map_or(Exit::Refused, |failure| failure.exit)
    }

    /// The code that the process ends with, given whether its command may have started.
    pub(crate) fn at_the_end(self) -> Exit {
        match self {
            Exit::Refused => *REFUSAL.lock().unwrap_or_else(PoisonError::into_inner),
            other => other,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> ExitCode {
        ExitCode::from(exit as u8)
    }
}

pub trait OrExit<T> {
    /// Gives the error an exit code, unless it has one.
    fn or_exit(self, exit: Exit) -> anyhow::Result<T>;
}

impl<T, E: Into<anyhow::Error>> OrExit<T> for Result<T, E> {
    fn or_exit(self, exit: Exit) -> anyhow::Result<T> {
        self.map_err(|error| {
            let error = error.into();
            if error.is::<Failure>() { error } else { exit.because(format_args!("{error:#}")) }
        })
    }
}

#[derive(Debug)]
struct Failure {
    exit: Exit,
    message: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}

#[cfg(test)]
mod tests {
    use super::*;
    use anyhow::{Context, anyhow};

    #[test]
    fn nothing_is_a_refusal_once_a_command_may_have_started() {
        let code = |error| crate::report(&error);
        may_have_started(Exit::Lost);
        assert_eq!(code(anyhow!("untagged")), ExitCode::from(125));
        assert_eq!(code(Exit::Refused.because("tagged")), ExitCode::from(125));
        assert_eq!(code(Exit::OutOfTime.because("late")), ExitCode::from(124));
        did_not_start();
        assert_eq!(code(anyhow!("untagged")), ExitCode::from(2));
    }

    #[test]
    fn the_first_code_given_survives_context_and_later_tags() {
        let tagged: anyhow::Result<()> = Err(Exit::OutOfTime.because("late"));
        let error = tagged.context("waiting").or_exit(Exit::Lost).unwrap_err();
        assert_eq!(Exit::of(&error), Exit::OutOfTime);
        assert_eq!(format!("{error:#}"), "waiting: late");
        assert_eq!(Exit::of(&anyhow!("plain")), Exit::Refused);
    }
}
