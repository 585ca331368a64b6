//! An upgrade from the first release, with its windows, its watcher and a kept session alive.

use std::process::Command;
use testkit::{Model, Reply, Run, World, tools_dir, wait_for_text};

/// A call of the first release's tool.
fn old(world: &World, words: &[&str]) -> Command {
    let released = tools_dir().join("released");
    assert!(released.exists(), "the first release is missing; run `cargo xtask test`");
    let mut call = world.command(released.join(words[0]));
    let path = std::iter::once(released).chain(std::env::split_paths(world.var("PATH")));
    call.args(&words[1..]).env("PATH", std::env::join_paths(path).unwrap());
    call
}

fn world() -> World {
    let world = World::new();
    world.write("home/.bash_profile", "PS1='ready$ '\n");
    world.write("home/.claude/claude-term/config.toml", "[gate]\nallow = ['(?s): ask;.*']\n");
    world
}

fn recorders(world: &World) -> String {
    let server = world.tmux(&["display", "-p", "#{pid}"]);
    world.run(&["pgrep", "-P", server.trim(), "-f", "ct-recorder"]).ok()
}

#[test]
fn windows_keep_their_variables_their_logs_and_their_running_commands() {
    let world = world();
    old(&world, &["claude-term", "install"]).run().ok();
    old(&world, &["ct-run", "w", "export KEPT=yes"]).run().ok();
    let asked =
        old(&world, &["ct-run", "ask", "--json", "read -p 'Name? ' x; echo hello $x; false"]).run();
    let (run, before) = (asked.exits(124).json()["run"].to_string(), recorders(&world));
    world.run(&["claude-term", "install"]).ok();

    let agent = |words: &[&str]| world.call(words).env("CLAUDECODE", "1").run();
    assert_eq!(agent(&["ct-run", "w", "echo $KEPT"]).ok(), "yes\n");
    assert!(agent(&["ct-read", "w"]).ok().contains("export KEPT=yes"));
    let listing = world.run(&["claude-term", "list", "--json"]).json();
    assert_eq!(listing["windows"][1]["prompt"], "Name?", "{listing}");
    agent(&["ct-send", "ask", "--reply", "lost", "Enter"]).exits(2).says("earlier claude-term");
    agent(&["ct-send", "ask", "you", "Enter"]).ok();
    assert_eq!(agent(&["ct-read", "ask", "--wait", &run]).exits(1).stdout, "you\nhello you\n");
    assert_eq!(recorders(&world), before);

    // The old shell's hooks also serve a recorder of this release.
    world.call(&["kill", "-9"]).args(before.lines()).run().ok();
    assert_eq!(agent(&["ct-run", "w", "echo $KEPT"]).ok(), "yes\n");
    world.run(&["claude-term", "kill", "--project"]).ok();
}

#[test]
fn an_old_tool_does_not_replace_a_new_recorder() {
    let world = world();
    world.run(&["ct-run", "w", "echo first"]).ok();
    let before = recorders(&world);
    assert_eq!(old(&world, &["ct-read", "w", "--wait"]).run().ok(), "first\n");
    assert_eq!(old(&world, &["ct-run", "w", "echo second"]).run().ok(), "second\n");
    assert_eq!(recorders(&world), before);
}

#[test]
fn a_watcher_finishes_its_handoff_and_the_next_one_works() {
    let world = world();
    old(&world, &["claude-term", "install"]).run().ok();
    old(&world, &["ct-run", "w", "true"]).run().ok();
    let login = ": ask; read -p \"Code $((6 * 7)): \" code; echo got $code";
    let first = old(&world, &["handoff-exec", "run", "--", login]).start();
    let shows = |text| {
        wait_for_text(text, || {
            world.run(&["tmux", "capture-pane", "-p", "-t", "claude:handoff"]).stdout
        })
    };
    shows("Code 42:");
    world.run(&["claude-term", "install"]).ok();

    assert!(world.run(&["claude-term", "status"]).ok().contains("handoff"));
    world.tmux(&["send-keys", "-t", "claude:handoff", "one", "Enter"]);
    assert!(first.finish().ok().contains("got "));
    let second = world.call(&["handoff-exec", "run", "--", &login.replace('7', "8")]).start();
    shows("Code 48:");
    world.tmux(&["send-keys", "-t", "claude:handoff", "two", "Enter"]);
    assert!(second.finish().ok().contains("got "));
    world.run(&["handoff-exec", "stop"]).ok();
}

#[test]
fn a_kept_session_takes_its_next_turn() {
    let model = Model::answering(|request| Reply::Text(format!("turn {}", request.turn())));
    let mut world = world();
    world.use_claude(&model);
    old(&world, &["claude-term", "install"]).run().ok();
    let kept = old(&world, &["claude-tmux", "--keep", "--output-format", "json", "one"])
        .run()
        .exits(0)
        .json();
    let id = kept["session_id"].as_str().unwrap();
    assert_eq!(kept["result"], "turn 0");
    world.run(&["claude-term", "install"]).ok();

    assert!(world.run(&["ct-mirror", "list", "--json"]).ok().contains(id));
    assert_eq!(world.run(&["claude-tmux", "--keep", "--resume", id, "two"]).ok(), "turn 1\n");
    assert_eq!(world.run(&["claude-tmux", "--resume", id, "three"]).ok(), "turn 2\n");
    wait_for_text("[]", || world.run(&["ct-mirror", "list", "--json"]).ok());
}
