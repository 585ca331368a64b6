//! The real Claude Code, started in a person's terminal before the console.

use crate::support::Console;
use serde_json::{Value, json};
use testkit::{
    Browser, Model, Reply, Request, Run, Signal, Terminal, World, eventually, wait_for_text,
};

const PLAN: &str = "# Move to SQLite\n\n1. Add `rusqlite`\n2. Port the fixtures";
const PROMPT: &str = "[aria-label=Prompt]";

/// A prompt that holds a cue gets that cue's replies in turn, and any other "Heard PROMPT".
fn model(cues: Vec<(&'static str, Vec<Reply>)>) -> Model {
    Model::answering(move |request| {
        let mut turn = 0;
        for message in request.0["messages"].as_array().unwrap().iter().rev() {
            turn += usize::from(message["role"] == "assistant");
            let blocks = message["content"].as_array().into_iter().flatten();
            let texts = blocks.map(|block| &block["text"]).chain([&message["content"]]);
            let is_said = |text: &&str| message["role"] == "user" && !text.starts_with(['<', '[']);
            let Some(said) = texts.filter_map(Value::as_str).rfind(is_said) else { continue };
            let script = cues.iter().find(|(cue, _)| said.contains(cue));
            let reply = script.and_then(|(_, replies)| replies.get(turn)).cloned();
            return reply.map_or(Reply::text(&format!("Heard {said}")), |reply| {
                in_plan_file(reply, request)
            });
        }
        Reply::text("Noted.")
    })
}

/// A `Write` with no path goes to the file that Claude Code has named for the plan.
fn in_plan_file(mut reply: Reply, request: &Request) -> Reply {
    if let Reply::Tools(calls) = &mut reply
        && calls[0].0 == "Write"
        && calls[0].1["file_path"].is_null()
    {
        let said = request.0.to_string();
        let mut words = said.split([' ', '\\', '"', '`']);
        let file =
            words.find(|word| word.contains("/plans/")).map(|word| word.trim_end_matches('.'));
        calls[0].1["file_path"] = json!(file);
    }
    reply
}

fn installed(model: &Model, route: &str) -> World {
    let mut world = World::new();
    world.use_claude(model);
    world.run(&["claude-term", "install", "--route", route]).ok();
    world
}

const CLAUDE: [&str; 3] = ["claude", "--permission-mode", "manual"];

/// Claude Code knows that it runs in tmux, on a server other than the usual one.
fn claude_in_tmux(world: &World) -> Terminal<'_> {
    let terminal = world.terminal((100, 30), &["sleep", "600"]);
    terminal.tmux().args(["respawn-pane", "-k"]).args(CLAUDE).run().ok();
    terminal.wait_for("❯");
    terminal
}

fn say(browser: &mut Browser, text: &str) {
    browser.fill(PROMPT, text);
    browser.press_button("Send");
}

fn last_result(model: &Model, wanted: &str) -> String {
    wait_for_text(wanted, || model.requests().iter().flat_map(Request::tool_results).collect())
}

