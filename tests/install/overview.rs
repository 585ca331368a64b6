//! `claude-term` with no arguments.

use crate::support::*;
use testkit::World;

/// Its first line and the commands that it advises. It must fit a phone, and change nothing.
#[track_caller]
fn overview(world: &World) -> (String, Vec<String>) {
    let before = world.tree();
    let said = world.run(&["claude-term"]).ok();
    assert!(said.lines().all(|line| line.chars().count() <= 44), "{said}");
    assert_eq!(world.tree(), before);
    assert_eq!(std::fs::read_dir(world.path("tmp")).unwrap().count(), 0);
    let steps = said.split_once("Next:\n").unwrap().1.lines().step_by(2);
    let state = said.lines().next().unwrap().split_once(" is ").unwrap().1;
    (state.to_owned(), steps.map(|step| step.trim().to_owned()).collect())
}

#[test]
fn it_names_each_state_and_the_way_on() {
    let world = light_world();
    let expect = |state: &str, first_step: &str| {
        let (said, steps) = overview(&world);
        assert_eq!((said.as_str(), steps[0].as_str()), (state, first_step));
    };
    expect("not installed.", "claude-term install");
    world.install().ok();
    expect("installed and on.", "claude");
    world.run(&["claude-term", "off", "--project"]).ok();
    expect("off in this project.", "claude-term on --project");
    world.run(&["claude-term", "off"]).ok();
    expect("installed, but off.", "claude-term on");
    world.edit(SETTINGS, "bin/ct-route", "bin/other");
    expect("partly installed.", "claude-term install");
    world.uninstall().ok();
    expect("not installed.", "claude-term install");
}

#[test]
fn it_shows_what_waits_within_a_narrow_terminal_even_with_a_broken_config() {
    let world = World::new();
    let ask = "read -p 'Which of all the many regions should this go to? ' region";
    world.run(&["ct-run", "deploy", ask]).exits(124);
    testkit::wait_for_text("deploy", || world.run(&["claude-term", "status"]).ok());
    let screen = world.lasting_terminal((44, 30), &["claude-term"]).wait_for("Next:");
    assert!(screen.contains("Needs you (1)\n  prompt in project: "), "{screen}");
    assert!(screen.contains("Sessions (0)\nWindows (1)\n  deploy\n"), "{screen}");
    assert!(screen.lines().all(|line| line.chars().count() <= 44), "{screen}");

    world.write("home/.claude/claude-term/config.toml", "[gaet]\n");
    let said = world.run(&["claude-term"]).ok();
    assert!(said.contains("config.toml, line 1") && said.contains("  deploy\n"), "{said}");
}
