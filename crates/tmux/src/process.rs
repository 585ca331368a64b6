//! Runs the `tmux` program within a time limit. A server that is stopped, or out of descriptors,
//! lets a client connect and then never answers.

use anyhow::{Result, anyhow};
use rustix::event::{PollFd, PollFlags};
use std::fmt;
use std::io::ErrorKind;
use std::os::fd::OwnedFd;
use std::process::{Command, Output, Stdio};
use std::time::Instant;

/// The error of a call that ran out of time. The server may yet carry it out.
#[derive(Debug)]
pub struct NoAnswer;

impl fmt::Display for NoAnswer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(
            "the tmux server does not answer; if it is stopped, resume it with `kill -CONT`, and if \
             it is out of descriptors, close some windows",
        )
    }
}

impl std::error::Error for NoAnswer {}

pub fn output_of(tmux: &mut Command, deadline: Instant) -> Result<Output> {
    tmux.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut client = tmux.spawn().map_err(|error| match error.kind() {
        ErrorKind::NotFound => anyhow!("tmux is not on PATH; install tmux 3.2 or newer"),
        _ => anyhow!("cannot start tmux: {error}"),
    })?;
    let pipes = [client.stdout.take().map(OwnedFd::from), client.stderr.take().map(OwnedFd::from)];
    let printed = read_to_end(pipes, deadline);
    if printed.is_err() {
        client.kill()?;
    }
    let status = client.wait()?;
    let [stdout, stderr] = printed?;
    Ok(Output { status, stdout, stderr })
}

fn read_to_end(mut pipes: [Option<OwnedFd>; 2], deadline: Instant) -> Result<[Vec<u8>; 2]> {
    let (mut printed, mut chunk) = ([Vec::new(), Vec::new()], [0; 16 << 10]);
    while pipes.iter().any(Option::is_some) {
        let mut fds =
            Vec::from_iter(pipes.iter().flatten().map(|pipe| PollFd::new(pipe, PollFlags::IN)));
        base::time::poll_until(&mut fds, Some(deadline))?;
        let ready = Vec::from_iter(fds.iter().map(|fd| !fd.revents().is_empty()));
        if !ready.contains(&true) && Instant::now() >= deadline {
            return Err(NoAnswer.into());
        }
        let open = pipes.iter_mut().zip(&mut printed).filter(|(pipe, _)| pipe.is_some());
        for ((pipe, bytes), _) in open.zip(ready).filter(|(_, ready)| *ready) {
            match pipe.as_ref().map(|pipe| rustix::io::read(pipe, &mut chunk)) {
                Some(Ok(count @ 1..)) => bytes.extend(&chunk[..count]),
                _ => *pipe = None,
            }
        }
    }
    Ok(printed)
}
