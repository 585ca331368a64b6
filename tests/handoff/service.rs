//! `install` and `uninstall`, with stand-ins for the service managers.

use crate::support::*;
use testkit::World;

const UNIT: &str = if cfg!(target_os = "macos") {
    "home/Library/LaunchAgents/claude-term.handoff-exec.plist"
} else {
    "home/.config/systemd/user/handoff-exec.service"
};

fn world_with_manager(code: u8) -> World {
    let world = world();
    for manager in ["systemctl", "launchctl"] {
        let script = format!("#!/bin/sh\necho \"$*\" >> ~/calls; echo 'no bus' >&2; exit {code}\n");
        world.script(manager, &script);
    }
    world
}

#[test]
fn a_unit_is_installed_and_removed() {
    let world = world_with_manager(0);
    for _ in 0..2 {
        world.run(&["handoff-exec", "install"]).ok();
    }
    assert!(world.read(UNIT).contains(world.which("handoff-exec").to_str().unwrap()));
    world.run(&["handoff-exec", "uninstall"]).ok();
    assert!(!world.path(UNIT).exists());
    let calls = world.read("home/calls");
    let asked = |words: [&str; 2]| words.iter().any(|words| calls.contains(words));
    assert!(asked(["--user enable", "bootstrap"]) && asked(["--user disable", "bootout"]));
    assert_eq!(world.run(&["handoff-exec", "uninstall"]).ok(), "no unit is installed\n");
}

#[test]
fn a_failure_leaves_nothing_and_the_users_own_unit_stays() {
    let world = world_with_manager(1);
    world.run(&["handoff-exec", "install"]).exits(1).says("no bus");
    assert!(!world.path(UNIT).exists());
    world.write(UNIT, "mine");
    for action in ["install", "uninstall"] {
        world.run(&["handoff-exec", action]).exits(2).says("your own");
    }
    assert_eq!(world.read(UNIT), "mine");
}

#[test]
fn the_unit_goes_with_the_installation_that_it_serves() {
    for is_named in [true, false] {
        let mut world = world_with_manager(0);
        if !is_named {
            world.unset("CLAUDE_CONFIG_DIR");
        }
        world.run(&["handoff-exec", "install"]).ok();
        world.run(&["claude-term", "uninstall", "--config-dir", "other"]).ok();
        assert!(world.run(&["claude-term", "uninstall", "--dry-run"]).ok().contains(UNIT));
        assert!(world.path(UNIT).exists());
        world.run(&["claude-term", "uninstall"]).ok();
        assert!(!world.path(UNIT).exists());
        world.write(UNIT, "mine");
        world.run(&["claude-term", "uninstall"]).ok();
        assert_eq!(world.read(UNIT), "mine");
    }
}
