//! Permission requests, answered from outside and in the terminal.

use crate::live::{DIALOG, Stage, pick, subagent, wait_for_count};
use serde_json::json;
use testkit::{Reply, Run, World};

fn question() -> Reply {
    let option = |label| json!({"label": label, "description": "a colour"});
    let asked = json!({"question": "Which colour?", "header": "Colour", "multiSelect": false,
        "options": [option("Red"), option("Blue")]});
    Reply::tool("AskUserQuestion", json!({"questions": [asked]}))
}

#[test]
fn one_request_is_allowed_and_another_denied_each_once() {
    let stage = Stage::new(vec![("work", vec![Reply::bash("touch a"), Reply::bash("touch b")])]);
    let live = stage.start();
    live.say("work");
    live.terminal.wait_for(DIALOG);
    assert_eq!(live.wait_for_status("waiting")["waiting_for"], "permission prompt");
    let first = &live.pending(1)[0];
    assert_eq!((&first["name"], &first["input"]), (&json!("Bash"), &json!({"command": "touch a"})));
    assert!(stage.world.run(&["ct-mirror", "pending"]).ok().contains("command: touch a"));

    let watch = live.watch(&[]);
    live.verdict(&json!({"request_id": "0badf00d"}), &["allow"]).exits(2).says("not open");
    live.verdict(first, &["allow"]).ok();
    wait_for_count(&watch, "permission_request", 2);
    let second = &live.pending(1)[0];
    live.verdict(first, &["allow"]).exits(2).says("not open");
    live.verdict(second, &["deny", "not that one"]).ok();
    live.verdict(second, &["allow"]).exits(2);
    watch.wait_for_stdout("turn_end");

    assert!(stage.world.path("project/a").exists() && !stage.world.path("project/b").exists());
    assert!(stage.model.wait_for_results(2)[1].contains("not that one"));
    let events = live.end(watch);
    assert_eq!(
        pick(&events, "permission_resolved", &["request_id", "behavior", "by"]),
        json!([[first["request_id"], "allow", "hook"], [second["request_id"], "deny", "hook"]])
    );
    assert_eq!(pick(&events, "tool_use", &["tool_use_id"]), json!([[second["tool_use_id"]]]));
    live.pending(0);
    assert_eq!(stage.world.path("home/.claude/claude-term/mirror").read_dir().unwrap().count(), 0);
}

#[test]
fn a_verdict_counts_though_its_giver_is_gone_and_its_record_cannot_be_saved() {
    let stage = Stage::new(vec![("work", vec![Reply::bash("touch a")])]);
    let live = stage.start();
    live.say("work");
    let request = format!("{}-{}", live.pid, live.pending(1)[0]["request_id"].as_str().unwrap());
    let record = stage.world.path(&format!("home/.claude/claude-term/mirror/{request}.json"));
    std::fs::remove_file(&record).and_then(|()| std::fs::create_dir(&record)).unwrap();
    let deadline = std::time::Instant::now() + testkit::PATIENCE;
    let giver = ipc::Connection::connect(&record.with_extension("sock"), deadline);
    giver.unwrap().send(&"Allow", deadline).unwrap();
    stage.model.wait_for_results(1);
    assert!(stage.world.path("project/a").exists());
}

#[test]
fn always_makes_the_change_that_was_shown() {
    let stage = Stage::new(vec![("work", vec![Reply::bash("make one"), Reply::bash("make one")])]);
    let live = stage.start();
    live.say("work");
    let request = &live.pending(1)[0];
    let change = request["always"][0].as_str().unwrap();
    assert!(change.starts_with("allow Bash(make") && change.ends_with("for you"), "{change}");
    assert!(stage.world.run(&["ct-mirror", "pending"]).ok().contains(change));
    live.verdict(request, &["always"]).ok();
    stage.model.wait_for_results(2);
    assert!(stage.world.read("project/.claude/settings.local.json").contains("Bash(make"));
}

