//! `claude-term off` and `on`, as the hooks see them.

use testkit::{Run, World};

fn is_off(world: &World, dir: &str) -> bool {
    let call = serde_json::json!({
        "tool_name": "Bash", "tool_input": {"command": "gh auth login"}, "cwd": world.path(dir),
    });
    world.command("handoff-gate").run_with(call.to_string()).ok().is_empty()
}

#[test]
fn a_project_and_everything_are_switched_apart() {
    let world = World::new();
    world.write("project/.git/HEAD", "");
    world.write("project/sub/file", "");
    let state = || (is_off(&world, "project"), is_off(&world, "home"));
    let mut below = world.call(&["claude-term", "off", "--project"]);
    below.current_dir(world.path("project/sub")).run().ok();
    assert_eq!(state(), (true, false));
    world.run(&["claude-term", "off"]).ok();
    world.run(&["claude-term", "on", "--project"]).exits(2).says("off everywhere");
    assert_eq!(state(), (true, true));
    world.run(&["claude-term", "on"]).ok();
    assert_eq!(state(), (false, false));
    below.run().ok();
    world.run(&["claude-term", "on", "--project"]).ok();
    assert_eq!(state(), (false, false));
}

#[test]
fn the_switch_as_0_1_stored_it_still_holds() {
    let world = World::new();
    world.write("home/.claude/claude-term/off", format!("{}\n", world.path("project").display()));
    assert_eq!((is_off(&world, "project"), is_off(&world, "home")), (true, false));
}
