//! The console is killed at seeded moments of an action, which the page then sends again.

use crate::support::{Console, Socket};
use serde_json::{Value, json};
use testkit::soak::{Moments, rounds};
use testkit::{Model, Reply, World, eventually};

/// A paired page, and the console that it is connected to.
struct Page<'a> {
    world: &'a World,
    secret: Value,
    connected: Option<(Console, Socket)>,
    moments: Moments,
}

impl Page<'_> {
    fn pair(world: &World) -> Page<'_> {
        let console = Console::start(world);
        let (mut welcome, socket) = console.pair();
        let (secret, connected) = (welcome["secret"].take(), Some((console, socket)));
        Page { world, secret, connected, moments: Moments::seeded(5) }
    }

    fn act(&mut self, key: &str, action: &Value) -> Value {
        self.connected.as_mut().unwrap().1.ask(json!({"act": {"key": key, "action": action}}))
    }

    /// Whether the action is known to be done.
    fn act_across_a_kill(&mut self, key: &str, action: &Value) -> bool {
        let (console, mut socket) = self.connected.take().unwrap();
        socket.request(json!({"act": {"key": key, "action": action}}));
        self.moments.pass(200);
        drop(console);
        let console = Console::start(self.world);
        let (answer, socket) = console.greet(json!({"secret": self.secret}));
        assert!(answer["welcome"].is_object(), "the pairing is lost: {answer}");
        self.connected = Some((console, socket));
        let reply = self.act(key, action);
        let error = reply["error"].as_str();
        assert!(error.is_none_or(|error| error.contains("look before")), "{action}: {reply}");
        error.is_none()
    }
}

#[test]
fn no_answer_and_no_prompt_is_given_twice() {
    let count = rounds(4);
    // An answer that was given twice would allow the call after its own.
    let model = Model::answering(move |request| match request.turn() {
        n if n >= 2 * count => Reply::text("finished"),
        n if n % 2 == 0 => Reply::bash(&format!("echo {n} >>runs")),
        n => Reply::bash(&format!("echo {n} >>forbidden")),
    });
    let mut world = World::new();
    world.use_claude(&model);
    world.run(&["claude-term", "install", "--route", "named"]).ok();
    let terminal = world.terminal((100, 30), &["claude", "--permission-mode", "manual", "begin"]);
    let mut page = Page::pair(&world);
    let mut session = Value::Null;
    for n in (0..2 * count).step_by(2) {
        let item = wait_for_request(&world, n);
        let allow = json!({"answer": {"item": item["id"], "answer": "allow"}});
        if !page.act_across_a_kill(&format!("allow{n}"), &allow) {
            page.act(&format!("allow{n}-anew"), &allow);
        }
        let next = wait_for_request(&world, n + 1);
        page.act(&format!("allow{n}"), &allow);
        let deny = json!({"answer": {"item": next["id"], "answer": {"deny": "not this"}}});
        assert!(page.act(&format!("deny{n}"), &deny)["ok"].is_object());
        assert_eq!(world.runs("project/runs", n), 1);
        session = item["session_id"].clone();
    }
    terminal.wait_for("finished");
    assert!(!world.path("project/forbidden").exists());

    let prompt = |text: &str| json!({"prompt": {"session": session, "text": text, "images": []}});
    let texts = (0..count).map(|n| format!("errand-{n}-"));
    let sent =
        Vec::from_iter(texts.map(|text| (page.act_across_a_kill(&text, &prompt(&text)), text)));
    assert!(page.act("last", &prompt("errand-last"))["ok"].is_object());
    eventually(|| {
        let last = model.requests().into_iter().rfind(|request| request.offers_tools()).unwrap();
        let heard = last.0["messages"].to_string();
        assert!(sent.iter().all(|(_, text)| heard.matches(text).count() <= 1), "{heard}");
        let has_all = sent.iter().all(|(is_done, text)| !is_done || heard.contains(text));
        if has_all && heard.contains("errand-last") { Ok(()) } else { Err(heard) }
    });
}

/// The inbox's item for the call of turn `n`.
fn wait_for_request(world: &World, n: usize) -> Value {
    eventually(|| {
        let printed = world.run(&["ct-inbox", "--json"]).ok();
        let line = printed.lines().find(|line| line.contains(&format!("echo {n} >>")));
        line.map(|line| line.parse().unwrap()).ok_or(printed.clone())
    })
}