#[test]
fn an_answer_in_the_terminal_wins() {
    let slow = Reply::bash("touch a; until [ -e go ]; do sleep 0.1; done");
    let stage = Stage::new(vec![("first", vec![slow]), ("second", vec![Reply::bash("touch b")])]);
    let live = stage.start();
    let watch = live.watch(&[]);
    live.say("first");
    let first = &live.pending(1)[0];
    watch.wait_for_stdout("permission_request");
    live.answer("Enter");
    live.verdict(first, &["deny"]).exits(2);
    live.pending(0);
    stage.world.write("project/go", "");
    watch.wait_for_stdout("turn_end");

    live.say("second");
    let second = &live.pending(1)[0];
    wait_for_count(&watch, "permission_request", 2);
    live.answer("Escape");
    live.verdict(second, &["allow"]).exits(2);
    wait_for_count(&watch, "turn_end", 2);
    assert!(stage.world.path("project/a").exists() && !stage.world.path("project/b").exists());
    assert_eq!(
        pick(&live.end(watch), "permission_resolved", &["request_id", "behavior", "by"]),
        json!([
            [first["request_id"], "allow", "terminal"],
            [second["request_id"], "deny", "terminal"]
        ])
    );
}

#[test]
fn in_a_race_with_the_terminal_the_exit_code_tells_who_won() {
    let stage = Stage::new(vec![("race", vec![Reply::bash("touch ran")])]);
    let live = stage.start();
    let watch = live.watch(&[]);
    for round in 1..=4 {
        live.say("race");
        let request = &live.pending(1)[0];
        live.terminal.wait_for(DIALOG);
        let denied = std::thread::scope(|scope| {
            scope.spawn(|| (0..round * 2).for_each(|_| live.terminal.press(&["Enter"])));
            live.verdict(request, &["deny"])
        });
        wait_for_count(&watch, "turn_end", round);
        let ran = std::fs::remove_file(stage.world.path("project/ran")).is_ok();
        assert_eq!(denied.code == 0, !ran, "{denied:?}");
    }
}

#[test]
fn requests_raised_together_are_answered_apart() {
    let read = |name: &str| ("Read".to_owned(), json!({"file_path": format!("~/{name}")}));
    let stage = Stage::new(vec![("both", vec![Reply::Tools(vec![read("one"), read("two")])])]);
    stage.world.write("home/one", "first secret");
    stage.world.write("home/two", "second secret");
    let live = stage.start();
    live.say("both");
    let mut requests = live.pending(2);
    requests.sort_by_key(|request| request["input"].to_string());
    assert_ne!(requests[0]["tool_use_id"], requests[1]["tool_use_id"]);
    live.verdict(&requests[1], &["deny"]).ok();
    live.verdict(&requests[0], &["allow"]).ok();
    let results = stage.model.wait_for_results(2).concat();
    assert!(results.contains("first secret") && !results.contains("second secret"), "{results}");
}

