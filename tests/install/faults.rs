//! Bad input changes nothing.

use crate::support::*;
use std::fs;
use testkit::{Run, World};

#[track_caller]
fn refuses(world: &World, verb: &str, cause: &str) {
    let before = world.tree();
    world.run(&["claude-term", verb]).exits(2).says(cause);
    assert_eq!(world.tree(), before);
}

#[test]
fn settings_that_cannot_be_read_are_refused() {
    let world = light_world();
    for (text, cause) in [
        (&b"{\n  \"a\": 1,\n}"[..], "line 3"),
        (b"// note\n{}", "not valid JSON"),
        (b"[]", "not an object"),
        (b"\xff\xfe{\0}\0", "not UTF-8"),
        (br#"{"env": []}"#, "`env` is not an object"),
        (br#"{"permissions": {"allow": "Read"}}"#, "`permissions.allow` is not a list"),
    ] {
        world.write(SETTINGS, text);
        refuses(&world, "install", cause);
        refuses(&world, "uninstall", "settings.json");
    }
    fs::File::create(world.path(SETTINGS)).unwrap().set_len(1 << 40).unwrap();
    world.install().exits(2).says("over 64 MiB");
    fs::remove_file(world.path(SETTINGS)).unwrap();
    std::os::unix::fs::symlink("../dotfiles/gone.json", world.path(SETTINGS)).unwrap();
    refuses(&world, "install", "a link to ../dotfiles/gone.json, which is missing");
}

#[test]
fn read_only_settings_are_refused_unless_they_are_right_already() {
    let world = light_world();
    world.write(SETTINGS, "{}");
    world.chmod(SETTINGS, 0o444);
    refuses(&world, "install", "settings.json is read-only");
    world.chmod(SETTINGS, 0o644);
    world.install().ok();
    world.chmod(SETTINGS, 0o444);
    world.install().ok();
    refuses(&world, "uninstall", "settings.json is read-only");
}

#[test]
fn a_missing_binary_or_a_path_that_cannot_be_a_prefix_is_refused() {
    let mut world = light_world();
    fs::remove_file(world.path("bin/ct-send")).unwrap();
    refuses(&world, "install", "ct-send is missing");
    world.set("CLAUDE_CONFIG_DIR", world.path("home/a - b"));
    refuses(&world, "install", "holds ` -`");
}

#[test]
fn installers_at_once_give_one_installation() {
    let world = light_world();
    let before = world.tree();
    let running = [(); 3].map(|()| world.call(&["claude-term", "install"]).start());
    running.into_iter().for_each(|installer| drop(installer.finish().ok()));
    world.uninstall().ok();
    assert_eq!(world.tree(), before);
}
