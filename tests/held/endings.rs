//! Timeouts, signals and crashes leave nothing behind.

use crate::stage::{Stage, bash, steps};
use base::process::Process;
use serde_json::json;
use testkit::{Run, Running, Signal};

fn hanging(stage: &Stage, words: &[&str]) -> Running {
    let run = stage.call(&["claude-tmux", &steps(json!([null]))]).args(words).start();
    stage.wait_for_prompt("DO [null]");
    run
}

#[test]
fn a_timeout_gives_the_session_and_its_screen() {
    let stage = Stage::new();
    let ran = stage.tmux_run(&["--timeout", "8", "--keep", &steps(json!([null]))]);
    ran.exits(124).says("timed out").says("session id: ").says("DO [null]");
    assert_eq!(stage.leftovers(), "");
}

#[test]
fn a_hung_request_is_a_stall_and_a_long_call_is_not() {
    let stage = Stage::new();
    hanging(&stage, &["--no-progress-timeout", "4000"]).finish().exits(124).says("no progress");
    let prompt = steps(json!([bash("sleep 6")]));
    assert_eq!(stage.tmux_run(&["--no-progress-timeout", "4000", &prompt]).ok(), "done\n");
}

#[test]
fn each_signal_ends_everything() {
    for signal in [Signal::INT, Signal::TERM, Signal::HUP] {
        let stage = Stage::new();
        let run = hanging(&stage, &["--keep"]);
        run.signal(signal);
        run.finish().exits(130);
        assert_eq!(stage.leftovers(), "");
    }
}

#[test]
fn a_killed_run_is_cleaned_up_by_its_keeper() {
    let stage = Stage::new();
    hanging(&stage, &[]).signal(Signal::KILL);
    stage.wait_until_clean();
    assert!(stage.sessions().is_empty());
}

#[test]
fn claudes_death_fails_the_run() {
    let stage = Stage::new();
    let run = hanging(&stage, &[]);
    stage.run(&["sh", "-c", &format!("kill -9 {}", stage.wait_for_status("busy")["pid"])]).ok();
    run.finish().exits(1).says("Claude Code exited");
    let socket = stage.path(&format!("tmp/tmux-{}/default", stage.run(&["id", "-u"]).ok().trim()));
    let log = std::fs::read_to_string(config::paths::ServerState::beside(&socket).log()).unwrap();
    assert!(log.contains("keeper") && log.contains("SIGKILL"), "{log}");
    assert_eq!(stage.leftovers(), "");
}

#[test]
fn a_later_run_sweeps_up_a_crash_and_spares_a_live_run() {
    let stage = Stage::new();
    stage.keep(&["one"]);
    let pid = &stage.sessions()[0]["pid"];
    stage.run(&["sh", "-c", &format!("kill -9 $(ps -o ppid= -p {pid})")]).ok();
    testkit::eventually(|| stage.sessions().is_empty().then_some(()).ok_or(String::new()));
    assert_ne!(stage.leftovers(), "");
    let live = hanging(&stage, &[]);
    stage.tmux_run(&["two"]).ok();
    stage.wait_for_status("busy");
    live.signal(Signal::INT);
    live.finish().exits(130);
    assert_eq!(stage.leftovers(), "");
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_named_and_the_next_run_works() {
    let stage = Stage::new();
    let line = r#"
        for folder in claude-term projects sessions; do
            mkdir -p ~/.claude/$folder; mount -t tmpfs -o size=4k,mode=700 small ~/.claude/$folder || exit
            cat /dev/zero > ~/.claude/$folder/fill
            claude-tmux one; echo "exit $?"; find ~/.claude -path '*/held/*'; umount -l ~/.claude/$folder
        done
        claude-tmux two"#;
    let ran = stage.run(&["unshare", "--map-root-user", "--mount", "sh", "-c", line]);
    let ran = ran.says("cannot write in").says("write its transcript").says("write its status");
    assert_eq!(ran.ok(), "exit 2\nexit 1\nexit 1\nheard two\n");
}

#[test]
fn the_timeout_holds_while_the_server_and_the_keeper_are_stopped() {
    let stage = Stage::new();
    // The server first, since it would wake its pane's program.
    let stop = || {
        let claude = Process::with_pid(stage.sessions()[0]["pid"].as_u64().unwrap() as u32);
        let [keeper, server] = [0, 1].map(|at| claude.ancestors().nth(at).unwrap().pid);
        stage.run(&["sh", "-c", &format!("kill -STOP {server} {keeper}")]).ok();
        format!("kill -CONT {server} {keeper}")
    };
    let id = stage.keep(&["one"]);
    let go_on = stop();
    let ran = stage.tmux_run(&["--keep", "--resume", &id, "--timeout", "1", "two"]);
    stage.run(&["sh", "-c", &go_on]).ok();
    ran.exits(124).says("timed out");
    let run = hanging(&stage, &["--resume", &id, "--timeout", "10", "--no-progress-timeout", "0"]);
    assert_eq!(stage.model.requests().len(), 2);
    stop();
    run.finish().exits(124).says("timed out").says("DO [null]");
    assert_eq!(stage.leftovers(), "");
}
