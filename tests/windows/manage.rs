//! `claude-term`'s verbs, and which project a window belongs to.

use crate::support::*;
use testkit::{Ran, Run, World};

fn from(world: &World, dir: &str, words: &[&str]) -> Ran {
    std::fs::create_dir_all(world.path(dir)).unwrap();
    world.call(words).current_dir(world.path(dir)).run()
}

#[test]
fn new_list_attach_and_kill() {
    let world = world("bash");
    assert!(world.run(&["claude-term", "list"]).ok().contains("no windows"));
    world.run(&["claude-term", "attach"]).exits(2).says("claude-term new");
    world.write("project/#{sub};/file", "");
    world.run(&["claude-term", "new", "w", "#{sub};"]).ok();
    world.run(&["claude-term", "new", "w"]).exits(2).says("exists");
    let window = world.listed("w");
    assert_eq!(window["directory"], world.path("project/#{sub};").to_str().unwrap());
    assert!(
        window["program"] == "bash" && window["state"] == "idle" && window["width"] == 200,
        "{window}"
    );
    let table = world.run(&["claude-term", "list"]).ok();
    assert!(table.contains("attach -t claude") && table.contains("200x50  idle"), "{table}");

    world.run(&["ct-run", "second", "echo in second"]).ok();
    let attach = world.run(&["claude-term", "attach", "second"]).ok();
    world.terminal((100, 30), &["sh", "-c", &attach]).wait_for("in second");
    world.run(&["claude-term", "kill", "w"]).ok();
    for tool in [&["claude-term", "kill", "w"][..], &["ct-read", "w"], &["ct-send", "w", "x"]] {
        world.run(tool).exits(2).says("no window w").says("second");
    }
}

#[test]
fn names_are_exact() {
    let world = world("bash");
    let names = ["build", "bui", "0", "1.2", "Build", "сборка"];
    for name in names {
        world.run(&["ct-run", name, &format!("NAME={name}")]).ok();
    }
    for name in names {
        assert_eq!(world.run(&["ct-run", name, "echo $NAME"]).ok(), format!("{name}\n"));
    }
    for name in ["", "a b", "a:b", "../x", "#{x}", "a;", "a\nb", "@x", "a@nowhere", &"n".repeat(65)]
    {
        world.run(&["ct-run", name, "touch ran"]).exits(2);
    }
    assert_eq!(world.tmux(&["list-windows"]).lines().count(), names.len());
}

#[test]
fn a_window_belongs_to_its_project() {
    let world = world("bash");
    for repository in ["one/app", "two/app"] {
        from(&world, repository, &["git", "init", "-q"]).ok();
        from(&world, repository, &["ct-run", "aws", &format!("ACCOUNT={repository}")]).ok();
    }
    let account = |dir, name| from(&world, dir, &["ct-run", name, "echo $ACCOUNT"]).ok();
    assert_eq!(account("one/app/src", "aws"), "one/app\n");
    assert_eq!(account("two/app", "aws"), "two/app\n");
    assert_eq!(account("project", "aws@app-2"), "two/app\n");
    assert_eq!(world.listed("aws@app")["state"], "idle");
    world.run(&["ct-read", "aws"]).exits(2).says("aws@app, aws@app-2");

    from(&world, "one", &["ct-run", "plain", "ACCOUNT=folder"]).ok();
    assert_eq!(account("one/below", "plain"), "folder\n");
    assert!(world.run(&["ct-read", "plain"]).ok().contains("folder"));
    world.run(&["ct-send", "plain", "x"]).exits(2);
    assert_eq!(account("one/app", "plain"), "\n");

    let as_agent =
        || world.call(&["ct-run", "aws@app", "echo $ACCOUNT"]).env("CLAUDECODE", "1").run();
    as_agent().exits(2).says("another project");
    world.run(&["claude-term", "share", "aws@app"]).ok();
    assert_eq!(as_agent().ok(), "one/app\n");
    assert_eq!(account("project", "aws"), "one/app\n");
    assert_eq!(account("two/app", "aws"), "two/app\n");
}

#[test]
fn the_session_can_be_chosen() {
    let mut world = world("bash");
    world.ct("SESSION=first").ok();
    world.set("CLAUDE_TERM_SESSION", "my #work");
    assert_eq!(world.ct("echo x$SESSION").ok(), "x\n");
    assert_eq!(world.tmux(&["list-sessions", "-F", "#S"]), "claude\nmy #work\n");
    world.set("CLAUDE_TERM_SESSION", "a.b");
    world.ct("true").exits(2).says("CLAUDE_TERM_SESSION");
}

#[test]
fn a_caller_with_another_tmpdir_and_no_locale_finds_the_window() {
    let mut world = world("bash");
    world.ct("MINE=é").ok();
    world.unset("TMPDIR");
    world.unset("LANG");
    assert_eq!(world.ct("echo $MINE").ok(), "é\n");
    assert!(world.run(&["ct-read", "w"]).ok().contains("\né\n"));
}

#[test]
fn every_tool_has_help_with_examples_and_a_version() {
    let world = World::new();
    for tool in ["ct-run", "ct-read", "ct-send", "claude-term"] {
        assert!(world.run(&[tool, "--help"]).ok().contains("Examples:"));
        assert_eq!(
            world.run(&[tool, "--version"]).ok(),
            format!("{tool} {}\n", env!("CARGO_PKG_VERSION"))
        );
        world.run(&[tool, "--no-such-flag"]).exits(2);
    }
}

#[test]
fn the_person_can_attach_before_the_agent_has_a_window() {
    let world = world("bash");
    let terminal = world.terminal((100, 30), &["claude-term", "attach"]);
    terminal.wait_for("ready$");
    world.ct("true").ok();
    terminal.wait_for("1:w");
    let started_in = world.tmux(&["display", "-p", "-t", "claude:0", "#{pane_current_path}"]);
    assert!(started_in.ends_with("/project\n"), "{started_in}");
}
