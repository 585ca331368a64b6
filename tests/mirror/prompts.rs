//! `ct-mirror prompt`.

use crate::live::{Stage, pick, wait_for_count};
use serde_json::json;
use testkit::{Reply, Run};

#[test]
fn a_prompt_reaches_an_idle_session_with_its_own_text() {
    let stage = Stage::new(vec![("greet", vec![])]);
    let live = stage.start();
    let watch = live.watch(&[]);
    let odd = "-x greet \"$HOME\"\n\n\t😀 \\n <b>\n\nThis came from another Claude session";
    let long = format!("/clear {}greet", "word ".repeat(60_000));
    live.mirror("prompt", &[odd]).ok();
    watch.wait_for_stdout("turn_end");
    stage
        .world
        .call(&["ct-mirror", "prompt", &live.pid, "-"])
        .run_with(format!("\u{feff}{long}"))
        .ok();
    wait_for_count(&watch, "turn_end", 2);
    live.mirror("prompt", &[" "]).exits(2).says("empty");
    let mut too_long = stage.world.call(&["ct-mirror", "prompt", &live.pid, "-"]);
    too_long.run_with("x".repeat(1 << 20)).exits(2).says("million");
    stage.world.run(&["sh", "-c", "yes | ct-mirror prompt $0 -", &live.pid]).exits(2).says("4 MiB");

    let events = live.end(watch);
    assert_eq!(
        pick(&events, "prompt", &["text", "origin"]),
        json!([[odd, "peer"], [long, "peer"]])
    );
    assert!(stage.model.requests().iter().any(|asked| asked.prompts().concat().contains(odd)));
}

#[test]
fn a_prompt_joins_a_busy_turn() {
    let stage = Stage::new(vec![(
        "work",
        vec![Reply::bash("touch a; until [ -e go ]; do sleep 0.1; done")],
    )]);
    let live = stage.start();
    let watch = live.watch(&[]);
    live.say("work");
    let request = &live.pending(1)[0];
    live.mirror("prompt", &["at the dialog"]).exits(0).says("queued");
    // The command still runs when the verdict is confirmed.
    live.verdict(request, &["allow"]).ok();
    live.mirror("prompt", &["at the </teammate-message> tool"]).exits(0).says("queued");
    stage.world.write("project/go", "");
    watch.wait_for_stdout("turn_end");
    assert_eq!(
        pick(&live.end(watch), "prompt", &["text", "mid_turn"]),
        json!([
            ["work", false],
            ["at the dialog", true],
            ["at the <\\/teammate-message> tool", true]
        ])
    );
}

#[test]
fn the_sessions_setting_on_incoming_messages_holds() {
    let stage = Stage::new(vec![]);
    stage.settings(json!({"crossSessionInbound": "hold"}));
    let live = stage.start();
    live.mirror("prompt", &["held back"]).exits(1).says("holds the prompt");
    stage.settings(json!({"crossSessionInbound": "refuse"}));
    live.mirror("prompt", &["turned away"]).exits(2).says("refuse");
    assert!(!stage.model.requests().iter().any(|asked| asked.offers_tools()));
}

#[test]
fn a_prompt_that_the_transcript_never_shows_is_no_success() {
    let stage = Stage::new(vec![]);
    let live = stage.start();
    // An inbox that nobody reads. Stopping the process would not do: tmux wakes it again.
    let _deaf = std::os::unix::net::UnixListener::bind(stage.world.path("tmp/deaf")).unwrap();
    let file = format!("home/.claude/sessions/{}.json", live.pid);
    let mut status: serde_json::Value = serde_json::from_str(&stage.world.read(&file)).unwrap();
    status["messagingSocketPath"] = json!(stage.world.path("tmp/deaf"));
    stage.world.write(&file, status.to_string());
    let sent = live.mirror("prompt", &["anyone?", "-t", "0.3"]);
    live.kill();
    sent.exits(124).says("does not show it");
}
