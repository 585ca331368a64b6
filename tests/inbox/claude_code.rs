//! The real Claude Code's requests, questions, plans and finished turns.

use crate::support::*;
use serde_json::json;
use testkit::{Model, Reply, Terminal, World};

fn installed(model: &Model) -> World {
    let mut world = crate::handoffs::world();
    world.use_claude(model);
    record_notifications(&world, "grace = 0");
    world.run(&["claude-term", "install"]).ok();
    world
}

fn claude<'a>(world: &'a World, mode: &str) -> Terminal<'a> {
    world.terminal((120, 40), &["claude", "--permission-mode", mode, "go"])
}

#[test]
fn requests_are_allowed_and_denied_and_the_turn_is_done() {
    let long = format!("touch a # \u{202e}\u{200b} {} THE END", "padding ".repeat(150));
    let write = Reply::tool("Write", json!({"file_path": "a", "content": long}));
    let model =
        Model::scripted(vec![write, Reply::bash("touch b"), Reply::text("# All set\nmore")]);
    let world = installed(&model);
    let _claude = claude(&world, "manual");
    let item = &wait_for_kinds(&world, &["permission"])[0];
    assert_eq!(
        item["session_id"],
        world.run(&["ct-mirror", "list", "--json"]).json()[0]["session_id"]
    );
    assert_eq!(status_line(&world), "waiting for you: project (permission)\n");
    wait_until_told(&world, &["permission"]);

    assert!(world.run(&["ct-mirror", "pending"]).ok().contains("<U+202E><U+200B>"));
    let person = dashboard(&world);
    assert!(!person.wait_for("<U+202E><U+200B>").contains("THE END"));
    press_until(&person, "y", "Read it to its end first");
    press_until(&person, "Space", "THE END");
    person.press(&["Space"]);
    assert!(!world.path("project/a").exists());
    press_until(&person, "y", "touch b");
    wait_until_told(&world, &["permission", "permission"]);
    press_until(&person, "n", "Reason");
    person.press(&["not that one", "Enter"]);
    assert!(model.wait_for_results(2)[1].contains("not that one"));
    assert!(world.path("project/a").exists() && !world.path("project/b").exists());

    assert_eq!(wait_for_kinds(&world, &["done"])[0]["summary"], "All set");
    wait_until_told(&world, &["permission", "permission", "done"]);
    assert_eq!(status_line(&world), "");
    person.wait_for("Sessions (1)");
    press_until(&person, "d", "Nothing needs you.");
}

#[test]
fn always_shows_what_it_adds_and_then_adds_it() {
    let touch = || Reply::bash("touch a");
    let model = Model::scripted(vec![touch(), touch(), Reply::text("done")]);
    let world = installed(&model);
    let _claude = claude(&world, "manual");
    let person = dashboard(&world);
    assert!(person.wait_for("Always also:").contains("│ Bash in project"));
    press_until(&person, "a", "> done");
    assert_eq!(model.wait_for_results(2).len(), 2);
}

#[test]
fn questions_are_answered_one_after_another() {
    let question = |text, several| {
        let options = ["Red", "Blue", "Green"].map(|it| json!({"label": it, "description": "d"}));
        json!({"question": text, "header": "h", "multiSelect": several, "options": options})
    };
    let questions = [question("One?", false), question("Many?", true), question("Other?", false)];
    let ask = Reply::tool("AskUserQuestion", json!({"questions": questions}));
    let model = Model::scripted(vec![ask, Reply::text("done")]);
    let world = installed(&model);
    let _claude = claude(&world, "manual");
    assert_eq!(wait_for_kinds(&world, &["question"])[0]["summary"], "One?");
    let person = dashboard(&world);
    press_until(&person, "2", "Many?");
    person.press(&["1", "3"]);
    person.wait_for("[x] Green");
    press_until(&person, "y", "Other?");
    person.press(&["o", "mauve", "Enter"]);
    let result = &model.wait_for_results(1)[0];
    for answer in [r#""One?"="Blue""#, r#""Many?"="Red, Green""#, r#""Other?"="mauve""#] {
        assert!(result.contains(answer), "{result}");
    }
}