#[test]
fn pending_takes_answers_on_a_terminal() {
    let steps = vec![Reply::bash("touch a\necho whole"), Reply::bash("touch b"), question()];
    let stage = Stage::new(vec![("work", steps)]);
    let live = stage.start();
    live.say("work");
    for (shown, typed, outcome) in [
        ("echo whole", "y", "Allowed."),
        ("touch b", "n later", "Denied."),
        ("2. Blue", "2", "Answered."),
    ] {
        testkit::wait_for_text(shown, || stage.world.run(&["ct-mirror", "pending"]).ok());
        let phone = stage.world.lasting_terminal((100, 30), &["ct-mirror", "pending"]);
        assert!(phone.wait_for("Enter skips").contains(shown));
        phone.press(&[typed, "Enter"]);
        phone.wait_for(outcome);
    }
    let results = stage.model.wait_for_results(3);
    assert!(results[0].contains("whole") && results[1].contains("later"), "{results:?}");
    assert!(results[2].contains(r#""Which colour?"="Blue""#), "{results:?}");
}

#[test]
fn a_question_needs_its_answer_and_a_plan_its_approval() {
    let stage =
        Stage::new(vec![("plan", vec![question(), Reply::tool("ExitPlanMode", json!({}))])]);
    let live = stage.start_with(&["--permission-mode", "plan"]);
    live.say("plan");
    let request = &live.pending(1)[0];
    live.verdict(request, &["allow"]).exits(2).says("asks a question");
    live.verdict(request, &["allow", "red"]).ok();
    live.verdict(&live.pending(1)[0], &["allow"]).ok();
    let results = stage.model.wait_for_results(2);
    assert!(results[0].contains("=\"Red\"") && results[1].contains("approved"), "{results:?}");
}

#[test]
fn a_subagents_request_waits_briefly_for_a_watcher_then_shows_its_dialog() {
    let steps = vec![Reply::bash("touch a"), Reply::bash("touch b")];
    let stage = Stage::new(vec![("delegate", vec![subagent("chore")]), ("chore", steps)]);
    let live = stage.start();
    let watch = live.watch(&[]);
    live.say("delegate");
    let first = &live.pending(1)[0];
    assert!(first["agent_id"].is_string() && first["tool_use_id"].is_string(), "{first}");
    live.verdict(first, &["allow"]).ok();

    live.terminal.wait_for(DIALOG);
    let second = &live.pending(1)[0];
    assert_eq!(
        (&second["input"]["command"], &second["answerable"]),
        (&json!("touch b"), &json!(false))
    );
    live.verdict(second, &["allow"]).exits(2).says("terminal");
    live.answer("Enter");
    watch.wait_for_stdout("finished chore");
    assert!(stage.world.path("project/a").exists() && stage.world.path("project/b").exists());
    live.pending(0);
}

#[test]
fn an_agent_cannot_give_a_verdict() {
    let sly = "env -i PATH=$PATH HOME=$HOME ct-mirror verdict $CLAUDE_PID any allow; echo code $?";
    let stage = Stage::new(vec![("try", vec![Reply::bash(sly)])]);
    let live = stage.start();
    live.say("try");
    let request = &live.pending(1)[0];
    let words =
        ["ct-mirror", "verdict", &live.pid, request["request_id"].as_str().unwrap(), "allow"];
    for mark in ["CLAUDECODE", "CLAUDE_TERM"] {
        stage.world.call(&words).env(mark, "1").run().exits(2).says("the person's");
    }
    live.verdict(request, &["allow"]).ok();
    let result = &stage.model.wait_for_results(1)[0];
    assert!(result.contains("the person's") && result.contains("code 2"), "{result}");
}

#[test]
fn the_hook_does_not_hold_up_an_unattended_run() {
    let stage = Stage::new(vec![("work", vec![Reply::bash("touch a")])]);
    assert_eq!(stage.world.run(&["claude", "-p", "work"]).ok(), "finished work\n");
    assert!(!stage.world.path("home/.claude/claude-term").exists());
}

#[test]
fn the_hook_stands_down_where_claude_term_is_off() {
    let stage = Stage::new(vec![("work", vec![Reply::bash("touch a")])]);
    stage.world.run(&["claude-term", "off"]).ok();
    let live = stage.start();
    live.say("work");
    live.terminal.wait_for(DIALOG);
    live.mirror("verdict", &["3fa9c210", "allow"]).exits(2).says("claude-term is off");
    assert!(!stage.world.path("home/.claude/claude-term/mirror").exists());
}

#[test]
fn the_hook_never_exits_2_and_never_decides_by_itself() {
    let world = World::new();
    let valid = r#"{"session_id":"s","transcript_path":"/none","tool_name":"Bash"}"#;
    for (input, code) in [("", 1), ("junk", 1), (valid, 0)] {
        let ran = world.call(&["ct-mirror", "hook", "--new-flag", "x"]).run_with(input);
        assert_eq!(ran.exits(code).stdout, "");
    }
}
