//! Routed calls in the real Claude Code.

use crate::support::*;
use serde_json::json;
use std::io::Write;
use std::process::Stdio;
use testkit::{Model, Reply, Run, World, eventually};

fn routed_world(shell: &str, model: &Model) -> World {
    let mut world = world(shell);
    route_claude(&mut world, model, json!({"permissions": {"allow": ["Bash", "Agent"]}}));
    world
}

fn wait_for_windows(world: &World, wanted: &str) {
    eventually(|| Some(windows(world)).filter(|found| found != wanted).map_or(Ok(()), Err));
}

#[test]
fn results_directories_and_long_failures_reach_the_model() {
    let model = Model::scripted(vec![
        Reply::bash(
            "ct-use w && mkdir sub && cd sub && echo \"in $CLAUDE_TERM ${BASH_VERSION:+bash}\"",
        ),
        Reply::bash("basename \"$PWD\""),
        Reply::bash("ct-use w && seq 100000; echo the real end; (exit 7)"),
    ]);
    let world = routed_world("fish", &model);
    world.run(&["claude", "-p", "go"]).ok();
    let results = model.wait_for_results(3);
    assert!(results[0].starts_with("in 1") && results[1] == "sub", "{results:?}");
    assert!(
        results[2].starts_with("Exit code 7\n1\n2\n")
            && results[2].contains("100000\nthe real end\n"),
        "{}",
        results[2]
    );
    wait_for_windows(&world, "");
}

#[test]
fn a_routed_call_has_claude_codes_own_ripgrep() {
    let model = Model::scripted(vec![Reply::bash("ct-use w && rg -c b notes")]);
    let mut world = routed_world("bash", &model);
    world.write("project/notes", "a\nb\nbb\n");
    world.set("PATH", format!("{}:/usr/bin:/bin", world.path("bin").display()));
    std::os::unix::fs::symlink(World::new().which("tmux"), world.path("bin/tmux")).unwrap();
    world.run(&["claude", "-p", "go"]).ok();
    let result = &model.wait_for_results(1)[0];
    assert_eq!(result, "2");
}

#[test]
fn parallel_subagents_each_get_their_own_result() {
    let model = Model::answering(|request| {
        let prompt = request.prompts().concat();
        match (request.turn(), prompt.split_once("task-")) {
            (0, Some((_, task))) => {
                Reply::bash(&format!("ct-use w && sleep 0.2; echo result-{}", &task[..1]))
            }
            (0, None) => {
                let agent = |n| {
                    (
                        "Agent".to_owned(),
                        json!({"description": "work", "prompt": format!("task-{n}")}),
                    )
                };
                Reply::Tools((1..=3).map(agent).collect())
            }
            _ => Reply::text("done"),
        }
    });
    routed_world("zsh", &model).run(&["claude", "-p", "go"]).ok();
    for n in 1..=3 {
        let requests = model.requests();
        let own = requests.iter().find(|request| {
            request.prompts()[0].contains(&format!("task-{n}")) && request.turn() == 1
        });
        assert_eq!(own.unwrap().tool_results(), [format!("result-{n}")]);
    }
}

#[test]
fn a_call_outlives_the_tools_timeout() {
    let slow = "ct-use w && until [ -e gate ]; do sleep 0.02; done; echo finished | tee done";
    let model =
        Model::scripted(vec![Reply::tool("Bash", json!({"command": slow, "timeout": 1000}))]);
    let world = routed_world("bash", &model);
    let person = world.terminal((120, 40), &["claude", "go"]);
    assert!(model.wait_for_results(1)[0].contains("background"), "{}", person.screen());
    world.write("project/gate", "");
    testkit::wait_for_text("exit code 0", || model.requests().last().unwrap().0.to_string());
    assert_eq!(world.read("project/done"), "finished\n");
}

#[test]
fn esc_interrupts_the_command_and_a_server_outlives_the_session() {
    let model = Model::scripted(vec![
        Reply::bash("ct-use web --until ready && echo ready; sleep 100"),
        Reply::bash("ct-use w && echo star''ted; sleep 100"),
    ]);
    let world = routed_world("bash", &model);
    let person = world.terminal((120, 40), &["claude", "go"]);
    wait_for_windows(&world, "web\nw\n");
    world.wait_for_screen("claude:=w", "started");
    person.press(&["Escape"]);
    world.run(&["ct-read", "w", "--wait"]).exits(130);
    person.wait_for("Interrupted");
    person.press(&["/exit", "Enter"]);
    testkit::wait_for_text("1", || {
        person.tmux().args(["display", "-p", "#{pane_dead}"]).run().ok()
    });
    world.run(&["ct-read", "web", "--wait", "-t", "0.1"]).exits(124);
}

#[test]
fn a_session_driven_by_an_editor_is_attended() {
    let model = Model::scripted(vec![Reply::bash("ct-use w && echo from the editor")]);
    let world = routed_world("bash", &model);
    let mut claude =
        world.call(&["claude", "--input-format", "stream-json", "--output-format", "stream-json"]);
    claude
        .args(["--verbose", "--permission-prompt-tool", "stdio"])
        .env("CLAUDE_CODE_ENTRYPOINT", "claude-vscode");
    let mut claude = claude.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    let prompt = json!({"type": "user", "message": {"role": "user", "content": "go"}});
    writeln!(claude.stdin.as_ref().unwrap(), "{prompt}").unwrap();
    assert_eq!(model.wait_for_results(1), ["from the editor"]);
    claude.wait().unwrap();
    assert_eq!(windows(&world), "w\n");
    assert!(world.call(&["ct-read", "w"]).run().ok().contains("\nfrom the editor\n"));
}

#[test]
fn route_all_shows_plain_calls_and_hooks_still_run() {
    let model = Model::scripted(vec![Reply::bash("echo plain call")]);
    let mut world = world("bash");
    let hooks =
        json!({"PostToolUse": [{"hooks": [{"type": "command", "command": "cat > ~/hooked"}]}]});
    let settings = json!({"env": {"CLAUDE_TERM_ROUTE": "all"}, "hooks": hooks});
    route_claude(&mut world, &model, settings);
    let _person = world.terminal((120, 40), &["claude", "go"]);
    assert_eq!(model.wait_for_results(1), ["plain call"]);
    wait_for_windows(&world, "activity\n");
    world.wait_for_screen("claude:activity", "$ echo plain call\nplain call\n");
    assert!(world.read("home/hooked").contains("plain call"));
}
