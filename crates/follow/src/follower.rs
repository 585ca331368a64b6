//! The lines of one path, through truncation, rotation and absence. It never blocks.

use crate::lines::{Line, Lines};
use crate::rotated;
use crate::source::{Position, Read, Source};
use anyhow::{Context, Result};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use std::path::{Path, PathBuf};
use std::{fs, io};

/// Where to begin in a file that exists. One that appears later is read from its start.
#[derive(Clone, Copy, Debug)]
pub enum Start<'a> {
    Beginning,
    /// The last whole lines; `Last(0)` gives only what is still to come.
    Last(u64),
    /// As `Last`, counting a last line that has no newline.
    LastWithUnfinished(u64),
    /// Where [`Follower::positions`] said that an earlier reader stood.
    After(&'a [Position]),
}

/// Lifts this process's limit on open files as far as it goes: every follower keeps its own open.
pub fn allow_many_files() {
    let most = getrlimit(Resource::Nofile).maximum;
    // macOS reports no limit, and refuses that.
    let current = most.or(Some(10_240));
    let _ = setrlimit(Resource::Nofile, Rlimit { current, maximum: most });
}

pub struct Follower {
    path: PathBuf,
    current: Option<Source>,
    /// Files rotated away, oldest first. The newest stays open, since its writer may go on a while.
    rotated: Vec<Source>,
}

impl Follower {
    pub fn open(path: impl Into<PathBuf>, start: Start) -> Result<Follower> {
        let mut follower = Follower { path: path.into(), current: None, rotated: Vec::new() };
        follower.begin(start).with_context(|| follower.cannot_read())?;
        Ok(follower)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Follows another path from now on. If it is the same file under a new name, nothing repeats.
    pub fn moved_to(&mut self, path: impl Into<PathBuf>) {
        self.path = path.into();
    }

    /// Whether there is or was a file to read.
    pub fn exists(&self) -> bool {
        self.sources().next().is_some()
    }

    pub fn ends_in_newline(&self) -> bool {
        self.current.as_ref().is_some_and(Source::ends_in_newline)
    }

    /// The next whole line; `None` when there is none for now.
    pub fn next_line(&mut self) -> Result<Option<Line<'_>>> {
        Ok(self.ready()?.and_then(Lines::take))
    }

