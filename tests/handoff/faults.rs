//! Callers and watchers that go away.

use crate::support::*;
use testkit::{Run, Running, Signal, Terminal, World, eventually};

/// Holds the watcher's turn, and leaves its process id in `pid`.
const HOLDS: &str =
    "echo once >> runs; sh -c 'echo $$ > pid; echo held $((6 * 7)); exec sleep 600'";

fn one_running_and_one_queued(
    world: &World,
    person: &Terminal,
    ask: impl Fn(&str) -> Running,
) -> (Running, Running) {
    let running = ask(HOLDS);
    person.wait_for("held 42");
    let queued = ask("touch ran");
    wait_for_pending(world, 2);
    (running, queued)
}

fn wait_until_released(world: &World) {
    let pid = world.read("project/pid").trim().parse().unwrap();
    eventually(|| base::process::inspect(pid).map_or(Ok(()), |_| Err("it still runs".into())));
}

#[test]
fn the_request_of_a_caller_that_is_gone_is_dropped_or_stopped() {
    for signal in [Signal::TERM, Signal::KILL] {
        let world = world();
        let person = attend(&world);
        let (running, queued) =
            one_running_and_one_queued(&world, &person, |text| ask(&world, text));
        for call in [queued, running] {
            call.signal(signal);
            call.finish().exits(if signal == Signal::TERM { 130 } else { -9 });
        }
        wait_until_released(&world);
        assert_eq!(ask(&world, "ls -1").finish().ok(), "pid\nruns\n");
    }
}

#[test]
fn so_is_that_of_a_claude_code_that_crashed() {
    let world = world();
    let person = attend(&world);
    let claude = world.call(&["sleep", "600"]).start();
    let from_claude = |text: &str| {
        let mut call = world.call(&["handoff-exec", "run", ": ask;", text]);
        call.env("CLAUDE_PID", claude.pid().to_string()).start()
    };
    let (running, queued) = one_running_and_one_queued(&world, &person, from_claude);
    drop(claude);
    running.finish().exits(130);
    queued.finish().exits(130).says("nothing was run");
    wait_until_released(&world);
    assert!(!world.path("project/ran").exists());
}

#[test]
fn callers_hear_when_the_watcher_ends_and_nothing_runs_twice() {
    for how in ["kill", "stop", "close"] {
        let world = world();
        let person = attend(&world);
        let (running, queued) =
            one_running_and_one_queued(&world, &person, |text| ask(&world, text));
        match how {
            "kill" => kill(&world, &status(&world)["pid"]),
            "stop" => drop(world.run(&["handoff-exec", "stop"]).ok()),
            _ => drop(person.tmux().arg("kill-server").run().ok()),
        }
        running.finish().exits(125).says("check its effects");
        queued.finish().exits(2).says("nothing was run");
        wait_until_released(&world);
        assert_eq!(ask(&world, "cat runs; ls -1").finish().ok(), "once\npid\nruns\n");
    }
}

#[test]
fn a_command_out_of_time_is_withdrawn_and_gives_its_prompt() {
    let world = world();
    let _person = attend(&world);
    let late = |text| world.run(&["handoff-exec", "run", "-t", "2", "--", ": ask;", text]);
    assert!(late("read -p 'Code: ' x; touch ran").exits(124).stdout.starts_with("Code: "));
    let running = ask(&world, "read x");
    wait_for_pending(&world, 1);
    late("touch ran").exits(124).says("nothing was run");
    drop(running);
    assert_eq!(ask(&world, "ls").finish().ok(), "");
}

#[test]
fn a_job_left_in_the_background_does_not_hold_the_result() {
    let world = world();
    let _person = attend(&world);
    let call = ask(&world, "trap '' HUP; (while echo more; do :; done) & exit 3");
    call.finish().exits(3);
    assert_eq!(ask(&world, "echo next").finish().ok(), "next\n");
}

#[test]
fn a_command_that_no_shell_could_take_is_refused_before_anyone_is_called() {
    let world = world();
    let run = |kib: usize| {
        let half = "x".repeat(kib << 9);
        world.run(&["handoff-exec", "run", "--", ": ask; echo", &half, &half, "| wc -c"])
    };
    run(128).exits(2).says("128 KiB");
    assert_eq!(status(&world)["running"], false);
    assert_eq!(run(126).ok().trim(), ((126 << 10) + 2).to_string());
}

#[test]
fn a_request_past_the_limit_of_the_queue_is_refused_at_once() {
    let world = world();
    let person = attend(&world);
    let running = ask(&world, HOLDS);
    person.wait_for("held 42");
    let many = "for _ in $(seq 200); do handoff-exec run ': ask; touch ran' & done; wait";
    let queued = world.call(&["sh", "-c", many]).start();
    wait_for_pending(&world, 201);
    ask(&world, "touch ran").finish().exits(2).says("200 commands already wait");
    world.run(&["handoff-exec", "stop"]).ok();
    running.finish().exits(125);
    assert_eq!(queued.finish().stderr.matches("nothing was run").count(), 200);
    assert!(!world.path("project/ran").exists());
}

/// In a namespace of its own, the test fills a small disk that holds the watcher's folder.
#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_keeps_a_watcher_from_starting_but_not_from_working() {
    let world = world();
    let script = r#"mount -t tmpfs -o size=300k small "$TMUX_TMPDIR"
        trap 'tmux kill-server' EXIT
        fill() { cat /dev/zero > "$TMUX_TMPDIR/filler" 2>/dev/null; }
        fill; handoff-exec run ': ask; touch ran'; echo $?
        rm "$TMUX_TMPDIR/filler"; handoff-exec run ': ask; ls; echo started'
        fill; handoff-exec run ': ask; seq 100000' | wc -l
        handoff-exec run ': ask; exit 3'; echo $?
        rm "$TMUX_TMPDIR/filler"; handoff-exec run ': ask; echo still'"#;
    let ran = world.run(&["unshare", "--user", "--map-root-user", "--mount", "bash", "-c", script]);
    assert_eq!(ran.stdout, "2\nstarted\n100000\n3\nstill\n", "{ran:?}");
    ran.says("nothing was run").says("No space left");
}
