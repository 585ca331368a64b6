//! `ct-mirror watch` on a live session.

use crate::live::{Stage, events, pick, subagent, wait_for_count};
use serde_json::{Value, json};
use std::fs::File;
use std::io::{Read, Write};
use std::process::Stdio;
use std::sync::{Mutex, mpsc};
use testkit::{Model, Reply, Run, Signal, World, eventually};

fn kinds(events: &[Value]) -> String {
    let word =
        |event: &Value| event["status"].as_str().or(event["event"].as_str()).map(str::to_owned);
    let words = events.iter().filter(|event| event["event"] != "session").filter_map(word);
    words.collect::<Vec<_>>().join(" ")
}

#[test]
fn a_turn_is_the_same_live_and_as_history() {
    let stage = Stage::new(vec![("look", vec![Reply::bash("echo seen")])]);
    let live = stage.start();
    let watch = live.watch(&[]);
    live.say("look");
    wait_for_count(&watch, "\"idle\"", 2);
    let path = live.mirror("path", &[]).ok();
    let mut watched = live.end(watch);
    assert_eq!(
        kinds(&watched),
        "idle busy prompt tool_use tool_result usage text usage turn_end idle exited"
    );
    let mut history = events(&stage.world.run(&["ct-mirror", "events", path.trim()]).ok());
    for events in [&mut watched, &mut history] {
        events.retain(|event| event["event"] != "status" && event["event"] != "session");
    }
    assert_eq!(watched, history);
}

#[test]
fn watch_follows_clear_compaction_a_move_a_branch_and_an_exit() {
    let cues = ["alpha", "bravo", "charlie", "delta", "echo"];
    let stage = Stage::new(cues.map(|cue| (cue, vec![])).to_vec());
    stage.world.write("project/sub/file", "");
    let live = stage.start();
    let watch = live.watch(&[]);
    let commands = [
        ("/clear", "/clear"),
        ("/compact", "Compacted"),
        ("/cd sub", "project-sub"),
        ("/branch", "Branched"),
    ];
    for (turn, cue) in cues.into_iter().enumerate() {
        live.say(cue);
        wait_for_count(&watch, "turn_end", turn + 1);
        live.wait_for_status("idle");
        if let Some((command, sign)) = commands.get(turn) {
            live.say(command);
            watch.wait_for_stdout(sign);
            live.wait_for_status("idle");
        }
    }
    live.say("/exit");
    let events = events(&watch.finish().ok());
    assert_eq!(pick(&events, "prompt", &["text"]), json!(cues.map(|cue| [cue])));
    let ids = pick(&events, "prompt", &["session_id"]);
    assert!(ids[0] != ids[1] && ids[1] == ids[3] && ids[3] != ids[4], "{ids}");
    assert_eq!(pick(&events, "compact", &["trigger"]), json!([["manual"]]));
    assert_eq!(pick(&events, "usage", &[]).as_array().unwrap().len(), cues.len());
    assert_eq!(events.last().unwrap()["status"], "exited");
}

