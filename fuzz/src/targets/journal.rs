//! Whatever a command says or prints, and whatever lies between its lines, its record is read back.

use crate::input::{Input, Vocabulary};
use config::paths::UserState;
use journal::{End, Entry, Filter, Id, Journal, Start, Via};
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

#[rustfmt::skip]
pub const WORDS: Vocabulary = &[
    r#"{"id":""#, "00000000000", r#"","event":"#, r#"{"ended":"#, r#""discarded""#, "}", "\n", "\r", "\0",
    "\"", "'", "\\", "é", "\x1b[", " ", ";", "<<", "--token ", "-u ", "curl ", "a:b", "API_TOKEN=",
];

pub fn check(mut input: Input) {
    let scratch = Scratch::new();
    let (command, debris) = (input.phrase(WORDS), input.bytes(WORDS));
    let first = scratch.start(&command);
    let ids = [first.id().unwrap(), scratch.record("between", &debris)];
    scratch.append(&debris);
    first.finish(End { exit_code: Some(3), stopped_by: None, output: command.as_bytes() });
    scratch.append(&debris);

    let shown = format!("{command:?}, {}", debris.escape_ascii());
    let listed = Vec::from_iter(scratch.journal.newest_first(&Filter::default()));
    let ends = listed.iter().map(|record| (record.id, record.exit_code));
    assert_eq!(Vec::from_iter(ends), [(ids[1], Some(0)), (ids[0], Some(3))], "{shown}");
    assert!(listed[1].command == command || listed[1].command.contains("[masked]"), "{shown}");
    for record in listed {
        let found = scratch.journal.find(record.id.to_string().parse().unwrap());
        assert_eq!(format!("{found:?}"), format!("{:?}", Some(record)), "{shown}");
    }
}

pub struct Scratch {
    folder: tempfile::TempDir,
    journal: Journal,
}

impl Scratch {
    pub fn new() -> Scratch {
        let folder = tempfile::tempdir().unwrap();
        Scratch { journal: Journal::of(&UserState::under(folder.path())).unwrap(), folder }
    }

    pub fn record(&self, command: &str, output: &[u8]) -> Id {
        let entry = self.start(command);
        let id = entry.id().unwrap();
        entry.finish(End { exit_code: Some(0), stopped_by: None, output });
        id
    }

    fn start(&self, command: &str) -> Entry {
        let (project, via) = (Path::new("/project"), Via::Plain);
        self.journal.start(Start {
            command,
            cwd: project,
            project,
            session_id: None,
            via,
            window: None,
        })
    }

    /// As a write that was cut short would.
    fn append(&self, bytes: &[u8]) {
        let mut projects = fs::read_dir(UserState::under(self.folder.path()).journal()).unwrap();
        let current = projects.next().unwrap().unwrap().path().join("current.jsonl");
        File::options().append(true).open(current).unwrap().write_all(bytes).unwrap();
    }
}
