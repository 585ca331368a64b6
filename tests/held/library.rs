//! The Rust library.

use crate::stage::{Stage, steps};
use claude_tmux::{ErrorKind, Event, Options, Request, Runner};
use serde_json::json;

fn runner(stage: &Stage) -> Runner {
    let command = stage.command("claude");
    let env =
        command.get_envs().map(|(name, value)| (name.into(), value.unwrap().into())).collect();
    Runner::new(Options {
        cwd: Some(stage.path("project")),
        env,
        clear_env: true,
        ..Options::default()
    })
    .unwrap()
}

#[test]
fn a_run_gives_events_and_a_typed_outcome() {
    let (stage, mut said) = (Stage::new(), Vec::new());
    let outcome = runner(&stage).run(Request::default(), "hello", |event| {
        if let Event::Message(message) = event {
            said.push(message.text());
        }
    });
    let outcome = outcome.unwrap();
    assert_eq!(said, ["", "hello", "heard hello"]);
    assert_eq!((outcome.tokens.input_tokens, outcome.tokens.output_tokens), (100, 10));
    assert!(outcome.text == "heard hello" && outcome.cost.unwrap().usd > 0.0);
    assert_eq!(stage.leftovers(), "");
}

#[test]
fn dropping_a_run_ends_its_session() {
    let stage = Stage::new();
    let runner = runner(&stage);
    let mut run = runner.begin(Request::default()).unwrap();
    assert_eq!(run.turn("one", |_| ()).unwrap().text, "heard one");
    assert_eq!(run.turn("exit", |_| ()).unwrap_err().kind, ErrorKind::Refused);
    assert_eq!(run.turn("two", |_| ()).unwrap().index, 1);
    assert_eq!(runner.sweep(), 0);
    drop(run);
    assert_eq!(stage.leftovers(), "");
}

#[test]
fn runs_are_cancelled_singly_or_all_at_once() {
    let stage = Stage::new();
    let runner = runner(&stage);
    let [(one, first), (other, second)] = ["a", "b"].map(|name| {
        let mut run = runner.begin(Request::default()).unwrap();
        let prompt = steps(json!([null, name]));
        let (canceller, sent) = (run.canceller(), prompt.clone());
        let thread = std::thread::spawn(move || run.last_turn(&sent, |_| ()));
        stage.wait_for_prompt(&prompt);
        (canceller, thread)
    });
    one.cancel();
    assert_eq!(first.join().unwrap().unwrap_err().kind, ErrorKind::Cancelled);
    assert!(!other.is_cancelled() && stage.sessions().len() == 1);
    runner.cancel_all();
    assert_eq!(second.join().unwrap().unwrap_err().kind, ErrorKind::Cancelled);
    assert_eq!(stage.leftovers(), "");
}