    /// As [`Follower::next_line`], but the line stays to be taken.
    pub fn peek(&mut self) -> Result<Option<Line<'_>>> {
        Ok(self.ready()?.and_then(|lines| lines.peek()))
    }

    /// What follows the file's last newline, once every whole line is taken.
    pub fn unfinished(&self) -> Option<Line<'_>> {
        self.current.as_ref()?.lines.unfinished()
    }

    /// The place just past the last line taken.
    pub fn positions(&self) -> Vec<Position> {
        self.sources().map(Source::position).collect()
    }

    fn sources(&self) -> impl Iterator<Item = &Source> {
        self.rotated.iter().chain(&self.current)
    }

    fn sources_mut(&mut self) -> impl Iterator<Item = &mut Source> {
        self.rotated.iter_mut().chain(&mut self.current)
    }

    fn cannot_read(&self) -> String {
        format!("cannot read {}", self.path.display())
    }

    fn begin(&mut self, start: Start) -> io::Result<()> {
        self.current = Source::open(&self.path)?;
        match (start, &mut self.current) {
            (Start::After(positions), _) => self.resume(positions),
            (Start::Last(count), Some(source)) => source.go_to_last(count, false),
            (Start::LastWithUnfinished(count), Some(source)) => source.go_to_last(count, true),
            _ => Ok(()),
        }
    }

    fn resume(&mut self, positions: &[Position]) -> io::Result<()> {
        let mut same_file = false;
        for position in positions {
            if let Some(current) = &mut self.current
                && current.position().inode == position.inode
                && current.resume(position)?
            {
                same_file = true;
            } else {
                self.rotated.extend(rotated::holding(&self.path, position)?);
            }
        }
        if !same_file && !self.rotated.is_empty() {
            // `reopen` comes to it after the files in between.
            self.current = None;
        }
        Ok(())
    }

    fn ready(&mut self) -> Result<Option<&mut Lines>> {
        if !self.sources_mut().any(|source| source.lines.has_line()) {
            self.read().with_context(|| self.cannot_read())?;
        }
        let mut all = self.sources_mut().map(|source| &mut source.lines);
        Ok(all.find_map(|lines| lines.has_line().then_some(lines)))
    }

    /// Reads until some file has a line, or all are at their end.
    fn read(&mut self) -> io::Result<()> {
        loop {
            for source in &mut self.rotated {
                if let Read::Line = source.read()? {
                    return Ok(());
                }
            }
            while self.rotated.len() > 1 || self.rotated.first().is_some_and(Source::is_deleted) {
                if let Some(line) = self.rotated.remove(0).lines.unfinished() {
                    line.report(self.path.display(), "rotated away before its end was written");
                }
            }
            if let Some(current) = &mut self.current {
                match current.read()? {
                    Read::Line => return Ok(()),
                    Read::End => {}
                    Read::Rewritten => {
                        let reached = current.position();
                        current.lines = Lines::default();
                        // If only an unfinished line was cut off, this stays in place.
                        if !current.resume(&reached)? {
                            self.rotated.extend(rotated::holding(&self.path, &reached)?);
                        }
                        continue;
                    }
                }
            }
            if !self.reopen()? {
                return Ok(());
            }
        }
    }

    /// Turns to the file that the path names now, if that is another.
    fn reopen(&mut self) -> io::Result<bool> {
        let Ok(named) = fs::metadata(&self.path) else { return Ok(false) };
        if self.current.as_ref().is_some_and(|current| current.is(&named)) {
            return Ok(false);
        }
        let next = match self.rotated.iter().position(|source| source.is(&named)) {
            Some(index) => Some(self.rotated.remove(index)),
            None => Source::open(&self.path)?,
        };
        let Some(next) = next else { return Ok(false) };
        let missed = self.sources().last().map(|last| rotated::between(&self.path, last, &next));
        self.rotated
            .extend(self.current.replace(next).into_iter().chain(missed.into_iter().flatten()));
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::collection::vec;
    use proptest::prelude::*;
    use std::io::Write;

    fn append(path: &Path, bytes: impl AsRef<[u8]>) {
        let mut file = fs::File::options().create(true).append(true).open(path).unwrap();
        file.write_all(bytes.as_ref()).unwrap();
    }

    fn drain(follower: &mut Follower) -> Vec<String> {
        let mut lines = Vec::new();
        while let Some(line) = follower.next_line().unwrap() {
            lines.push(String::from_utf8(line.bytes.to_vec()).unwrap());
        }
        lines
    }

    #[test]
    fn a_file_rewritten_to_a_greater_length_is_read_again() {
        let dir = tempfile::tempdir().unwrap();
        let log = dir.path().join("log");
        append(&log, "1\n2");
        let mut follower = Follower::open(&log, Start::Beginning).unwrap();
        assert_eq!(drain(&mut follower), ["1"]);
        fs::write(&log, "1\n3\n").unwrap();
        assert_eq!(drain(&mut follower), ["3"]);
        fs::write(&log, "40\n50\n60\n").unwrap();
        assert_eq!(drain(&mut follower), ["40", "50", "60"]);
    }

    #[test]
    fn a_late_write_to_the_rotated_file_is_kept() {
        let dir = tempfile::tempdir().unwrap();
        let (log, old) = (dir.path().join("log"), dir.path().join("old"));
        append(&log, "1\n2");
        let mut follower = Follower::open(&log, Start::Beginning).unwrap();
        fs::rename(&log, &old).unwrap();
        append(&log, "3\n");
        assert_eq!(drain(&mut follower), ["1", "3"]);
        append(&old, "2\n");
        assert_eq!(drain(&mut follower), ["22"]);
    }

    #[test]
    fn a_file_made_and_rotated_while_nobody_looked_is_read_in_its_turn() {
        let dir = tempfile::tempdir().unwrap();
        let path = |name: &str| dir.path().join(name);
        append(&path("log.9"), "0\n");
        append(&path("log"), "1\n");
        let mut stalled = Follower::open(path("log"), Start::Beginning).unwrap();
        assert_eq!(drain(&mut stalled), ["1"]);
        for (old, next) in [("log.3", "2\n"), ("log.2", "3\n"), ("log.1", "4\n")] {
            let Ok(born) = path("log").metadata().unwrap().created() else { return };
            // File times move in ticks.
            testkit::eventually(|| {
                let now =
                    tempfile::tempfile_in(&dir).unwrap().metadata().unwrap().created().unwrap();
                if now > born { Ok(()) } else { Err("the same tick".into()) }
            });
            fs::rename(path("log"), path(old)).unwrap();
            append(&path("log"), next);
        }
        let mut restarted =
            Follower::open(path("log"), Start::After(&stalled.positions())).unwrap();
        assert_eq!(drain(&mut restarted), ["2", "3", "4"]);
        assert_eq!(drain(&mut stalled), ["2", "3", "4"]);
    }

    proptest! {
        #![proptest_config(testkit::seeded())]

        #[test]
        fn the_last_lines_are_those_of_a_full_read(sizes in vec(0..4usize, 0..12), count in 0..9usize) {
            let dir = tempfile::tempdir().unwrap();
            let log = dir.path().join("log");
            let line = |size: &usize| ["\n".into(), " \r\n".into(), "7\n".into(), "8".repeat(20_000) + "\n"][*size].clone();
            append(&log, sizes.iter().map(line).collect::<String>() + "half");
            let all = drain(&mut Follower::open(&log, Start::Beginning).unwrap());
            let last = drain(&mut Follower::open(&log, Start::Last(count as u64)).unwrap());
            prop_assert_eq!(&last[..], &all[all.len().saturating_sub(count)..]);
        }

        #[test]
        fn any_writes_rotations_and_restarts_give_each_line_once(steps in vec((1..40usize, 0..6u8), 1..30)) {
            let dir = tempfile::tempdir().unwrap();
            let log = dir.path().join("log");
            let text: String = (0..200).map(|number| format!("{{\"n\":{number}}}\n")).collect();
            append(&log, "");
            let mut follower = Follower::open(&log, Start::Beginning).unwrap();
            let (mut written, mut got) = (0, Vec::new());
            for (step, (size, action)) in steps.into_iter().enumerate() {
                let mut end = written + size;
                if action < 2 {
                    end += text[end..].find('\n').unwrap() + 1;
                }
                append(&log, &text[written..end]);
                written = end;
                let old = dir.path().join(format!("log.{step}"));
                if action == 0 {
                    fs::rename(&log, &old).unwrap();
                    append(&log, "");
                } else if action == 1 {
                    got.extend(drain(&mut follower));
                    fs::write(&log, "").unwrap();
                }
                if size % 2 == 0 {
                    follower = Follower::open(&log, Start::After(&follower.positions())).unwrap();
                }
                got.extend(drain(&mut follower));
            }
            let whole = text[..written].rfind('\n').map_or(0, |end| end + 1);
            prop_assert_eq!(got, text[..whole].lines().collect::<Vec<_>>());
        }
    }
}
