//! Links, modes, files that the user edited, and a second home.

use crate::support::*;
use std::fs;
use std::os::unix::fs::symlink;

const KEPT_RULE: &str = "home/.claude/claude-term/kept/rules/claude-term.md";

#[test]
fn links_are_followed_and_modes_kept() {
    let world = light_world();
    let real = world.write("home/dotfiles/claude/settings.json", "{}\n");
    world.chmod("home/dotfiles/claude/settings.json", 0o640);
    world.write("home/dotfiles/claude/skills/mine/SKILL.md", "mine");
    symlink("../dotfiles/claude/settings.json", world.path(SETTINGS)).unwrap();
    symlink("../dotfiles/claude/skills", world.path("home/.claude/skills")).unwrap();
    let before = world.tree();
    world.install().ok();
    let (mode, text) = &world.tree()[&real];
    assert!(world.path(SETTINGS).is_symlink() && text.contains("ct-use"));
    assert_eq!(mode & 0o777, 0o640);
    let link = world.path("home/dotfiles/claude/skills/shared-terminals/bin/ct-run");
    assert!(link.is_file() && link.read_link().unwrap().is_relative());
    world.uninstall().ok();
    assert_eq!(world.tree(), before);
}

#[test]
fn an_edited_file_is_kept_and_never_overwrites_an_earlier_copy() {
    let world = light_world();
    world.install().ok();
    let ours = world.read(RULE);
    world.write(RULE, "first edit");
    world.install().exits(0).says(KEPT_RULE);
    assert_eq!(world.read(RULE), ours);
    world.write(RULE, "second edit");
    world.uninstall().exits(0).says(&format!("{KEPT_RULE}.2"));
    assert!(!world.path(RULE).exists());
    assert_eq!(world.read(KEPT_RULE), "first edit");
    assert_eq!(world.read(&format!("{KEPT_RULE}.2")), "second edit");
}

#[test]
fn an_upgrade_replaces_our_own_files_without_a_word() {
    let world = light_world();
    world.install().ok();
    world.write("bin/ct-run", "next release");
    assert!(world.installed(&["install"]).ok().contains("To upgrade"));
    let upgrade = world.install().exits(0);
    assert!(upgrade.stderr.is_empty() && !upgrade.stdout.contains("To upgrade"), "{upgrade:?}");
    assert_eq!(world.read("home/.claude/bin/ct-run"), "next release");
    assert!(!world.path("home/.claude/claude-term/kept").exists());
}

#[test]
fn the_users_files_under_our_names_come_back() {
    let world = light_world();
    world.write(SKILL, "my own skill");
    world.write("home/.claude/bin/ct-run", "my own notes");
    world.write("home/.claude/bin/other", "untouched");
    world.write("home/.claude/skills/shared-terminals/bin/ct-read", "my own script");
    fs::create_dir(world.path("home/.claude/rules")).unwrap();
    let before = world.tree();
    world.uninstall().ok();
    assert_eq!(world.tree(), before);
    world.install().exits(0).says("kept/bin/ct-run");
    assert_ne!(world.tree()[&world.path("home/.claude/bin/ct-run")].0 & 0o100, 0);
    world.install().ok();
    world.uninstall().ok();
    assert_eq!(world.tree(), before);
}

#[test]
fn only_the_prefix_names_this_home_and_another_home_corrects_it() {
    let (first, second) = (light_world(), light_world());
    first.write(SETTINGS, "{\"model\": \"opus\"}");
    first.install().ok();
    let home = first.path("home").display().to_string();
    let naming = first.tree().into_iter().filter(|(_, (_, text))| text.contains(&home));
    assert_eq!(naming.map(|(path, _)| path).collect::<Vec<_>>(), [first.path(SETTINGS)]);

    for committed in [SETTINGS, SKILL, RULE] {
        second.write(committed, first.read(committed));
    }
    assert_eq!(second.install().exits(0).stderr, "");
    let other_home = second.path("home").display().to_string();
    assert_eq!(second.read(SETTINGS), first.read(SETTINGS).replace(&home, &other_home));

    second.edit(SETTINGS, &format!("{other_home}/.claude/bin/"), "");
    second.install().ok();
    assert_eq!(second.settings()["env"]["CLAUDE_CODE_SHELL_PREFIX"], "ct-route");
    second.uninstall().ok();
    assert_eq!(second.read(SETTINGS), "{\"model\": \"opus\"}");
    assert!(!second.path(SKILL).exists());
}
