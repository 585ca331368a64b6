//! A session in the person's own terminal, steered from outside.

use crate::live::{Live, Stage, pick, wait_for_count};
use serde_json::{Value, json};
use testkit::{Reply, Run, eventually};

fn available(live: &Live) -> Vec<String> {
    let controls = live.mirror("controls", &["--json"]).exits(0).json();
    let has = controls.as_array().unwrap().iter().filter(|control| control["available"] == true);
    has.map(|control| control["control"].as_str().unwrap().to_owned()).collect()
}

fn bridge_pid(live: &Live) -> String {
    assert!(available(live).contains(&"interrupt".to_owned()));
    live.world.run(&["pgrep", "-P", &live.pid, "-f", "ct-mirror bridge"]).ok().trim().to_owned()
}

#[test]
fn the_persons_prompt_is_theirs_and_exact_and_an_agents_is_a_peers() {
    let stage = Stage::new(vec![("alpha", vec![]), ("bravo", vec![])]).installed(json!({}), &[]);
    let live = stage.start();
    let watch = live.watch(&[]);
    live.terminal.press(&["half typed"]);
    live.terminal.wait_for("half typed");
    let exact = "alpha \x1b[31m\r\n\u{200b}\x0c 😀 \n";
    live.as_person("prompt", &[exact]).ok();
    let request = stage.request_with("alpha");
    assert!(request.prompts().last().unwrap().ends_with(exact), "{:?}", request.prompts());
    assert!(!request.prompts().concat().contains("sent a message"));
    wait_for_count(&watch, "turn_end", 1);
    let mut agent = live.world.call(&["ct-mirror", "prompt", &live.pid, "bravo"]);
    agent.env("CLAUDECODE", "1").run().ok();
    assert!(stage.request_with("bravo").prompts().concat().contains("Another Claude session"));
    wait_for_count(&watch, "turn_end", 2);
    assert!(live.terminal.screen().contains("half typed"));
    let prompts = pick(&live.end(watch), "prompt", &["text", "origin"]);
    assert_eq!(prompts, json!([[exact, "human"], ["bravo", "peer"]]));
}

#[test]
fn an_agent_has_none_of_the_controls() {
    let stage = Stage::new(vec![]).installed(json!({}), &[]);
    let live = stage.start();
    for words in
        [&["interrupt"][..], &["command", "/clear"], &["mode", "plan"], &["model", "haiku"]]
    {
        let mut agent = live.world.call(&["ct-mirror", words[0], &live.pid]);
        agent.args(&words[1..]).env("CLAUDECODE", "1").run().exits(2).says("the person's");
    }
}

#[test]
fn a_busy_session_reads_a_prompt_at_its_next_step_and_an_interrupt_ends_its_command() {
    let work = vec![Reply::bash("touch began; until [ -e go ]; do sleep 0.1; done")];
    let hang = vec![Reply::bash("echo $$ > pid; sleep 600")];
    let settings = json!({"permissions": {"allow": ["Bash"]}});
    let stage = Stage::new(vec![("toil", work), ("linger", hang)]).installed(settings, &[]);
    let live = stage.start();
    let (watch, bridge) = (live.watch(&[]), bridge_pid(&live));
    live.as_person("interrupt", &[]).exits(0).says("no turn was running");
    live.as_person("prompt", &["toil"]).ok();
    eventually(|| stage.world.path("project/began").metadata().map_err(|error| error.to_string()));
    live.as_person("prompt", &["mind the gap"]).exits(0).says("queued");
    stage.world.write("project/go", "");
    let request = stage.request_with("mind the gap");
    assert_eq!(request.turn(), 1);
    assert!(request.0.to_string().contains("The user sent a new message"));
    wait_for_count(&watch, "\"idle\"", 2);

    live.as_person("prompt", &["linger"]).ok();
    let pid = testkit::wait_for_text("\n", || stage.world.read("project/pid"));
    live.as_person("interrupt", &[]).ok();
    wait_for_count(&watch, "\"idle\"", 3);
    let shell = base::process::Process::with_pid(pid.trim().parse().unwrap());
    eventually(|| if shell.is_alive() { Err("the command still runs".to_owned()) } else { Ok(()) });
    assert_eq!(bridge_pid(&live), bridge);
    assert_eq!(pick(&live.end(watch), "turn_end", &["reason"]), json!([["done"], ["interrupted"]]));
}

