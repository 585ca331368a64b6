//! Many callers at once, and parts killed at random moments.

use crate::support::*;
use testkit::soak::rounds;
use testkit::{Run, Signal};

/// Open descriptors and resident kilobytes of all recorders, and the files of all windows.
#[cfg(target_os = "linux")]
fn holdings(world: &testkit::World) -> (usize, usize, usize) {
    let (mut descriptors, mut memory) = (0, 0);
    for pid in world.recorders() {
        descriptors += std::fs::read_dir(format!("/proc/{pid}/fd")).unwrap().count();
        let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
        let resident = status.lines().find_map(|line| line.strip_prefix("RssAnon:")).unwrap();
        memory += resident.trim().trim_end_matches(" kB").parse::<usize>().unwrap();
    }
    (descriptors, memory, world.run(&["find", "../tmp", "-type", "f"]).ok().lines().count())
}

#[test]
#[cfg(target_os = "linux")]
fn concurrent_commands_are_neither_lost_mixed_nor_repeated() {
    const WINDOWS: usize = 20;
    const CALLERS: usize = 8;
    let world = world("bash");
    world.write("home/.zshrc", "");
    for window in 0..WINDOWS {
        let shell = world.which(["bash", "zsh"][window % 2]);
        world.call(&["ct-run", &format!("w{window}"), "true"]).env("SHELL", shell).run().ok();
    }
    let before = holdings(&world);
    std::thread::scope(|scope| {
        for caller in 0..CALLERS {
            let world = &world;
            scope.spawn(move || {
                let mut random = fastrand::Rng::with_seed(caller as u64);
                for n in (caller..rounds(400)).step_by(CALLERS) {
                    let window = format!("w{}", random.usize(..WINDOWS));
                    let command = format!("echo {n} >>log; echo out {n}; (exit {})", n % 100);
                    let ran = world.run(&["ct-run", &window, &command]).exits((n % 100) as i32);
                    assert_eq!((ran.stdout, ran.stderr), (format!("out {n}\n"), String::new()));
                }
            });
        }
    });
    let log = world.read("project/log");
    assert_eq!(
        (log.lines().count(), log.lines().collect::<std::collections::BTreeSet<_>>().len()),
        (rounds(400), rounds(400))
    );
    testkit::eventually(|| {
        let after = holdings(&world);
        // A recorder's memory is its last 1,000 runs and 512 KiB of log, and stops growing there.
        let bounded =
            after.0 == before.0 && after.1 < before.1 + WINDOWS * 1500 && after.2 == before.2;
        if bounded { Ok(()) } else { Err(format!("{before:?} became {after:?}")) }
    });
}

in_shells!(a_kill_at_any_moment_leaves_a_clear_error_and_a_working_window: bash zsh dash);
fn a_kill_at_any_moment_leaves_a_clear_error_and_a_working_window(shell: &str) {
    let world = world(shell);
    let mut random = fastrand::Rng::with_seed(7);
    for n in 0..rounds(20) {
        world.ct("true").ok();
        let victim = match n % 4 {
            0 => None,
            1 => world.recorders().pop(),
            2 => Some(world.pane_fact("#{pane_pid}")),
            _ => Some(world.pane_fact("#{pid}")),
        };
        let call = world.call(&["ct-run", "w", &format!("echo {n} >>log; sleep 0.01")]).start();
        // Not a wait: it picks the moment.
        std::thread::sleep(std::time::Duration::from_micros(random.u64(..15_000)));
        match &victim {
            Some(pid) => world.kill(pid),
            None => call.signal(Signal::KILL),
        }
        let ran = call.finish();
        testkit::eventually(|| {
            Some(world.ct("true"))
                .filter(|next| next.code != 0)
                .map_or(Ok(()), |next| Err(format!("{n}: {next:?}")))
        });
        let runs = world.runs("project/log", n);
        match ran.code {
            0 => assert_eq!(runs, 1, "{n}: {ran:?}"),
            2 => assert!(runs == 0 && ran.stderr.starts_with("ct-run: "), "{n}: {ran:?}"),
            125 => assert!(runs <= 1 && ran.stderr.starts_with("ct-run: "), "{n}: {ran:?}"),
            _ => assert!(runs <= 1 && victim.is_none(), "{n}: {ran:?}"),
        }
    }
}

#[test]
fn a_window_that_is_resized_meanwhile_gives_exact_output() {
    let world = world("bash");
    let line = "0123456789".repeat(15);
    let call = world.ct_in_background(&[], &format!("until [ -e gate ]; do echo {line}; done"));
    for width in ["30", "250", "79", "120"] {
        world.tmux(&["resize-window", "-t", "claude:w", "-x", width, "-y", "10"]);
    }
    open_gate(&world);
    assert!(call.finish().ok().lines().skip(1).all(|printed| printed == line));
}

/// In a namespace of its own, the test fills a small disk that holds the tmux socket.
#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_a_clear_error_and_passes() {
    let world = world("bash");
    let script = r#"mount -t tmpfs -o size=300k small "$TMUX_TMPDIR"
        trap 'tmux kill-server' EXIT
        ct-run w 'KEPT=yes; seq 30000' | wc -l
        cat /dev/zero > "$TMUX_TMPDIR/filler" 2>/dev/null
        ct-run w 'touch ran'; echo $?
        ct-run other 'touch ran'; echo $?
        rm "$TMUX_TMPDIR/filler"
        ct-run w 'echo $KEPT; ls'"#;
    let ran = world.run(&["unshare", "--user", "--map-root-user", "--mount", "bash", "-c", script]);
    assert_eq!(ran.stderr.matches("No space left").count(), 2, "{ran:?}");
    assert_eq!(ran.stdout, "30000\n2\n2\nyes\n");
}
