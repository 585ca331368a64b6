//! Yes-or-no questions. Anything but a yes is a no.

use anyhow::Result;
use claude::Caller;
use std::io::{self, BufRead, Write};
use std::os::fd::AsFd;

pub fn confirm(question: &str, out: &mut dyn Write) -> Result<bool> {
    out.flush()?;
    write!(io::stderr(), "{question} [y/N] ")?;
    let mut answer = Vec::new();
    if io::stdin().lock().read_until(b'\n', &mut answer)? == 0 {
        writeln!(io::stderr())?;
    }
    Ok(matches!(&answer.trim_ascii().to_ascii_lowercase()[..], b"y" | b"yes"))
}

/// Whether the person would see a question and could type the answer. The agent's calls have
/// terminals too, and a job in the background would be stopped by reading.
pub fn person_is_here() -> bool {
    let is_ours = |terminal| rustix::termios::tcgetpgrp(terminal) == Ok(rustix::process::getpgrp());
    let (input, output, errors) = (io::stdin(), io::stdout(), io::stderr());
    [input.as_fd(), output.as_fd(), errors.as_fd()].into_iter().all(is_ours)
        && Caller::require_person("answers").is_ok()
}
