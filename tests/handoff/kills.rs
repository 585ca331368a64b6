//! SIGKILL to each party, and a resize, at seeded moments of a handoff.

use crate::support::*;
use testkit::soak::{Moments, rounds};
use testkit::{Ran, Run, Signal, Terminal, World};

#[derive(Clone, Copy, Debug)]
enum Fault {
    Watcher,
    Caller,
    Shell,
    Resize,
}

#[test]
fn in_the_persons_terminal() {
    let world = world();
    // A new watcher starts whenever the last has been killed.
    let again = "while :; do handoff-exec start --foreground || sleep 0.1; done";
    let person = world.terminal((100, 30), &["sh", "-c", again]);
    person.wait_for("watching");
    suffer(&world, Some(&person));
}

#[test]
fn in_the_handoff_window() {
    suffer(&world(), None);
}

fn suffer(world: &World, person: Option<&Terminal>) {
    let (mut moments, mut random) = (Moments::seeded(1), fastrand::Rng::with_seed(1));
    let faults = [Fault::Watcher, Fault::Caller, Fault::Shell, Fault::Resize];
    let mut outcomes = Vec::new();
    assert_eq!(ask(world, "echo first").finish().ok(), "first\n");
    for (round, fault) in faults.into_iter().cycle().take(rounds(24)).enumerate() {
        let watcher = testkit::eventually(|| {
            let status = status(world);
            let is_seated =
                status["running"] == true && status["window"].is_null() == person.is_some();
            if is_seated { Ok(status["pid"].clone()) } else { Err(status.to_string()) }
        });
        // The shell is killed from within, as its pid may be another's once it has ended.
        let moment = moments.within(130);
        let killer = match fault {
            Fault::Shell => format!("(sleep {}; kill -KILL $$) & ", moment.as_secs_f64()),
            _ => String::new(),
        };
        let call = ask(world, &format!("{killer}echo once >> runs{round}; seq 300; sleep 0.05"));
        std::thread::sleep(moment);
        match fault {
            Fault::Watcher => kill(world, &watcher),
            Fault::Caller => call.signal(Signal::KILL),
            Fault::Shell => {}
            Fault::Resize => {
                let (columns, rows) =
                    (random.u16(5..200).to_string(), random.u16(2..60).to_string());
                let mut tmux = person.map_or_else(|| world.command("tmux"), Terminal::tmux);
                tmux.args(["resize-window", "-x", &columns, "-y", &rows]).run().ok();
            }
        }
        outcomes.push((fault, call.finish()));
        assert_eq!(ask(world, "echo ok").finish().ok(), "ok\n", "after {:?}", outcomes.last());
    }
    for (round, (fault, ran)) in outcomes.into_iter().enumerate() {
        judge(fault, ran, world.read(&format!("project/runs{round}")).lines().count());
    }
}

fn judge(fault: Fault, ran: Ran, runs: usize) {
    assert!(runs <= 1, "{fault:?}: {ran:?}");
    match (fault, ran.code) {
        (_, 0) => {
            let whole: String = (1..=300).map(|number| format!("{number}\n")).collect();
            assert_eq!((ran.stdout, runs), (whole, 1), "{fault:?}");
        }
        (Fault::Watcher, 2) if runs == 0 => drop(ran.says("nothing was run")),
        (Fault::Watcher, 125) | (Fault::Shell, 137) => drop(ran.says("check its effects")),
        (Fault::Caller, -9) => {}
        _ => panic!("{fault:?}, {runs} runs: {ran:?}"),
    }
}
