//! Many plain and routed calls at once, and their parts killed at seeded moments.

use crate::support::*;
use testkit::soak::{Moments, rounds};
use testkit::{Ran, Run, Signal, World, eventually};

const RUNS: &str = "project/runs";

#[test]
fn calls_keep_their_results_while_the_activity_viewer_is_killed() {
    const CALLERS: usize = 4;
    let (world, calls) = (world("bash"), rounds(48));
    let call = |n: usize| {
        let command = format!("echo {n} >>runs; echo out {n}; sleep 0.02; seq 3; exit {}", n % 100);
        let (code, file) = ((n % 100) as i32, n.to_string());
        let printed = match n % 3 {
            0 => bash(&world, &format!("ct-use w{} && {command}", n % 2)).exits(code).stdout,
            1 => bash(&world, &command).exits(code).stdout,
            _ => {
                plain_call(&world, &command, &file).run().exits(code);
                world.read(&format!("tmp/tasks/{file}"))
            }
        };
        assert_eq!(printed, format!("out {n}\n1\n2\n3\n"));
    };
    // This window keeps the tmux server up when the viewer's closes.
    bash(&world, "ct-use w0 && true").ok();
    std::thread::scope(|scope| {
        let callers: [_; CALLERS] = std::array::from_fn(|caller| {
            scope.spawn(move || (caller..calls).step_by(CALLERS).for_each(call))
        });
        let mut moments = Moments::seeded(1);
        while !callers.iter().all(|caller| caller.is_finished()) {
            moments.pass(400);
            world.processes("ct-route --activity ", "tmp").iter().for_each(|pid| world.kill(pid));
        }
    });
    assert!((0..calls).all(|n| world.runs(RUNS, n) == 1), "{}", world.read(RUNS));
    assert_eq!(world.settled_journal().len(), calls + 1);
    assert_no_call_is_left(&world);
    eventually(|| {
        bash(&world, "echo shown$((1 + 1))").ok();
        let screen = || world.run(&["tmux", "capture-pane", "-p", "-t", "claude:=activity"]).stdout;
        if (0..100).any(|_| screen().contains("shown2")) { Ok(()) } else { Err(screen()) }
    });
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Victim {
    Caller,
    Recorder,
    WindowsShell,
    /// The `ct-route` in the window.
    Runner,
    CommandsShell,
}

#[test]
fn a_routed_call_in_bash_runs_at_most_once_and_exports_all_or_nothing() {
    kill_parts_of_routed_calls("bash");
}

#[test]
fn so_does_one_in_zsh() {
    kill_parts_of_routed_calls("zsh");
}

fn kill_parts_of_routed_calls(shell: &str) {
    use Victim::*;
    let (world, mut moments) = (world(shell), Moments::seeded(2));
    world.tmux(&["new-session", "-d", "-s", "own", "cat"]);
    let victims = [Caller, Recorder, WindowsShell, Runner, CommandsShell];
    let mut outcomes = Vec::new();
    bash(&world, "ct-use env && true").ok();
    for (n, victim) in victims.into_iter().cycle().take(rounds(10)).enumerate() {
        let pids = match victim {
            Recorder => world.recorders(),
            WindowsShell => {
                vec![world.tmux(&["display", "-p", "-t", "claude:=env", "#{pane_pid}"])]
            }
            _ => Vec::new(),
        };
        // These two are killed from within, as their pids may be another's once they have ended.
        let killer = match victim {
            Runner => "kill -KILL $PPID",
            CommandsShell => "kill -KILL $$",
            _ => "true",
        };
        let exports = format!("export A={n} MIDDLE=$(seq 1200) Z={n}");
        let command = format!("ct-use env && echo {n} >>runs; {exports}; {killer}; seq 3");
        let call = bash_call(&world, &command).start();
        moments.pass(250);
        match victim {
            Caller => call.signal(Signal::KILL),
            _ => pids.iter().for_each(|pid| world.kill(pid)),
        }
        let ran = call.finish();

        // A window that has been replaced refuses one call, to say so.
        let exported = eventually(|| match bash(&world, "ct-use env && echo $A:$Z") {
            next if next.code == 0 => Ok(next.stdout),
            next => Err(format!("after {victim:?}, {ran:?}: {next:?}")),
        });
        for seen in [exported, bash(&world, "echo $A:$Z").ok()] {
            let (first, last) = seen.trim().rsplit('\n').next().unwrap().split_once(':').unwrap();
            assert_eq!(first, last, "after {victim:?}, {ran:?}");
        }
        outcomes.push((victim, ran));
    }
    world.settled_journal();
    assert_no_call_is_left(&world);
    // Only now, so that a command which starts after its refusal is counted.
    for (n, (victim, ran)) in outcomes.into_iter().enumerate() {
        judge(victim, ran, world.runs(RUNS, n));
    }
}

fn judge(victim: Victim, ran: Ran, runs: usize) {
    let is_right = match (victim, ran.code) {
        (Victim::Runner, 137) | (Victim::CommandsShell, -9) => runs == 1,
        (Victim::Runner | Victim::CommandsShell, _) => false,
        (_, 0) => runs == 1 && ran.stdout == "1\n2\n3\n",
        (Victim::Caller, code) => code == -9 && runs <= 1,
        (_, 2) => runs == 0 && !ran.stderr.is_empty(),
        (_, 125 | 137) => runs <= 1 && !ran.stderr.is_empty(),
        _ => false,
    };
    assert!(is_right, "{victim:?}, {runs} runs: {ran:?}");
}

/// A call's `ct-route` and its shell name the file for the directory, and a runner its window's.
#[track_caller]
fn assert_no_call_is_left(world: &World) {
    eventually(|| {
        let left =
            [world.processes("", "tmp/cwd"), world.processes("--in-window ", "tmp")].concat();
        match left.is_empty() {
            true => Ok(()),
            false => Err(world.run(&["ps", "-o", "pid,stat,args", "-p", &left.join(",")]).stdout),
        }
    });
}
