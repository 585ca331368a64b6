//! SIGKILL, or a full disk, at each system call with which the installer changes a file.

use crate::support::*;
use std::collections::HashSet;
use std::fs;
use testkit::{Ran, Run, World};

/// Their names differ between processors, so these are strace's patterns.
const CHANGES: [&str; 5] = ["/^mkdir", "write", "/^rename", "/^unlink", "/^rmdir"];
const NEED_ROOM: [&str; 2] = ["write", "/^symlink"];

const INSTALLER: &str = "installer";
const OWN_SETTINGS: &str = r#"{"env": {"CLAUDE_CODE_SHELL_PREFIX": "nice"}, "permissions": { }}"#;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Job {
    Install,
    Upgrade,
    Uninstall,
}

#[derive(Clone, Copy, Debug)]
enum Fault {
    Kill,
    NoSpace,
}

#[test]
fn an_install_that_is_cut_off_is_finished_or_undone_by_the_next_run() {
    suffer(Job::Install);
}

#[test]
fn so_is_an_upgrade() {
    suffer(Job::Upgrade);
}

#[test]
fn so_is_an_uninstall() {
    suffer(Job::Uninstall);
}

/// Here even `claude-term` is tiny: a script that starts the real one under another name.
fn tiny_world() -> World {
    let world = light_world();
    fs::rename(world.path("bin/claude-term"), world.path("bin").join(INSTALLER)).unwrap();
    world.script("claude-term", &format!("#!/bin/sh\nexec {INSTALLER} \"$@\"\n"));
    world
}

fn suffer(job: Job) {
    let world = tiny_world();
    world.write("home/dotfiles/settings.json", OWN_SETTINGS);
    std::os::unix::fs::symlink("../dotfiles/settings.json", world.path(SETTINGS)).unwrap();
    world.write(RULE, "mine");
    let pristine = world.tree();
    if job != Job::Install {
        world.install().ok();
    }
    if job == Job::Upgrade {
        world.write("bin/ct-route", b"\xffthe next ct-route");
        world.write("bin/ct-run", b"\xffthe next ct-run");
    }
    world.run(&["cp", "-a", "../home", "../start"]).ok();
    world.install().ok();
    let whole = without_receipt(world.tree());

    let kills = CHANGES.map(|call| (Fault::Kill, call));
    let mut seen = HashSet::new();
    for (fault, call) in kills.into_iter().chain(NEED_ROOM.map(|call| (Fault::NoSpace, call))) {
        for count in 1.. {
            restore(&world, "../start");
            let Some(ran) = run_into(&world, job, fault, call, count) else { break };
            if !seen.insert(world.tree()) {
                continue;
            }
            let moment = format!("{job:?}, {fault:?} at {call} {count}: {ran:?}");
            assert_claude_code_works(&world, &moment);
            world.run(&["sh", "-c", "rm -rf ../hit && cp -a ../home ../hit"]).ok();
            assert_eq!(world.uninstall().exits(0).stderr, "", "{moment}");
            assert_same(&world.tree(), &pristine, &moment);

            restore(&world, "../hit");
            world.install().ok();
            assert_same(&without_receipt(world.tree()), &whole, &moment);
            world.uninstall().ok();
            assert_same(&world.tree(), &pristine, &moment);
        }
    }
    assert!(seen.len() > 5, "the faults left only {} different states", seen.len());
}

/// None if the run makes fewer than `count` such calls.
fn run_into(world: &World, job: Job, fault: Fault, call: &str, count: u32) -> Option<Ran> {
    let effect = if matches!(fault, Fault::Kill) { "signal=KILL" } else { "error=ENOSPC" };
    let verb = if job == Job::Uninstall { "uninstall" } else { "install" };
    let mut strace = world.call(&["strace", "-o", "../trace", "-e"]);
    strace.arg(format!("trace={call}")).arg(format!("--inject={call}:{effect}:when={count}"));
    let ran = strace.args([INSTALLER, verb]).run();
    let trace = world.read("trace");
    match (fault, ran.code) {
        (Fault::Kill, -9) => Some(ran),
        (Fault::NoSpace, 1 | 2) => Some(ran.says("No space left")),
        // The folder was there already, or the write was only a message.
        (Fault::NoSpace, 0) if trace.contains("INJECTED") => Some(ran),
        _ => {
            ran.exits(0);
            None
        }
    }
}

fn restore(world: &World, copy: &str) {
    fs::remove_dir_all(world.path("home")).unwrap();
    world.run(&["cp", "-a", copy, "../home"]).ok();
}

#[track_caller]
fn assert_same(found: &Tree, wanted: &Tree, moment: &str) {
    let paths = found.keys().chain(wanted.keys());
    let odd: Vec<_> = paths.filter(|path| found.get(*path) != wanted.get(*path)).collect();
    assert!(odd.is_empty(), "{odd:?} differ after {moment}");
}

/// It lists the digests of whichever releases a file may be from.
fn without_receipt(mut tree: Tree) -> Tree {
    tree.retain(|path, _| !path.ends_with("installed.json"));
    tree
}

/// Whatever Claude Code would start is there, and the user's own prefix still gets every line.
fn assert_claude_code_works(world: &World, moment: &str) {
    let env = world.settings()["env"].take();
    let prefix = env["CLAUDE_CODE_SHELL_PREFIX"].as_str().unwrap();
    if prefix != "nice" {
        assert!(fs::read(prefix).unwrap().ends_with(b"ct-route"), "{moment}");
        assert_eq!(env["CLAUDE_TERM_PREFIX"], "nice", "{moment}");
    }
    let plugin = world.path("home/.claude/skills/shared-terminals");
    if plugin.join("hooks/hooks.json").exists() {
        assert_ne!(prefix, "nice", "{moment}");
        assert!(binaries().iter().all(|name| plugin.join("bin").join(name).is_file()), "{moment}");
    }
}

#[test]
fn a_disk_that_is_really_full_changes_no_settings_and_passes() {
    let world = tiny_world();
    // More than the pages that an uninstall frees before it writes the settings.
    world.write("own", format!("{{\"a\": \"{}\"}}", "x".repeat(200_000)));
    let script = r#"mount -t tmpfs -o size=1m small "$HOME"
        mkdir ~/.claude; cp ../own ~/.claude/settings.json
        fill() { cat /dev/zero > ~/filler 2>/dev/null; cp ~/.claude/settings.json ../before; }
        for verb in install uninstall; do
            fill; "$0" $verb; echo "full: $?"
            cmp ../before ~/.claude/settings.json; rm ~/filler
            "$0" $verb > /dev/null; echo "free: $?"
        done
        cmp ../own ~/.claude/settings.json; ls -A ~/.claude"#;
    let ran = world.run(&["unshare", "-rm", "sh", "-c", script, INSTALLER]);
    assert_eq!(ran.stdout, "full: 1\nfree: 0\nfull: 1\nfree: 0\nsettings.json\n", "{ran:?}");
    assert_eq!(ran.stderr.matches("free some space").count(), 2, "{ran:?}");
}
