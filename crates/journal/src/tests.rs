use crate::*;
use std::fs;
use std::io::Write;
use std::path::Path;
use std::time::{Duration, SystemTime};

const SUCCESS: End = End { exit_code: Some(0), stopped_by: None, output: b"done\n" };

fn journal(settings: &str) -> (tempfile::TempDir, Journal) {
    let root = tempfile::tempdir().unwrap();
    let state = UserState::under(root.path());
    fs::create_dir(state.root()).unwrap();
    fs::write(state.config_file(), format!("[journal]\n{settings}")).unwrap();
    (root, Journal::of(&state).unwrap())
}

fn plain<'a>(project: &'a str, command: &'a str) -> Start<'a> {
    let project = Path::new(project);
    Start { command, cwd: project, project, session_id: None, via: Via::Plain, window: None }
}

fn states(records: impl IntoIterator<Item = Record>) -> Vec<String> {
    records.into_iter().map(|record| format!("{} {:?}", record.command, record.state)).collect()
}

fn all(journal: &Journal) -> Vec<String> {
    states(journal.newest_first(&Filter::default()))
}

fn size(journal: &Journal) -> u64 {
    let files = journal.folders().into_iter().flat_map(|folder| folder.files());
    files.map(|file| file.metadata().unwrap().len()).sum()
}

#[test]
fn a_record_runs_for_as_long_as_the_process_that_owes_its_end() {
    let (_root, journal) = journal("");
    let mut child = std::process::Command::new("sleep").arg("600").spawn().unwrap();
    let mut follower = journal.follow();
    let entry = journal.start(plain("/p", "server"));
    entry.leave_to(child.id());
    assert_eq!(all(&journal), ["server Running"]);
    assert_eq!(states(follower.wait(None)), ["server Running"]);
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(all(&journal), ["server Lost"]);
    assert_eq!(states(follower.wait(None)), ["server Lost"]);
    assert_eq!(journal.find(entry.id().unwrap()).unwrap().exit_code, Some(125));
}

#[test]
fn the_first_end_wins_and_a_discarded_start_leaves_nothing() {
    let (_root, journal) = journal("");
    let entry = journal.start(plain("/p", "a"));
    let mut follower = journal.follow();
    let (id, ticket) = (entry.id().unwrap(), entry.ticket().unwrap());
    ticket.resume().finish(SUCCESS);
    entry.finish(End { exit_code: Some(1), ..SUCCESS });
    assert_eq!(states(follower.read()), ["a Ended"]);
    journal.start(plain("/p", "never")).discard();
    assert_eq!(states(follower.read()), ["never Running", "never Ended"]);
    assert_eq!(all(&journal), ["a Ended"]);
    let record = journal.find(id).unwrap();
    assert_eq!((record.exit_code, &*record.output), (Some(0), "done\n"));
}

#[test]
fn a_line_cut_at_any_byte_spoils_no_other() {
    let (_root, journal) = journal("");
    journal.start(plain("/p", "whole")).finish(SUCCESS);
    let file = journal.folder(Path::new("/p")).current();
    let bytes = fs::read(&file).unwrap();
    for length in 0..bytes.len() {
        fs::write(&file, &bytes[..length]).unwrap();
        let entry = journal.start(plain("/p", r#"echo {"id":"x"}"#));
        let id = entry.id().unwrap();
        fs::File::options().append(true).open(&file).unwrap().write_all(&bytes[..20]).unwrap();
        entry.finish(SUCCESS);
        assert_eq!(all(&journal)[0], r#"echo {"id":"x"} Ended"#, "{length}");
        assert_eq!(journal.find(id).unwrap().state, State::Ended);
    }
}

#[test]
fn parallel_writers_lose_nothing_across_renames() {
    let (_root, journal) = journal("max_size_mb = 2");
    let mut follower = journal.follow();
    let long = journal.start(plain("/p", "long"));
    let mut followed = Vec::new();
    std::thread::scope(|scope| {
        for project in ["/p", "/p", "/p", "/q"] {
            let journal = &journal;
            let end = End { output: &[b'.'; 1000], ..SUCCESS };
            scope.spawn(move || {
                (0..250).for_each(|_| journal.start(plain(project, "a")).finish(end))
            });
        }
        let deadline = std::time::Instant::now() + Duration::from_secs(60);
        while followed.len() < 2001 && std::time::Instant::now() < deadline {
            followed.extend(follower.wait(Some(deadline)));
        }
    });
    long.finish(SUCCESS);
    assert_eq!(followed.iter().filter(|record| record.state == State::Ended).count(), 1000);
    assert!(journal.folder(Path::new("/p")).files().len() > 3);
    let read = all(&journal);
    assert_eq!(read.len(), 1001);
    assert!(read.iter().all(|record| record.ends_with("Ended")));
}

#[test]
fn the_oldest_records_go_when_it_is_too_large() {
    let (_root, journal) = journal("max_size_mb = 1");
    for number in 0..1000 {
        let (project, command) = (format!("/{}", number / 100), number.to_string());
        journal.start(plain(&project, &command)).finish(End { output: &[b'.'; 4000], ..SUCCESS });
        assert!(size(&journal) < 1_010_000);
    }
    let read = all(&journal);
    assert!(read.contains(&"999 Ended".into()) && (200..250).contains(&read.len()), "{read:?}");
}

#[test]
fn old_records_are_not_shown_and_go_at_the_next_write() {
    let (_root, journal) = journal("max_days = 2");
    let then = SystemTime::now() - Duration::from_secs(3 * 86_400);
    journal.start_at(plain("/old", "old"), then).finish(SUCCESS);
    let old = journal.folder(Path::new("/old"));
    fs::File::open(old.current()).unwrap().set_modified(then).unwrap();
    assert!(all(&journal).is_empty());
    journal.start(plain("/new", "new")).finish(SUCCESS);
    assert!(!old.0.exists());
}

#[test]
fn projects_are_merged_by_time() {
    let (_root, journal) = journal("");
    let start = SystemTime::now() - Duration::from_secs(100);
    for (second, project) in ["/a", "/b", "/a", "/c", "/b"].into_iter().enumerate() {
        let time = start + Duration::from_secs(second as u64);
        journal.start_at(plain(project, &second.to_string()), time);
    }
    let commands = journal.newest_first(&Filter::default()).map(|record| record.command);
    assert_eq!(commands.collect::<String>(), "43210");
}

#[test]
fn switched_off_it_writes_nothing() {
    let (_root, journal) = journal("enabled = false");
    journal.start(plain("/p", "a")).finish(SUCCESS);
    assert!(!journal.root.exists());
}