#[test]
fn a_subagent_is_tagged_and_in_its_place_in_history() {
    let chore = vec![Reply::bash("echo inner")];
    let stage = Stage::new(vec![("delegate", vec![subagent("chore")]), ("chore", chore)]);
    let live = stage.start();
    let watch = live.watch(&[]);
    live.say("delegate");
    watch.wait_for_stdout("\"task-notification\"");
    // The notification repeats these words, and may be written first.
    watch.wait_for_stdout(r#""event":"text","text":"finished chore""#);
    let id = live.listed()["session_id"].clone();
    let watched = live.end(watch);
    let history = stage.world.run(&["ct-mirror", "watch", id.as_str().unwrap(), "--from-start"]);
    for events in [watched, events(&history.ok())] {
        let tagged = |event: &&Value| event["agent_id"].is_string();
        let inner: Vec<_> = events.iter().filter(tagged).cloned().collect();
        assert_eq!(kinds(&inner), "prompt tool_use tool_result usage text usage");
        assert!(inner.iter().all(|event| event["session_id"] == id));
        let launch = events.iter().position(|event| event["name"] == "Agent");
        assert!(launch < events.iter().position(|event| event["name"] == "Bash"), "{events:#?}");
    }
}

#[test]
fn a_subagent_whose_rows_are_written_first_still_follows_its_launch() {
    let (world, id) = (World::new(), "11111111-1111-4111-8111-111111111111");
    let sleeper = world.call(&["sleep", "600"]).start();
    let status = json!({"sessionId": id, "cwd": "/p", "status": "busy"});
    world.write(&format!("home/.claude/sessions/{}.json", sleeper.pid()), status.to_string());
    let main = world.write(&format!("home/.claude/projects/-p/{id}.jsonl"), "");
    let watch = world.call(&["ct-mirror", "watch", id]).start();
    watch.wait_for_stdout("busy");
    let say =
        |row: Value| writeln!(File::options().append(true).open(&main).unwrap(), "{row}").unwrap();
    let call = json!({"type": "tool_use", "id": "call", "name": "Agent", "input": {}});
    say(json!({"type": "api-request-blob", "message": {"role": "assistant", "content": [call]}}));
    let agent = format!("home/.claude/projects/-p/{id}/subagents/agent-a");
    world.write(&format!("{agent}.meta.json"), r#"{"toolUseId":"call"}"#);
    let first = json!({"type": "user", "agentId": "a", "timestamp": "2027-01-01T00:00:02.000Z", "message": {"content": "chore"}});
    world.write(&format!("{agent}.jsonl"), format!("{first}\n"));
    say(json!({"type": "system", "content": "meanwhile"}));
    watch.wait_for_stdout("meanwhile");
    say(json!({"type": "api-request", "timestamp": "2027-01-01T00:00:03.000Z"}));
    say(
        json!({"type": "assistant", "timestamp": "2027-01-01T00:00:01.000Z", "message": {"content": [call]}}),
    );
    let printed = watch.wait_for_stdout("chore");
    assert!(printed.find("Agent").is_some_and(|at| Some(at) < printed.find("chore")), "{printed}");
}

#[test]
fn a_cursor_bridges_a_restart_and_every_conversation_since() {
    let cues = ["alpha", "bravo", "charlie", "delta", "echo"];
    let stage = Stage::new(cues.map(|cue| (cue, vec![])).to_vec());
    // A resumed conversation counts its time differently.
    let earlier = stage.world.run(&["claude", "-p", "--output-format", "json", "alpha"]).json();
    let id = earlier["session_id"].as_str().unwrap();
    let (live, bystander) = (stage.start_with(&["--resume", id]), stage.start());
    let (witness, first) = (live.watch(&[]), live.watch(&["--cursor", "place"]));
    live.say("alpha");
    first.wait_for_stdout("turn_end");
    first.signal(Signal::TERM);
    let before = first.finish().stdout;
    stage.world.write("project/copy", stage.world.read("project/place"));
    for (typed, sign, count) in [
        ("bravo", "turn_end", 2),
        ("/clear", "/clear", 1),
        ("charlie", "turn_end", 3),
        ("/branch", "Branched", 1),
        ("delta", "turn_end", 4),
        ("/clear", "/clear", 2),
        ("/clear", "/clear", 3),
        ("echo", "turn_end", 5),
    ] {
        live.wait_for_status("idle");
        if (typed, count) == ("/clear", 2) {
            let before = bystander.listed()["session_id"].clone();
            bystander.say("/clear");
            eventually(|| match bystander.listed() {
                now if now["session_id"].is_string() && now["session_id"] != before => Ok(()),
                now => Err(now.to_string()),
            });
        }
        live.say(typed);
        wait_for_count(&witness, sign, count);
    }
    let second = live.watch(&["--from-start", "--cursor", "place"]);
    let last = live.listed()["session_id"].as_str().unwrap().to_owned();
    live.kill();
    let whole = events(&witness.finish().ok());
    let after_its_end = stage.world.run(&["ct-mirror", "watch", &last, "--cursor", "copy"]);
    for after in [second.finish().ok(), after_its_end.ok()] {
        let bridged = events(&(before.clone() + &after));
        for kind in ["prompt", "text", "usage", "turn_end", "command"] {
            assert_eq!(pick(&bridged, kind, &["timestamp"]), pick(&whole, kind, &["timestamp"]));
        }
    }
    bystander.mirror("watch", &["--cursor", "place"]).exits(2).says("belongs to session");
}

#[test]
fn after_sigkill_a_cursor_repeats_at_most_one_row() {
    let (world, id) = (World::new(), "11111111-1111-4111-8111-111111111111");
    let row = |number| {
        let text = format!("{number} {}", "x".repeat(200));
        format!("{}\n", json!({"type": "user", "sessionId": id, "message": {"content": text}}))
    };
    world.write(
        &format!("home/.claude/projects/p/{id}.jsonl"),
        String::from_iter((0..3000).map(row)),
    );
    let words = ["ct-mirror", "watch", id, "--from-start", "--cursor", "place"];
    // The pipe holds only a part of the history, so the kill comes in its middle.
    let mut first = world.call(&words).stdout(Stdio::piped()).spawn().unwrap();
    let (mut pipe, mut printed) = (first.stdout.take().unwrap(), vec![0; 100_000]);
    pipe.read_exact(&mut printed).unwrap();
    first.kill().and_then(|()| first.wait()).and_then(|_| pipe.read_to_end(&mut printed)).unwrap();
    let printed = String::from_utf8(printed).unwrap() + &world.run(&words).ok();
    let mut prompts = pick(&events(&printed), "prompt", &["text"]).as_array().unwrap().clone();
    assert!(prompts.len() <= 3001, "{}", prompts.len());
    prompts.dedup();
    assert_eq!(prompts.len(), 3000);
}

#[test]
fn a_turn_interrupted_before_any_output_still_ends() {
    let (_never, release) = mpsc::channel::<()>();
    let release = Mutex::new(release);
    let stage = Stage::with(Model::answering(move |_| {
        let _ = release.lock().unwrap().recv();
        Reply::text("too late")
    }));
    let live = stage.start();
    let watch = live.watch(&[]);
    live.say("ponder");
    watch.wait_for_stdout("ponder");
    live.terminal.press(&["Escape"]);
    wait_for_count(&watch, "\"idle\"", 2);
    assert_eq!(pick(&live.end(watch), "turn_end", &["reason"]), json!([["interrupted"]]));
}

#[test]
fn on_a_terminal_it_is_a_conversation_with_escapes_made_harmless() {
    let stage = Stage::new(vec![("paint", vec![Reply::text("red \x1b[2J\x1b]0;title\x07 end")])]);
    let live = stage.start();
    let pane = stage.world.terminal((100, 30), &["ct-mirror", "watch", &live.pid, "--from-start"]);
    live.say("paint");
    let screen = pane.wait_for("done in");
    assert!(screen.contains("> paint") && screen.contains("● red ␛[2J␛]0;title␇ end"), "{screen}");
}
