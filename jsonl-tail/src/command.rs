//! The `jsonl-tail` command.

use crate::{Cursor, Follower, Position, Start, Stop, Watcher};
use anyhow::{Result, bail, ensure};
use base::{Exit, OrExit};
use regex::bytes::Regex;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashSet};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

/// How much is printed between looks at the clock, the signals and the cursor.
const BATCH: usize = 1 << 20;

const EXAMPLES: &str = "Examples:
  jsonl-tail -f app.jsonl | jq .level
  jsonl-tail --from-start --cursor app.cursor app.jsonl      only what is new since the last run
  jsonl-tail -n 0 --until '\"ready\":true' -t 30 app.jsonl     wait for a line

Exit codes: 0 done or matched, 1 failed, 2 wrong call, 124 out of time.";

/// Follow JSON Lines files: whole lines only, each once
#[derive(clap::Parser)]
#[command(name = "jsonl-tail", version, after_help = EXAMPLES)]
pub struct Args {
    /// Start with the last N lines of each file
    #[arg(short = 'n', long, value_name = "N", default_value_t = 10)]
    lines: u64,
    /// Start with the first line
    #[arg(long, conflicts_with = "lines")]
    from_start: bool,
    /// Keep printing new lines, through truncation and rotation; wait for a missing file
    #[arg(short, long)]
    follow: bool,
    /// Remember the place in FILE; if it exists, start there instead
    #[arg(long, value_name = "FILE")]
    cursor: Option<PathBuf>,
    /// Follow, and exit after the first line that matches
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    until: Option<Regex>,
    /// Give up after this long, with exit 124
    #[arg(short, long, value_name = "SEC", value_parser = base::time::seconds)]
    timeout: Option<Duration>,
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
}

/// What a cursor file holds, by each file's full name.
#[derive(Default, Serialize, Deserialize)]
struct Places {
    files: BTreeMap<String, Vec<Position>>,
}

struct Tail {
    followers: Vec<(String, Follower)>,
    cursor: Option<(Cursor, Places)>,
    until: Option<Regex>,
    follow: bool,
}

enum Printed {
    Batch,
    Everything,
    Match,
}

pub fn run(args: Args, out: &mut dyn Write) -> Result<ExitCode> {
    let deadline = args.timeout.map(|timeout| Instant::now() + timeout);
    let stop = if args.cursor.is_some() { Stop::deferring_signals()? } else { Stop::default() };
    let mut tail = Tail::open(args)?;
    tail.save()?;
    tail.print(out, &stop, deadline).or_exit(Exit::Failed)?;
    Ok(ExitCode::SUCCESS)
}

impl Tail {
    fn open(args: Args) -> Result<Tail> {
        let follow = args.follow || args.until.is_some();
        let (cursor, saved) = args.cursor.map(Cursor::open::<Places>).transpose()?.unzip();
        let saved = saved.flatten();
        let last_chance = !follow && cursor.is_none();
        let (mut followers, mut names) = (Vec::new(), HashSet::new());
        for path in args.files {
            ensure!(path != Path::new("-"), "a pipe cannot be followed; name a file");
            let name = full_name(&path)?;
            if !names.insert(path.canonicalize().unwrap_or(name.clone().into())) {
                continue;
            }
            let start = match &saved {
                Some(saved) => Start::After(saved.files.get(&name).map_or(&[], Vec::as_slice)),
                None if args.from_start => Start::Beginning,
                None if last_chance && args.lines > 0 => Start::LastWithUnfinished(args.lines),
                None => Start::Last(args.lines),
            };
            let mut follower = Follower::open(&path, start)?;
            if let Start::LastWithUnfinished(count) = start
                && ends_in_half_a_line(&path)?
            {
                follower = Follower::open(&path, Start::Last(count))?;
            }
            if !follow && !follower.exists() {
                bail!("{} does not exist; add -f to wait for it", path.display());
            }
            followers.push((name, follower));
        }
        if last_chance && args.lines == 0 {
            followers.clear();
        }
        let cursor = cursor.map(|cursor| (cursor, saved.unwrap_or_default()));
        Ok(Tail { followers, cursor, until: args.until, follow })
    }

