//! The `jsonl-tail` command.

use crate::aliases::{self, Alias};
use crate::places::{Places, full_name};
use anyhow::{Context, Result, bail, ensure};
use base::{Exit, OrExit};
use follow::{Follower, Start, Stop, Watcher};
use regex::bytes::Regex;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

/// How much is printed between looks at the clock and the other files.
const BATCH: usize = 1 << 20;
/// The most that one write holds under a cursor. A pipe takes this much whole or not at all, so a
/// kill while the reader lags finds the cursor exact.
const PIECE: usize = 4096;

const CANNOT_WRITE: &str = "cannot write the output";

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

struct Tail {
    /// Each with its name in the cursor.
    followers: Vec<(String, Follower)>,
    aliases: Vec<Alias>,
    places: Option<Places>,
    stop: Stop,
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
    follow::allow_many_files();
    let mut tail = Tail::open(args)?;
    tail.save()?;
    tail.print(out, deadline).and_then(|()| tail.save()).or_exit(Exit::Failed)?;
    Ok(ExitCode::SUCCESS)
}

impl Tail {
    fn open(args: Args) -> Result<Tail> {
        let follow = args.follow || args.until.is_some();
        let stop = if args.cursor.is_some() { Stop::deferring_signals()? } else { Stop::default() };
        let places = args.cursor.map(Places::open).transpose()?;
        let last_chance = !follow && places.is_none();
        let is_known = |path: &Path| {
            places.as_ref().is_some_and(|all| full_name(path).is_ok_and(|name| all.has(&name)))
        };
        let (paths, aliases) = aliases::set_apart(args.files, is_known)?;
        let mut followers = Vec::new();
        for path in paths {
            ensure!(path != Path::new("-"), "a pipe cannot be followed; name a file");
            // Resolving a path costs more than reading a short file.
            let name = if places.is_some() { full_name(&path)? } else { String::new() };
            let start = match places.as_ref().filter(|places| !places.is_new) {
                Some(places) => Start::After(places.of(&name)),
                None if args.from_start => Start::Beginning,
                None if last_chance && args.lines > 0 => Start::LastWithUnfinished(args.lines),
                None => Start::Last(args.lines),
            };
            let mut follower = Follower::open(&path, start)?;
            if let Start::LastWithUnfinished(count) = start
                && !follower.ends_in_newline()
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
        Ok(Tail { followers, aliases, places, stop, until: args.until, follow })
    }

    fn print(&mut self, out: &mut dyn Write, deadline: Option<Instant>) -> Result<()> {
        let mut watcher = Watcher::default();
        let mut caught_up = false;
        loop {
            let mut idle = true;
            for index in 0..self.followers.len() {
                // What the files held at first comes file by file; after that they take turns.
                loop {
                    let printed = self.print_batch(index, out)?;
                    self.settle(index, out)?;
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
            idle &= !self.follow_parted_aliases()?;
            self.followers.iter().for_each(|(_, follower)| watcher.watch(follower.path()));
            self.aliases.iter().for_each(|alias| watcher.watch(&alias.path));
            if idle && !self.stop.wait(&mut watcher, None, deadline)? {
                return Ok(());
            }
        }
    }

    /// Says whether any has come to name a file of its own.
    fn follow_parted_aliases(&mut self) -> Result<bool> {
        let count = self.followers.len();
        for mut alias in std::mem::take(&mut self.aliases) {
            if alias.has_parted(self.followers.iter().map(|(_, follower)| follower.path())) {
                let name = full_name(&alias.path)?;
                self.followers.push((name, Follower::open(alias.path, Start::Beginning)?));
            } else {
                self.aliases.push(alias);
            }
        }
        Ok(self.followers.len() > count)
    }

    fn print_batch(&mut self, index: usize, out: &mut dyn Write) -> Result<Printed> {
        let path = self.followers[index].1.path().to_owned();
        let (mut read, mut piece) = (0, 0);
        loop {
            if self.places.is_some() {
                let Some(next) = self.followers[index].1.peek()? else { break };
                let length = next.bytes.len() + 1;
                if piece + length > PIECE {
                    self.settle(index, out)?;
                    piece = 0;
                }
                piece += length;
            }
            let Some(line) = self.followers[index].1.next_line()? else { break };
            match line.check() {
                Err(why) => line.report(path.display(), &why),
                Ok(()) => {
                    line.write_to(out).context(CANNOT_WRITE)?;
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
        let last_chance = !self.follow && self.places.is_none();
        if let Some(line) = self.followers[index].1.unfinished().filter(|_| last_chance) {
            match is_complete(&line) {
                true => line.write_to(out).context(CANNOT_WRITE)?,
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

    /// Brings the output and the cursor into agreement on one file.
    fn settle(&mut self, index: usize, out: &mut dyn Write) -> Result<()> {
        out.flush().context(CANNOT_WRITE)?;
        let (name, follower) = &self.followers[index];
        self.places.iter_mut().try_for_each(|places| places.note(name, follower.positions()))?;
        if self.stop.is_signalled() {
            self.save()?;
            self.stop.obey_signal();
        }
        Ok(())
    }

    fn save(&mut self) -> Result<()> {
        let all = self.followers.iter().map(|(name, file)| (name.clone(), file.positions()));
        self.places.as_mut().map_or(Ok(()), |places| places.save(all))
    }
}

/// Whether a line with no newline is JSON that no further byte could be part of.
fn is_complete(line: &follow::Line) -> bool {
    !line.bytes.last().is_some_and(u8::is_ascii_digit) && line.check().is_ok()
}

fn ends_in_half_a_line(path: &Path) -> Result<bool> {
    let mut end = Follower::open(path, Start::Last(0))?;
    Ok(end.next_line()?.is_some() || end.unfinished().is_some_and(|line| !is_complete(&line)))
}