#[test]
fn a_plan_is_approved_and_a_new_prompt_ends_done() {
    let model = Model::answering(|request| match request.turn() {
        0 => {
            // Claude Code names the file that a plan is to be written to.
            let said = request.0.to_string();
            let mut words = said.split([' ', '\\', '"']);
            let file = words.find(|word| word.contains("/plans/") && word.ends_with(".md"));
            Reply::tool("Write", json!({"file_path": file, "content": "# Rename it\n\n1. Move"}))
        }
        1 => Reply::tool("ExitPlanMode", json!({})),
        2 => Reply::text("renamed"),
        _ => Reply::bash("python3 -c 1"),
    });
    let world = installed(&model);
    let session = claude(&world, "plan");
    assert_eq!(wait_for_kinds(&world, &["plan"])[0]["summary"], "Rename it");
    let person = dashboard(&world);
    person.wait_for("1. Move");
    press_until(&person, "y", "> done");
    session.press(&["carry on"]);
    session.wait_for("carry on");
    press_until(&session, "Enter", "Do you want to proceed?");
    wait_for_kinds(&world, &["permission"]);

    // Esc ends the turn in the terminal, and leaves nothing behind.
    press_until(&session, "Escape", "Interrupted");
    wait_for_kinds(&world, &[]);
}

#[test]
fn a_scripts_turn_raises_nothing() {
    let model = Model::scripted(vec![Reply::text("hello")]);
    let world = installed(&model);
    assert_eq!(world.run(&["claude", "-p", "go"]).ok(), "hello\n");
    assert_eq!(world.run(&["claude-tmux", "--ask", "--keep", "go"]).ok(), "hello\n");
    assert!(!world.path("home/.claude/claude-term/inbox").exists());
}

#[test]
fn enter_goes_to_the_sessions_pane_and_the_answer_leads_back() {
    let model = Model::scripted(vec![Reply::bash("touch a")]);
    let world = installed(&model);
    world.tmux(&["new-session", "-d", "-s", "mine", "claude", "--permission-mode", "manual", "go"]);
    wait_until_told(&world, &["permission"]);
    let person = world.terminal((100, 30), &["ct-inbox"]);
    person.wait_for("y allow");
    press_until(&person, "Enter", "Do you want to proceed?");
    press_until(&person, "1", "done");
    assert!(person.wait_for("d dismiss").contains("touch a"));
    assert!(world.path("project/a").exists());
}

#[test]
fn keys_are_allowed_for_as_long_as_the_program_runs() {
    let send = |text| Reply::bash(&format!("ct-send repl '{text}' Enter"));
    let wait = Reply::bash("ct-read repl --wait");
    let model = Model::scripted(vec![send("6 * 7"), send("exit()"), wait, send("touch ran")]);
    let world = installed(&model);
    world.run(&["ct-run", "repl", "python3 -q"]).exits(124);
    let _claude = claude(&world, "manual");
    let person = dashboard(&world);
    person.wait_for("command: ct-send repl '6 * 7'");
    press_until(&person, "s", "command: ct-send repl 'touch ran'");
    assert!(world.screen("claude:repl").contains("42"));
    assert!(!world.path("project/ran").exists());
}

#[test]
fn a_plain_calls_question_leaves_the_inbox_as_it_is_answered() {
    let ask = "read -p 'Code: ' x < /dev/tty 2> /dev/tty; sleep 600";
    let model = Model::scripted(vec![Reply::bash(ask)]);
    let world = installed(&model);
    let person = crate::handoffs::attend(&world);
    let _claude = claude(&world, "manual");
    let id = wait_for_kinds(&world, &["permission"])[0]["id"].clone();
    let pid = world.run(&["ct-mirror", "list", "--json"]).json()[0]["pid"].to_string();
    world.run(&["ct-mirror", "verdict", &pid, id.as_str().unwrap(), "allow"]).ok();
    wait_for_kinds(&world, &["handoff"]);
    person.wait_for("\nCode:");
    person.press(&["1", "Enter"]);
    wait_for_kinds(&world, &[]);
}

#[test]
#[cfg(target_os = "linux")]
fn an_idle_dashboard_never_wakes() {
    if testkit::hides_proc() {
        return;
    }
    let model = Model::scripted(vec![Reply::bash("touch a")]);
    let world = installed(&model);
    world.run(&["ct-run", "web", "--detach", "sleep 600"]).ok();
    world.run(&["ct-run", "db", "read -p 'Password: ' x"]).exits(124);
    let _call = crate::handoffs::ask(&world, "read x");
    let _claude = claude(&world, "manual");
    let person = world.terminal((44, 24), &["sh", "-c", "echo $$ > pid; exec ct-inbox"]);
    person.wait_for("Needs you (3)");
    let count = "grep -h ^voluntary /proc/$(cat pid)/task/*/status";
    let wakings = || world.run(&["sh", "-c", count]).ok();
    testkit::eventually(|| {
        let before = wakings();
        std::thread::sleep(std::time::Duration::from_secs(3));
        let after = wakings();
        if before == after { Ok(()) } else { Err(before + &after) }
    });
}