    fn print(&mut self, out: &mut dyn Write, stop: &Stop, deadline: Option<Instant>) -> Result<()> {
        let mut watcher = Watcher::default();
        let mut caught_up = false;
        loop {
            let mut idle = true;
            for index in 0..self.followers.len() {
                // What the files held at first comes file by file; after that they take turns.
                loop {
                    let printed = self.print_batch(index, out)?;
                    out.flush()?;
                    self.save()?;
                    stop.obey_signal();
                    match printed {
                        Printed::Match => return Ok(()),
                        Printed::Everything => break,
                        Printed::Batch => self.check(deadline)?,
                    }
                    idle = false;
                    if caught_up {
                        break;
                    }
                }
            }
            if !self.follow {
                return Ok(());
            }
            caught_up = true;
            self.check(deadline)?;
            self.followers.iter().for_each(|(_, follower)| watcher.watch(follower.path()));
            if idle && !stop.wait(&mut watcher, None, deadline)? {
                return Ok(());
            }
        }
    }

    fn print_batch(&mut self, index: usize, out: &mut dyn Write) -> Result<Printed> {
        let (_, follower) = &mut self.followers[index];
        let (path, mut read) = (follower.path().to_owned(), 0);
        while let Some(line) = follower.next_line()? {
            match line.check() {
                Err(why) => line.report(path.display(), &why),
                Ok(()) => {
                    line.write_to(out)?;
                    if self.until.as_ref().is_some_and(|until| until.is_match(line.bytes)) {
                        return Ok(Printed::Match);
                    }
                }
            }
            read += line.bytes.len();
            if read >= BATCH {
                return Ok(Printed::Batch);
            }
        }
        // Nothing will come back for this line, and editors often save without a last newline.
        if let Some(line) = follower.unfinished().filter(|_| !self.follow && self.cursor.is_none())
        {
            match is_complete(&line) {
                true => line.write_to(out)?,
                false => line.report(path.display(), "the last line is unfinished"),
            }
        }
        Ok(Printed::Everything)
    }

    fn check(&self, deadline: Option<Instant>) -> Result<()> {
        if deadline.is_none_or(|deadline| Instant::now() < deadline) {
            return Ok(());
        }
        Err(Exit::OutOfTime.because(match &self.until {
            Some(until) => format!("out of time with no line matching {until}; try a longer -t"),
            None => "out of time; try a longer -t".to_owned(),
        }))
    }

    fn save(&mut self) -> Result<()> {
        let Some((cursor, places)) = &mut self.cursor else { return Ok(()) };
        for (name, follower) in &self.followers {
            places.files.insert(name.clone(), follower.positions());
        }
        cursor.save(places)
    }
}

/// Whether a line with no newline is JSON that no further byte could be part of.
fn is_complete(line: &crate::Line) -> bool {
    !line.bytes.last().is_some_and(u8::is_ascii_digit) && line.check().is_ok()
}

fn ends_in_half_a_line(path: &Path) -> Result<bool> {
    let mut end = Follower::open(path, Start::Last(0))?;
    Ok(end.next_line()?.is_some() || end.unfinished().is_some_and(|line| !is_complete(&line)))
}

/// The same from any directory. The file itself may be a link that rotation points elsewhere.
fn full_name(path: &Path) -> Result<String> {
    let path = std::path::absolute(path)?;
    let resolved = path
        .ancestors()
        .skip(1)
        .find_map(|dir| Some(dir.canonicalize().ok()?.join(path.strip_prefix(dir).ok()?)));
    Ok(resolved.unwrap_or(path).to_string_lossy().into_owned())
}
