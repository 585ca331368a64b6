//! Reads prompts from a file or from stdin, and never past a timeout or a signal.

use super::source::Source;
use crate::limits::Limits;
use anyhow::{Context, Result, anyhow, ensure};
use claude::interactive::prompt::LONGEST;
use rustix::event::{PollFd, PollFlags};
use std::io::{self, BufRead, BufReader, IsTerminal, Read};
use std::path::Path;
use std::time::{Duration, Instant};

/// As long as `claude -p` gives a silent stdin when it has an argument.
const SILENCE: Duration = Duration::from_secs(3);
/// Room for a byte order mark and a last line end.
const LONGEST_FILE: u64 = LONGEST as u64 + 8;
const LONGEST_LINE: u64 = 8 << 20;
const BOM: char = '\u{feff}';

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
        "{name} is over 3 MiB; name the file in a shorter prompt"
    );
    ensure!(
        !matches!(bytes[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]),
        "{name} is UTF-16, not UTF-8; save it as UTF-8"
    );
    // A log or a diff may hold a piece of a binary file, or a line in an older encoding.
    Ok(String::from_utf8(bytes).unwrap_or_else(|mixed| {
        base::note(format_args!("{name} has bytes that are not UTF-8; they are sent as U+FFFD"));
        String::from_utf8_lossy(mixed.as_bytes()).into_owned()
    }))
}

/// The argument and stdin, joined as `claude -p` joins them.
pub fn given(argument: Option<String>, limits: &Limits) -> Result<String> {
    if io::stdin().is_terminal() {
        return Ok(argument.unwrap_or_default());
    }
    let stdin = Source::stdin(limits)?;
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
    let mut prompt = if path == Path::new("-") {
        text(Source::stdin(limits)?, "stdin")?
    } else {
        let name = path.display().to_string();
        let file = Source::open(path, limits).with_context(|| format!("cannot read {name}"))?;
        let prompt = text(file, &name)?;
        let (mut stdin, soon) =
            (Source::stdin(limits)?, Instant::now() + Duration::from_millis(50));
        let is_piped = !io::stdin().is_terminal()
            && !path.starts_with("/dev")
            && stdin.is_ready_by(Some(soon))?;
        ensure!(
            !is_piped || stdin.read(&mut [0]).unwrap_or(0) == 0,
            "--input-file and a prompt on stdin exclude each other; add < /dev/null"
        );
        prompt
    };
    prompt.drain(..if prompt.starts_with(BOM) { BOM.len_utf8() } else { 0 });
    let end = ["\r\n", "\n"].into_iter().find(|end| prompt.ends_with(end));
    prompt.truncate(prompt.len() - end.map_or(0, str::len));
    Ok(prompt)
}

/// The prompts of `--input-format stream-json`, each as it comes.
pub fn lines(limits: &Limits) -> Result<impl Iterator<Item = Result<String>>> {
    let (mut stdin, mut number) = (BufReader::new(Source::stdin(limits)?), 0);
    Ok(std::iter::from_fn(move || {
        loop {
            number += 1;
            let mut line = String::new();
            let prompt = match stdin.by_ref().take(LONGEST_LINE).read_line(&mut line) {
                Ok(0) => return None,
                Ok(read) if read as u64 == LONGEST_LINE => {
                    Err(anyhow!("it is over 8 MiB; put the text in a file and name that"))
                }
                Ok(_) if line.trim().is_empty() => continue,
                Ok(_) => claude::print::prompt_in(line.trim_start_matches(BOM)),
                Err(error) => Err(error.into()),
            };
            return Some(prompt.with_context(|| format!("line {number} of stdin")));
        }
    }))
}