#[test]
fn a_phone_answers_a_terminals_session() {
    let choices = json!([{"label": "Postgres", "description": "What production runs"}, {"label": "SQLite", "description": "No server needed"}]);
    let question = json!({"question": "Which database should the tests use?", "header": "Database", "options": choices, "multiSelect": false});
    let model = model(vec![
        (
            "Release",
            vec![
                Reply::bash("touch released"),
                Reply::bash("touch tagged"),
                Reply::bash("touch announced"),
            ],
        ),
        (
            "Configure",
            vec![
                Reply::tool("AskUserQuestion", json!({"questions": [question]})),
                Reply::tool("Read", json!({"file_path": "db.toml"})),
                Reply::tool(
                    "Write",
                    json!({"file_path": "db.toml", "content": "[tests]\ndatabase = \"sqlite\" # fast\n"}),
                ),
            ],
        ),
        (
            "Think",
            vec![
                // The plan's file is named only with a tool's result, if the prompt came through the mod.
                Reply::tool("Read", json!({"file_path": "db.toml"})),
                Reply::tool("Write", json!({"content": PLAN})),
                Reply::tool("ExitPlanMode", json!({})),
            ],
        ),
    ]);
    let world = installed(&model, "named");
    world.write("project/db.toml", "[tests]\npassword = \"precious\"\n");
    let terminal = claude_in_tmux(&world);
    terminal.press(&["Release version 2", "Enter"]);
    terminal.wait_for("Do you want to proceed?");

    let (console, mut browser) = Console::on_phone(&world);
    browser.see(".card pre", "touch released");
    assert_eq!(browser.evaluate("document.title"), "(1) claude-term");
    browser.see(".card .aside", "Allow always will also");
    browser.audit("permission");
    browser.press_button("Allow");
    browser.see(".card pre", "touch tagged");
    assert!(world.path("project/released").exists());
    let port = console.port.to_string();
    drop(console);
    browser.see(".banner", "Offline");
    browser.press_button("Allow");
    browser.evaluate("location.hash = '#/sessions'");
    browser.click("nav >> text=Needs you");
    browser.see(".card:has(fieldset:disabled)", "“Allow” will be sent");
    browser.press_button("Take back");
    let _console = Console::start_with(&world, &["--port", &port]);
    browser.fill(".card textarea", "not on a Friday");
    browser.press_button("Deny");
    last_result(&model, "not on a Friday");
    browser.see(".card pre", "touch announced");
    // Claude Code ignores keys for a moment after a dialog opens.
    eventually(|| {
        terminal.press(&["Enter"]);
        world.path("project/announced").exists().then_some(()).ok_or_else(|| terminal.screen())
    });
    browser.gone(".card[data-kind=permission]");
    browser.see(".card", "Claude is done");
    assert!(!world.path("project/tagged").exists());

    browser.click("text=Reply");
    browser.see(".call .outcome", "Denied");
    say(&mut browser, "Configure the tests");
    browser.click(".choice:has-text('SQLite')");
    browser.audit("question");
    browser.press_button("Answer");
    last_result(&model, "SQLite");
    browser.see(".card .diff ins", "database = ");
    browser.see(".card .diff del", "precious");
    browser.audit("edit");
    browser.press_button("Allow always");
    browser.see(".prose", "Heard Configure the tests");
    assert!(world.read("project/db.toml").contains("sqlite"));
    assert!(
        !model
            .requests()
            .iter()
            .flat_map(Request::prompts)
            .any(|text| text.contains("Another Claude"))
    );

    browser.click(".pickers button");
    browser.press_button("Plan");
    terminal.wait_for("plan mode on");
    browser.see(".pickers", "Plan");
    say(&mut browser, "Think it through");
    browser.see(".card li", "Port the fixtures");
    browser.gone("text=local-command-caveat");
    browser.audit("plan");
    browser.fill(".card textarea", "keep Postgres in CI");
    browser.press_button("Send feedback");
    last_result(&model, "keep Postgres in CI");
    browser.see(".prose", "Heard Think it through");

    terminal.press(&["BTab"]);
    browser.gone(".pickers >> text=Plan");

    browser.click("[href*='terminal/claude']");
    browser.see(".terminal-rows", "Heard Think it through");
    browser.click(".terminal-area");
    browser.order(&["type", "from the phone"]);
    terminal.wait_for("from the phone");
    browser.audit("claudes-own-screen");
}

