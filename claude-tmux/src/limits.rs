//! What ends a run from outside: its canceller and its timeouts.

use crate::Canceller;
use anyhow::Result;
use base::Exit;
use std::time::{Duration, Instant};

#[derive(Clone)]
pub struct Limits {
    pub canceller: Canceller,
    pub deadline: Option<Instant>,
    pub no_progress: Option<Duration>,
}

impl Limits {
    pub fn check(&self) -> Result<()> {
        if self.canceller.is_cancelled() {
            return Err(Limits::interrupted());
        }
        let is_late = self.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        if is_late { Err(Limits::timed_out()) } else { Ok(()) }
    }

    pub fn interrupted() -> anyhow::Error {
        Exit::Interrupted.because("the run was interrupted")
    }

    pub fn timed_out() -> anyhow::Error {
        Exit::OutOfTime.because("the run timed out; raise --timeout, or go on with --resume")
    }
}
