//! Why a run gave no result.

use base::Exit;
use std::fmt;

/// A run that gave no [`Outcome`](crate::Outcome). An API error or a limit is an outcome.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Error {
    /// What sort of failure it is.
    pub kind: ErrorKind,
    /// The cause and the next step.
    pub message: String,
    /// The session, if it got as far as having an id.
    pub session_id: Option<String>,
    /// What the session showed last.
    pub screen: Option<String>,
}

/// The sorts of [`Error`], one for each exit code of the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// A wrong call or a missing program: the model got no prompt.
    Refused,
    /// A start-up dialog, or Claude Code's exit.
    Failed,
    /// One of the two timeouts.
    TimedOut,
    /// A [`Canceller`](crate::Canceller) ended it.
    Cancelled,
}

impl Error {
    pub(crate) fn exit(&self) -> Exit {
        match self.kind {
            ErrorKind::Refused => Exit::Refused,
            ErrorKind::Failed => Exit::Failed,
            ErrorKind::TimedOut => Exit::OutOfTime,
            ErrorKind::Cancelled => Exit::Interrupted,
        }
    }
}

impl From<anyhow::Error> for Error {
    fn from(error: anyhow::Error) -> Error {
        let kind = match Exit::of(&error) {
            Exit::Refused => ErrorKind::Refused,
            Exit::Failed | Exit::Lost => ErrorKind::Failed,
            Exit::OutOfTime => ErrorKind::TimedOut,
            Exit::Interrupted => ErrorKind::Cancelled,
        };
        Error { kind, message: format!("{error:#}"), session_id: None, screen: None }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