#[test]
fn a_desktop_steers_a_session_through_restarts_of_both() {
    let subagent = json!({"description": "Count the files", "prompt": "Look around", "subagent_type": "general-purpose"});
    let model = model(vec![
        ("Build", vec![Reply::bash("slow-build")]),
        ("Delegate", vec![Reply::tool("Agent", subagent)]),
    ]);
    let world = installed(&model, "all");
    world.script("slow-build", "#!/bin/sh\necho Compiling api v0.3.1; exec sleep 600\n");
    let terminal = world.terminal((100, 30), &CLAUDE);
    terminal.wait_for("❯");
    let console = Console::start(&world);
    let mut browser = Browser::desktop(&world, &console.link);
    browser.click(".row");
    browser.see("h2", "Nothing said yet");
    browser.fill(PROMPT, "Build it\nwith care");
    browser.order(&["reload"]);
    browser.click(PROMPT);
    browser.order(&["press", "Enter"]);
    browser.see(".transcript .prompt", "with care");
    browser.press_button("Allow");
    browser.see(".running pre", "Compiling api v0.3.1");
    browser.see(".pickers", "Last: Ask first");
    browser.audit("running");
    browser.press_button("Interrupt");
    browser.gone(".running");
    browser.see(".bar", "Idle");

    browser.evaluate("new MutationObserver(() => { window.drafted ||= document.querySelector('.draft').textContent }).observe(document.querySelector('.draft'), { childList: true })");
    say(&mut browser, "Delegate this");
    browser.click("summary:has-text('Count the files')");
    browser.see(".subagent .prose", "Heard Look around");
    browser.see("summary", "A background task reported");
    browser.see(".bar", "Idle");
    browser.until("window.drafted?.startsWith('Heard')");
    browser.audit("subagent");

    let port = console.port.to_string();
    console.process.signal(Signal::KILL);
    console.process.finish();
    browser.see(".banner", "Offline");
    say(&mut browser, "sent while offline");
    browser.see(".pending", "Will be sent");
    browser.audit("offline");
    browser.order(&["reload"]);
    browser.see(".pending", "sent while offline");
    let unsent =
        browser.evaluate("Object.entries(localStorage).find(([key]) => key.startsWith('outbox:'))");
    terminal.press(&["typed meanwhile", "Enter"]);
    terminal.wait_for("Heard typed meanwhile");
    let _console = Console::start_with(&world, &["--port", &port]);
    browser.see(".transcript .prose", "Heard sent while offline");
    browser.see(".transcript .prose", "Heard typed meanwhile");
    browser.gone(".pending");
    // As if the answer had been lost on its way, so that the page sends the prompt again.
    browser.evaluate(&format!("localStorage.setItem(...{unsent})"));
    browser.order(&["reload"]);
    browser.until("!Object.keys(localStorage).some((key) => key.startsWith('outbox:'))");

    terminal.press(&["/exit", "Enter"]);
    browser.see(".bar:has-text('Ended')", "$0.0");
    browser.press_button("Resume");
    browser.gone(".ended");
    browser.gone(".lacking");
    browser.see("[href*='terminal/claude']", "");
    browser.order(&[
        "attach",
        testkit::workspace_root().join("ct-console/page/icon.png").to_str().unwrap(),
    ]);
    browser.see("figure[data-id]", "");
    say(&mut browser, "What is this?");
    browser.see(".transcript .prose", "Heard");
    let last = || {
        model.requests().iter().rfind(|one| one.offers_tools()).unwrap().0["messages"].to_string()
    };
    let sent = wait_for_text(r#""type":"image""#, last);
    assert_eq!(sent.matches("Heard sent while offline").count(), 1);
    browser.see(".bar", "Idle");
    browser.click(".pickers button");
    browser.press_button("Accept edits");
    browser.see(".pickers", "Accept edits");
    browser.fill(PROMPT, "/cle");
    browser.press_button("/clear");
    browser.order(&["press", "Enter"]);
    browser.gone("text=Heard typed meanwhile");
}

#[test]
fn a_new_session_asks_the_person_to_trust_its_folder() {
    let model = model(Vec::new());
    let world = installed(&model, "all");
    world.write("home/it's $(new)/notes", "");
    let (_console, mut browser) = Console::on_phone(&world);
    browser.click("text=Start a session");
    browser.see(".folder", "project");
    browser.audit("folders");
    browser.press_button(&format!("Folders in {}", world.path("home").display()));
    browser.press_button("it's $(new)");
    browser.see("h2", "$(new)");
    browser.press_button("Start here");
    browser.see(".terminal", "trust this folder");
    browser.audit("trust");
    browser.press_button("Down");
    browser.press_button("Enter");
    browser.see(".bar", "Idle");
    say(&mut browser, "hello there");
    browser.see(".prose", "Heard hello there");

    // `claude -p` never asks about trust, so resuming its session does.
    let folder = world.write("home/scripted/notes", "").with_file_name("");
    world.call(&["claude", "-p", "from a script"]).current_dir(folder).run().ok();
    browser.evaluate("location.hash = '#/sessions'");
    browser.click("text=from a script");
    browser.press_button("Resume");
    browser.see(".terminal", "trust this folder");
    browser.press_button("Down");
    browser.press_button("Enter");
    browser.see(".bar:has-text('from a script')", "Idle");
}

#[test]
fn a_phone_allows_keys_for_as_long_as_a_program_runs() {
    let send = |text| format!("ct-send repl '{text}' Enter");
    let calls = [
        "ct-use repl --until '>>>' && python3 -q",
        &send("6 * 7"),
        &send("exit()"),
        "ct-read repl --wait",
        &send("touch ran"),
    ];
    let model = model(vec![("Count", calls.map(Reply::bash).into())]);
    let world = installed(&model, "named");
    let _claude = world.terminal((100, 30), &[&CLAUDE[..], &["Count"]].concat());
    let (_console, mut browser) = Console::on_phone(&world);
    browser.press_button("Allow");
    browser.see(".card .aside", "python3 -q");
    browser.press_button("Allow while it runs");
    browser.see(".card pre", "touch ran");
    browser.gone("text=Allow while it runs");
    assert!(world.screen("claude:repl").contains("42"));
}

#[test]
fn a_phone_follows_a_routed_command_and_answers_it() {
    let model = model(vec![("Deploy", vec![Reply::bash("ct-use deploy -w && release")])]);
    let world = installed(&model, "named");
    world.script(
        "release",
        "#!/bin/sh\nseq 30; printf 'Go on? [y/N] '; read x; echo got $x; sleep 600\n",
    );
    let long_prompt = format!("Deploy it{}", "\nwith care".repeat(40));
    let _claude = world.terminal((100, 30), &[&CLAUDE[..], &[&long_prompt]].concat());
    let (_console, mut browser) = Console::on_phone(&world);
    browser.press_button("Allow");
    browser.see(".card[data-kind=prompt] .facts", "Deploy it");
    browser.click(".screen-rows >> text=Go on?");
    browser.enter("y");
    browser.click(".row:has-text('Deploy it')");
    browser.see(".running .terminal-rows", "got y");
    browser.gone(".scroll.away");

    browser.evaluate("location.hash = '#/terminals'");
    browser.click(".row:has-text('release')");
    browser.see(".terminal-rows", "got y");
    browser.press_button("Ctrl");
    browser.order(&["type", "c"]);
    assert!(!browser.see(".bar", "Idle").contains("exit 130"));
}
