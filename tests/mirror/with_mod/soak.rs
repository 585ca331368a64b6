//! The bridge is killed at seeded moments of a turn.

use crate::live::Stage;
use serde_json::json;
use std::sync::mpsc;
use testkit::soak::{Moments, rounds};
use testkit::{Model, PATIENCE, Reply, eventually};

const GUARD: &str = "#!/bin/sh\nif grep -q '\"command\":\"touch'; then exit 2; fi\n";

/// The first two kinds are denied only as bare commands: by a hook, and by a rule.
fn command(n: usize) -> String {
    match n % 4 {
        0 => "ct-use w && touch forbidden".to_owned(),
        1 => "ct-use w && seq 3 | tee forbidden".to_owned(),
        2 => format!("ct-use w && echo {n} | tee -a runs"),
        _ => format!("echo {n} | tee -a runs"),
    }
}

#[test]
fn no_denied_call_runs_and_the_session_goes_on() {
    let (calls, (replying, replies)) = (rounds(12), mpsc::channel());
    let stage = Stage::with(Model::answering(move |request| {
        let _ = replying.send(request.turn());
        match request.turn() {
            n if n < calls => Reply::bash(&command(n)),
            n if n == calls + 1 => Reply::bash("ct-use w && echo in-$CLAUDE_TERM"),
            _ => Reply::text("finished"),
        }
    }));
    stage.world.script("guard", GUARD);
    let hook = json!({"type": "command", "command": "guard", "args": []});
    let settings = json!({
        "permissions": {"allow": ["Bash"], "deny": ["Bash(seq 3 | tee forbidden)"]},
        "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [hook]}]},
    });
    let stage = stage.installed(settings, &[]);
    let (world, live, mut moments) = (&stage.world, stage.start(), Moments::seeded(3));
    let bridges = || world.processes("", "home/.claude/.*/ct-mirror bridge");
    let mut killed = Vec::new();
    eventually(|| if bridges().is_empty() { Err("no bridge".to_owned()) } else { Ok(()) });
    live.say("begin");
    while replies.recv_timeout(PATIENCE).expect("the turn goes on") < calls {
        moments.pass(500);
        killed.extend(bridges().into_iter().inspect(|pid| world.kill(pid)));
    }
    let last = killed.last().expect("a bridge was killed");
    let is_reaped = || world.run(&["ps", "-p", last]).code != 0;
    eventually(|| if is_reaped() { Ok(()) } else { Err(format!("{last} is still there")) });
    live.terminal.wait_for("finished");
    live.wait_for_status("idle");

    live.say("again");
    let results = stage.model.wait_for_results(calls + 1);
    assert!(results[calls].contains("in-1"), "{results:?}");
    assert!(!world.path("project/forbidden").exists(), "{results:?}");
    for (n, result) in results[..calls].iter().enumerate().filter(|(n, _)| n % 4 >= 2) {
        let is_right = match world.runs("project/runs", n) {
            0 => result.contains("othing was run"),
            runs => runs == 1 && result.lines().any(|line| line == n.to_string()),
        };
        assert!(is_right, "{n}: {result}");
    }
}
