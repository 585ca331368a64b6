//! Writers side by side, some of them killed, while the files are renamed and someone reads.

use crate::calls::{bash, plain_call, world};
use crate::records;
use config::paths::UserState;
use journal::{End, Filter, Journal, Start, State, Via};
use serde_json::Value;
use std::collections::BTreeSet;
use testkit::soak::{Moments, rounds};
use testkit::{Run, Signal, World};

const WRITERS: usize = 4;

/// So small that it takes several files, and just large enough to lose none of `bytes`.
fn limit_journal(world: &World, bytes: usize) {
    let settings = format!("[journal]\nmax_size_mb = {}\n", 1 + bytes / 800_000);
    world.write("home/.claude/claude-term/config.toml", settings);
}

#[test]
fn a_killed_writer_spoils_no_other_record_and_its_own_does_not_run_for_ever() {
    let (world, calls) = (world("bash"), rounds(36));
    limit_journal(&world, calls * 14_000);
    // The window is open by the end of this, so nothing starts tmux once the test is over.
    bash(&world, "true").ok();
    crate::calls::wait_in(&world, "activity", "exit 0");
    let command = |n: usize| format!("seq 2500; exit {}; : {n}", n % 100);
    let is_killed = |n: usize| n.is_multiple_of(3);
    let write = |writer: usize| {
        let mut moments = Moments::seeded(writer as u64);
        for n in (writer..calls).step_by(WRITERS) {
            let call = plain_call(&world, &command(n), &n.to_string()).start();
            if is_killed(n) {
                moments.pass(100);
                call.signal(Signal::KILL);
            }
            call.finish();
        }
    };
    std::thread::scope(|scope| {
        let writers: [_; WRITERS] = std::array::from_fn(|n| scope.spawn(move || write(n)));
        while !writers.iter().all(|writer| writer.is_finished()) {
            let read = records(&world, &["-n", "20"]);
            let ids = BTreeSet::from_iter(read.iter().map(|record| record["id"].as_str()));
            assert_eq!(ids.len(), read.len(), "{read:?}");
        }
    });

    let all = world.settled_journal();
    for n in 0..calls {
        let own = Vec::from_iter(all.iter().filter(|record| record["command"] == command(n)));
        let is_right = match own[..] {
            [record] => {
                record["exit_code"] == n % 100 || is_killed(n) && record["exit_code"] == 125
            }
            [] => is_killed(n),
            _ => false,
        };
        assert!(is_right, "{n}: {own:?}");
    }
    // SIGKILL can cut a long write short, which then spoils that one line.
    let stored = world.run(&["sh", "-c", "cat ~/.claude/claude-term/journal/*/*"]).ok();
    let torn = stored.lines().filter(|line| line.parse::<Value>().is_err()).count();
    let lost = calls + 1 - all.iter().filter(|record| record["duration_ms"].is_u64()).count();
    assert!(torn <= lost, "{torn} lines are torn, and {lost} calls have no end");
}

/// Here the writers are threads, which come to a full file together far more often.
#[test]
fn writers_that_find_a_file_full_together_keep_each_end_after_its_start() {
    const THREADS: usize = 8;
    const EACH: usize = 10;
    let world = World::new();
    limit_journal(&world, 0);
    let state = UserState::under(&world.path("home/.claude"));
    let (journal, project) = (Journal::of(&state).unwrap(), &world.path("project"));
    let start = Start {
        command: "a",
        cwd: project,
        project,
        session_id: None,
        via: Via::Plain,
        window: None,
    };
    let end = End { exit_code: Some(0), stopped_by: None, output: &[b' '; 8000] };
    for _ in 0..rounds(10) {
        std::thread::scope(|scope| {
            for _ in 0..THREADS {
                scope.spawn(|| (0..EACH).for_each(|_| journal.start(start).finish(end)));
            }
        });
        let states = Vec::from_iter(journal.newest_first(&Filter::default()).map(|it| it.state));
        assert_eq!(states, [State::Ended; THREADS * EACH]);
        std::fs::remove_dir_all(state.journal()).unwrap();
    }
}
