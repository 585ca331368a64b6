//! Plain calls: unchanged, shown in the `activity` window, and recorded.

use crate::support::*;
use serde_json::json;
use testkit::{Model, Reply, Run, Signal, World, eventually, wait_for_text};

const UNTIL_TOLD: &str = "until [ -e gate ]; do sleep 0.02; done";

fn journal(world: &World, wanted: &str) -> String {
    wait_for_text(wanted, || world.run(&["ct-log", "--json"]).stdout)
}

#[test]
fn a_call_is_shown_with_its_session_output_and_code() {
    let world = world("bash");
    let piped = bash(&world, "echo piped; echo err >&2; test -t 1 || exit 3").exits(3);
    assert_eq!((&*piped.stdout, &*piped.stderr), ("piped\n", "err\n"));
    wait_in(
        &world,
        "activity",
        "#1 session one\n$ echo piped; echo err >&2; test -t 1 || exit 3\npiped\nerr\n── #1 exit 3, ",
    );

    let call = plain_call(
        &world,
        &format!("printf 'first\\033]0;x\\a'; {UNTIL_TOLD}; printf ' last'"),
        "out",
    )
    .start();
    wait_in(&world, "activity", "\nfirst\n");
    world.tmux(&["send-keys", "-t", "claude:activity", "typed", "Enter", "C-z", "C-\\"]);
    world.write("project/gate", "");
    call.finish().ok();
    assert_eq!(world.read("tmp/tasks/out"), "first\x1b]0;x\x07 last");
    assert!(!wait_in(&world, "activity", "\nfirst last\n── #2 exit 0").contains("typed"));
    assert!(journal(&world, r#""exit_code":3"#).contains(r#""via":"plain""#));
}

#[test]
fn named_unattended_and_switched_off_calls_are_execd() {
    let world = world("bash");
    let is_execd = |name: &str, value: &str| {
        let call = bash_call(&world, "echo $$").env(name, value).start();
        format!("{}\n", call.pid()) == call.finish().ok()
    };
    assert!(
        is_execd("CLAUDE_TERM_ROUTE", "named") && is_execd("CLAUDE_CODE_SESSION_ATTENDED", "0")
    );
    world.write("home/.claude/claude-term/off", "/\n");
    assert!(is_execd("CLAUDE_TERM_ROUTE", "all"));
    assert_eq!((windows(&world), world.run(&["ct-log", "--json"]).stdout), Default::default());
}

#[test]
fn parallel_calls_stay_apart_and_ctrl_c_stops_the_newest() {
    for shell in ["bash", "zsh"] {
        let world = world(shell);
        let older = plain_call(&world, &format!("echo a1; {UNTIL_TOLD}; echo a2"), "a").start();
        wait_in(&world, "activity", "\na1\n");
        let stubborn = r#"sh -c 'trap "echo cleaned; exit 0" INT; trap "" TERM; echo b1; while :; do sleep 0.02; done'; touch ran"#;
        let newer = plain_call(&world, stubborn, "b").start();
        wait_in(&world, "activity", "\nb1\n");
        world.tmux(&["send-keys", "-t", "claude:activity", "C-c"]);
        newer.finish().exits(130);
        let told = world.read("tmp/tasks/b");
        assert!(told.contains("cleaned\n") && told.contains("the person stopped this"), "{told}");
        world.write("project/gate", "");
        older.finish().ok();
        let screen = wait_in(&world, "activity", "done; echo a2\na2\n── #1 exit 0");
        assert!(
            screen.contains("#2 stopped by you") && screen.contains("#1 goes on: echo a1"),
            "{screen}"
        );
        assert!(!world.path("project/ran").exists());
        journal(&world, r#""stopped_by":"person""#);
    }
}

#[test]
fn stdin_signals_and_background_jobs_are_the_calls_own() {
    for shell in ["bash", "zsh"] {
        let world = world(shell);
        let line = world.wrapped("true", "cat").replace(" < /dev/null", "");
        assert_eq!(as_agent(&mut world.call(&["ct-route", &line])).run_with("input").ok(), "input");
        wait_in(&world, "activity", "#1 exit 0");
        plain_call(&world, "kill -USR1 $$", "out").run().exits(-Signal::USR1.as_raw());

        let call = bash_call(
            &world,
            "trap 'echo caught; exit 9' TERM; echo started; while :; do sleep 0.02; done",
        )
        .start();
        call.wait_for_stdout("started");
        call.signal(Signal::TERM);
        assert!(call.finish().exits(9).stdout.contains("caught"));

        plain_call(&world, &format!("({UNTIL_TOLD}; echo survived) &"), "job").run().ok();
        let piped = bash_call(&world, &format!("({UNTIL_TOLD}; echo late) & echo early")).start();
        wait_in(&world, "activity", "── #5 exit 0");
        wait_in(&world, "activity", "\nearly\n");
        world.write("project/gate", "");
        wait_for_text("survived", || world.read("tmp/tasks/job"));
        assert_eq!(piped.finish().ok(), "early\nlate\n");
    }
}

#[test]
fn a_stopped_or_lost_window_holds_up_no_call() {
    let world = world("bash");
    plain_call(&world, "echo one", "out").run().ok();
    wait_in(&world, "activity", "exit 0");
    let viewer = world.tmux(&["display", "-p", "-t", "claude:activity", "#{pane_pid}"]);
    // tmux would continue a pane's own process, so it is the terminal that is stopped.
    let stop = "import sys, termios; termios.tcflow(open(sys.argv[1]), termios.TCOOFF)";
    let tty = world.tmux(&["display", "-p", "-t", "claude:activity", "#{pane_tty}"]);
    world.run(&["python3", "-c", stop, tty.trim()]).ok();
    plain_call(&world, "for n in $(seq 20); do seq 50000; sleep 0.03; done", "out").run().ok();
    assert_eq!(world.read("tmp/tasks/out").lines().count(), 1_000_000);

    world.run(&["sh", "-c", "rm -r $TMUX_TMPDIR/tmux-*/default.claude-term/activity"]).ok();
    plain_call(&world, "echo two", "out").run().ok();
    wait_in(&world, "activity", "\ntwo\n");
    assert_ne!(world.tmux(&["display", "-p", "-t", "claude:activity", "#{pane_pid}"]), viewer);
}

#[test]
fn a_subagents_call_is_labelled_and_esc_stops_a_call() {
    let model = Model::answering(|request| {
        match (request.turn(), request.prompts().concat().contains("the task")) {
            (0, true) => Reply::bash("echo from below"),
            (0, false) => Reply::tool(
                "Agent",
                json!({"description": "work", "prompt": "the task", "subagent_type": "general-purpose"}),
            ),
            (1, false) => Reply::bash("sh -c 'echo $$ >pid; echo sleep\"\"ing; exec sleep 100'"),
            _ => Reply::text("done"),
        }
    });
    let world = installed(&model, json!({}));
    let person = world.terminal((120, 40), &["claude", "go"]);
    wait_in(&world, "activity", ", subagent general-purpose ");
    assert_eq!(wait_in(&world, "activity", "\nsleeping\n").matches("subagent").count(), 1);
    person.press(&["Escape"]);
    let alive = || world.run(&["sh", "-c", "kill -0 $(cat pid)"]).code == 0;
    eventually(|| if alive() { Err("it still runs".to_owned()) } else { Ok(()) });
    journal(&world, r#""stopped_by":"agent""#);
}

#[test]
#[cfg(target_os = "linux")]
fn a_sandboxed_call_is_shown_and_gets_no_terminal() {
    let model = Model::scripted(vec![
        Reply::bash("echo \"inside $SANDBOX_RUNTIME\"; echo asks >/dev/tty; exit 4"),
        Reply::bash("echo wait''ing; sleep 100"),
    ]);
    let world = installed(&model, json!({"sandbox": {"enabled": true}}));
    let _person = world.terminal((120, 40), &["claude", "go"]);
    wait_in(&world, "activity", "\nwaiting\n");
    let screen = wait_in(&world, "activity", " exit 4, ");
    assert!(
        screen.contains(", sandboxed\n$ echo \"inside") && screen.contains("\ninside 1\n"),
        "{screen}"
    );
    assert!(screen.contains("/dev/tty: No such device"), "{screen}");
    world.tmux(&["send-keys", "-t", "claude:activity", "C-c"]);
    let results = model.wait_for_results(2);
    assert!(results[1].contains("the person stopped this"), "{results:?}");
    journal(&world, r#""exit_code":4"#);
}

#[test]
#[cfg(target_os = "linux")]
fn a_call_that_is_too_long_to_start_is_told_how_to_split() {
    let heredoc = |lines| format!("cat >f <<'E'\n{}E\nwc -l <f", "'ab' xyz\n".repeat(lines));
    let model = Model::scripted(vec![Reply::bash(&heredoc(4000)), Reply::bash(&heredoc(2400))]);
    let world = installed(&model, json!({}));
    attended_claude(&world).finish().ok();
    let results = model.wait_for_results(2);
    assert!(
        results[0].contains("append it in several calls") && results[1].starts_with("2400"),
        "{results:?}"
    );
}

#[test]
fn a_build_and_a_deploy_with_a_locked_key_need_no_ct_use() {
    let model = Model::scripted(vec![Reply::bash("make"), Reply::bash("sh deploy.sh")]);
    let world = installed(&model, json!({}));
    world.write("project/Makefile", "all:\n\t@echo built it\n");
    world.write(
        "project/deploy.sh",
        "set -e\necho signing\nssh-keygen -y -f key >public\necho deployed $(cut -c1-11 public)\n",
    );
    world.run(&["ssh-keygen", "-q", "-t", "ed25519", "-N", "open sesame", "-f", "key"]).ok();
    let _claude = world.terminal((120, 40), &["claude", "go"]);
    wait_in(&world, "handoff", "Enter passphrase");
    let person = world.terminal((100, 40), &["claude-term", "attach", "handoff"]);
    assert!(person.wait_for("Enter passphrase").contains("sh deploy.sh"));
    person.press(&["open sesame", "Enter"]);
    assert_eq!(model.wait_for_results(2), ["built it", "signing\ndeployed ssh-ed25519"]);
    // Calls that are made while the window opens reach it in any order.
    for output in ["built it", "deployed ssh-ed25519"] {
        wait_in(&world, "activity", &format!("\n{output}\n── #"));
    }
    assert!(!format!("{:?}", model.requests()).contains("sesame"));
    assert_eq!(world.run(&["grep", "-rl", "sesame", "../home", "../tmp"]).stdout, "");
}

#[test]
fn ctrl_c_leaves_no_part_of_a_call_running() {
    for shell in ["bash", "zsh"] {
        let world = world(shell);
        world.write("project/part", "echo $$ >>pids; echo started $1; exec sleep 100");
        let call =
            plain_call(&world, "sh part 1 & sh part 2 & sh -c 'timeout 100 sh part 3; :'", "out")
                .start();
        for part in 1..=3 {
            wait_in(&world, "activity", &format!("started {part}"));
        }
        world.tmux(&["send-keys", "-t", "claude:activity", "C-c"]);
        call.finish().exits(130);
        let running =
            || world.run(&["sh", "-c", "ps -o stat= -p $(paste -sd, pids) | grep -v Z"]).stdout;
        eventually(|| Some(running()).filter(|left| !left.is_empty()).map_or(Ok(()), Err));
    }
}
