//! Reads prompts from a file or from stdin, and never past a timeout or a signal.

use crate::limits::Limits;
use anyhow::{Context, Result, anyhow, ensure};
use claude::interactive::prompt::LONGEST;
use rustix::event::{PollFd, PollFlags};
use rustix::fs::{Mode, OFlags};
use std::io::{self, BufRead, BufReader, IsTerminal, Read};
use std::os::fd::AsFd;
use std::path::Path;
use std::time::{Duration, Instant};

/// As long as `claude -p` gives a silent stdin when it has an argument.
const SILENCE: Duration = Duration::from_secs(3);
/// Room for a byte order mark and carriage returns; and in a JSON line, for escapes.
const LONGEST_FILE: u64 = 2 * LONGEST as u64 + 8;
const LONGEST_LINE: u64 = 8 * LONGEST as u64;

/// Any source, which may be a pipe, read unbuffered and within the run's limits.
struct Limited<'a, F>(F, &'a Limits);

impl<F: AsFd> Limited<'_, F> {
    fn is_ready_by(&self, by: Option<Instant>) -> io::Result<bool> {
        let Limited(source, limits) = self;
        loop {
            let mut fds = [source.as_fd(), limits.canceller.descriptor()]
                .map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN));
            base::time::poll_until(&mut fds, by.into_iter().chain(limits.deadline).min())?;
            limits.check().map_err(io::Error::other)?;
            let is_ready = !fds[0].revents().is_empty();
            if is_ready || by.is_some_and(|by| Instant::now() >= by) {
                return Ok(is_ready);
            }
        }
    }
}

impl<F: AsFd> Read for Limited<'_, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.is_ready_by(None)?;
        Ok(rustix::io::read(&self.0, buffer)?)
    }
}

/// Whether stdin has something to read, or soon will.
pub fn is_fed() -> bool {
    let stdin = io::stdin();
    !stdin.is_terminal()
        && base::time::poll_until(
            &mut [PollFd::new(&stdin, PollFlags::IN)],
            Some(Instant::now() + SILENCE),
        )
        .is_ok()
        && rustix::io::ioctl_fionread(&stdin).is_ok_and(|waiting| waiting > 0)
}

fn text(source: impl Read, name: &str) -> Result<String> {
    let mut bytes = Vec::new();
    source
        .take(LONGEST_FILE + 1)
        .read_to_end(&mut bytes)
        .with_context(|| format!("cannot read {name}"))?;
    ensure!(
        bytes.len() as u64 <= LONGEST_FILE,
        "{name} is over 1 MiB; name the file in a shorter prompt"
    );
    let text = String::from_utf8(bytes)
        .ok()
        .with_context(|| format!("{name} is not UTF-8; save it as UTF-8"))?;
    Ok(text.strip_prefix('\u{feff}').map(str::to_owned).unwrap_or(text))
}

/// The argument and stdin, joined as `claude -p` joins them.
pub fn given(argument: Option<String>, limits: &Limits) -> Result<String> {
    let stdin = Limited(io::stdin(), limits);
    if io::stdin().is_terminal() {
        return Ok(argument.unwrap_or_default());
    }
    if !stdin.is_ready_by(argument.is_some().then(|| Instant::now() + SILENCE))? {
        base::note(
            "stdin gave nothing in 3 s, so the prompt is the argument alone; add < /dev/null to skip the wait",
        );
        return Ok(argument.unwrap_or_default());
    }
    let parts = [argument.unwrap_or_default(), text(stdin, "stdin")?];
    Ok(parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n"))
}

pub fn file(path: &Path, limits: &Limits) -> Result<String> {
    let mut stdin = Limited(io::stdin(), limits);
    let mut prompt = if path == Path::new("-") {
        text(stdin, "stdin")?
    } else {
        let name = path.display().to_string();
        // Opening a named pipe would wait for its writer.
        let file = rustix::fs::open(path, OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty());
        let file = file.with_context(|| format!("cannot read {name}"))?;
        let prompt = text(Limited(file, limits), &name)?;
        let soon = Instant::now() + Duration::from_millis(50);
        let is_piped = !io::stdin().is_terminal()
            && !path.starts_with("/dev")
            && stdin.is_ready_by(Some(soon))?;
        ensure!(
            !is_piped || stdin.read(&mut [0]).unwrap_or(0) == 0,
            "--input-file and a prompt on stdin exclude each other; add < /dev/null"
        );
        prompt
    };
    let end = ["\r\n", "\n"].into_iter().find(|end| prompt.ends_with(end));
    prompt.truncate(prompt.len() - end.map_or(0, str::len));
    Ok(prompt)
}

/// The prompts of `--input-format stream-json`, each as it comes.
pub fn lines(limits: &Limits) -> impl Iterator<Item = Result<String>> {
    let (mut stdin, mut number) = (BufReader::new(Limited(io::stdin(), limits)), 0);
    std::iter::from_fn(move || {
        loop {
            number += 1;
            let mut line = String::new();
            let prompt = match stdin.by_ref().take(LONGEST_LINE).read_line(&mut line) {
                Ok(0) => return None,
                Ok(read) if read as u64 == LONGEST_LINE => {
                    Err(anyhow!("it is over 8 MiB; put the text in a file and name that"))
                }
                Ok(_) if line.trim().is_empty() => continue,
                Ok(_) => claude::print::prompt_in(line.trim_start_matches('\u{feff}')),
                Err(error) => Err(error.into()),
            };
            return Some(prompt.with_context(|| format!("line {number} of stdin")));
        }
    })
}