#[test]
fn commands_mode_and_model_leave_the_users_defaults_alone() {
    let cues = ["alpha", "bravo"].map(|cue| (cue, vec![])).to_vec();
    let stage = Stage::new(cues).installed(json!({}), &[]);
    let live = stage.start();
    let (watch, settings) = (live.watch(&[]), stage.world.read("home/.claude/settings.json"));
    assert_eq!(available(&live).join(" "), "watch prompt verdict interrupt mode model command");
    live.as_person("model", &["haiku"]).ok();
    live.as_person("prompt", &["alpha"]).ok();
    assert!(stage.request_with("alpha").0["model"].as_str().unwrap().contains("haiku"));
    wait_for_count(&watch, "\"idle\"", 2);
    let listed = live.listed();
    assert_eq!(listed["context_tokens"], 100, "{listed}");
    assert!(listed["cost_usd"].as_f64() > Some(0.0) && listed["context_window"].is_u64());

    live.as_person("command", &["/clear"]).ok();
    eventually(|| match live.listed() {
        now if now["session_id"] != listed["session_id"] && now["context_tokens"].is_null() => {
            Ok(())
        }
        now => Err(now.to_string()),
    });
    live.as_person("command", &["/nonesuch"]).exits(1).says("no command /nonesuch");
    live.as_person("mode", &["acceptEdits"]).exits(2).says("only plan mode");
    live.as_person("mode", &["plan"]).ok();
    live.terminal.wait_for("plan mode on");
    live.as_person("model", &["default"]).ok();
    live.as_person("prompt", &["bravo"]).ok();
    assert!(!stage.request_with("bravo").0["model"].as_str().unwrap().contains("haiku"));
    wait_for_count(&watch, "turn_end", 2);
    live.wait_for_status("idle");
    live.as_person("command", &["/theme"]).exits(0).says("opened a dialog");
    assert_eq!(stage.world.read("home/.claude/settings.json"), settings);
}

#[test]
fn the_reply_streams_and_then_comes_whole_even_after_the_bridge_was_killed() {
    let stage = Stage::new(vec![("alpha", vec![]), ("bravo", vec![])]).installed(json!({}), &[]);
    let live = stage.start();
    let (watch, plain) = (live.watch(&["--stream"]), live.watch(&[]));
    let pane = stage.world.terminal((100, 30), &["ct-mirror", "watch", &live.pid, "--stream"]);
    pane.wait_for("idle");
    live.say("alpha");
    wait_for_count(&watch, "\"idle\"", 2);
    assert_eq!(pane.wait_for("done in").matches("● finished alpha").count(), 1);

    stage.world.run(&["sh", "-c", "kill -KILL $0", &bridge_pid(&live)]).ok();
    live.say("carry on");
    wait_for_count(&watch, "\"idle\"", 3);
    live.as_person("prompt", &["bravo"]).ok();
    wait_for_count(&watch, "\"idle\"", 4);
    let events = live.end(watch);
    for reply in ["finished alpha", "finished bravo"] {
        let of = |kind: &str| {
            events
                .iter()
                .position(|event| event["event"] == kind && event["text"] == reply)
                .unwrap()
        };
        assert!(of("text_delta") < of("text"));
        assert_eq!(events[of("text_delta")]["message_id"], events[of("text")]["stream_id"]);
    }
    assert_eq!(pick(&events, "prompt", &["origin"])[2], json!(["human"]));
    assert!(!plain.finish().ok().contains("text_delta"));
}

#[test]
fn a_running_session_gets_the_mod_by_a_reload_and_an_interrupt_closes_its_dialog() {
    let stage = Stage::new(vec![("work", vec![Reply::bash("touch a")])])
        .installed(json!({}), &["--no-mod"]);
    let live = stage.start();
    stage.world.run(&["claude-term", "install", "--mod"]).ok();
    live.say("/reload-plugins");
    let has_mod = || available(&live).contains(&"interrupt".to_owned());
    eventually(|| has_mod().then_some(()).ok_or_else(|| live.terminal.screen()));
    live.wait_for_status("idle");
    live.as_person("prompt", &["work"]).ok();
    live.pending(1);
    live.as_person("interrupt", &[]).ok();
    live.wait_for_status("idle");
    live.pending(0);
    assert!(!stage.world.path("project/a").exists());
}

#[test]
fn without_the_mod_controls_says_what_is_missing() {
    let stage = Stage::new(vec![("alpha", vec![])]).installed(json!({}), &["--no-mod"]);
    let live = stage.start();
    assert_eq!(available(&live), ["watch", "prompt", "verdict"]);
    live.as_person("interrupt", &[]).exits(2).says("without the mod");
    let watch = live.watch(&["--stream"]);
    watch.wait_for_stderr("come whole");
    live.as_person("prompt", &["alpha"]).ok();
    watch.wait_for_stdout("finished alpha");
    assert_eq!(live.listed()["cost_usd"], Value::Null);
    assert_eq!(pick(&live.end(watch), "prompt", &["origin"]), json!([["peer"]]));
}
