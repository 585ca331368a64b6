//! Durations on the command line, and waiting on descriptors until a deadline.

use rustix::event::{PollFd, PollFlags, Timespec};
use std::io;
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

/// A year: far beyond any real wait, and safe to add to an `Instant`.
const LONGEST: f64 = 365.0 * 86_400.0;

/// A clap value parser for `SEC`.
pub fn seconds(text: &str) -> Result<Duration, String> {
    match text.parse::<f64>() {
        Ok(seconds) if seconds > 0.0 => Ok(Duration::from_secs_f64(seconds.min(LONGEST))),
        _ => Err("give a number of seconds above 0, such as 30 or 0.5".to_owned()),
    }
}

/// Blocks until a descriptor is ready, a signal comes or the deadline passes.
pub fn poll_until(fds: &mut [PollFd], deadline: Option<Instant>) -> io::Result<()> {
    // macOS takes the timeout as an int of milliseconds; callers loop, so a day will do.
    let left = |at: Instant| at.saturating_duration_since(Instant::now());
    let timeout = deadline.map(|at| left(at).min(Duration::from_secs(86_400)));
    let timeout = timeout.and_then(|left| Timespec::try_from(left).ok());
    match rustix::event::poll(fds, timeout.as_ref()) {
        Ok(_) | Err(rustix::io::Errno::INTR) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

/// Waits for one descriptor, also through signals, or fails with `TimedOut`. What is ready at the
/// deadline still counts.
pub fn wait_until_ready(fd: PollFd, deadline: Option<Instant>) -> io::Result<()> {
    let mut fds = [fd];
    loop {
        poll_until(&mut fds, deadline)?;
        if !fds[0].revents().is_empty() {
            return Ok(());
        }
        if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return Err(io::ErrorKind::TimedOut.into());
        }
    }
}

pub fn wait_until_readable(fd: impl AsFd, deadline: Instant) -> io::Result<()> {
    wait_until_ready(PollFd::new(&fd, PollFlags::IN), Some(deadline))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_positive_numbers_are_seconds() {
        assert_eq!(seconds("0.5"), Ok(Duration::from_millis(500)));
        assert_eq!(seconds("1e99"), Ok(Duration::from_secs_f64(LONGEST)));
        for bad in ["0", "-1", "nan", "5s", ""] {
            assert!(seconds(bad).is_err(), "{bad}");
        }
    }
}
