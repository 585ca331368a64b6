//! Short ways to install, and to see what that changed.

use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use testkit::{Ran, Run, World};

pub const SETTINGS: &str = "home/.claude/settings.json";
pub const SKILL: &str = "home/.claude/skills/shared-terminals/SKILL.md";
pub const RULE: &str = "home/.claude/rules/claude-term.md";

pub fn binaries() -> Vec<String> {
    let sources = fs::read_dir(testkit::workspace_root().join("src/bin")).unwrap();
    sources.map(|file| file.unwrap().path().file_stem().unwrap().display().to_string()).collect()
}

/// A world in which `claude-term` stands among tiny binaries, for tests that only look at files.
pub fn light_world() -> World {
    let world = World::new();
    world.run(&["cp", env!("CARGO_BIN_EXE_claude-term"), "../bin"]).ok();
    for name in binaries().iter().filter(|name| *name != "claude-term") {
        world.write(&format!("bin/{name}"), [b"\xff", name.as_bytes()].concat());
    }
    world
}

/// A world after a real installation, with none of the tools on its `PATH`.
pub fn installed_world(settings: &Value, flags: &[&str]) -> World {
    let mut world = World::with_binaries(Path::new("/nonexistent"));
    world.write(SETTINGS, format!("{settings:#}\n"));
    world.write("home/.bash_profile", "PS1='ready$ '\n");
    world.call(&[env!("CARGO_BIN_EXE_claude-term"), "install"]).args(flags).run().ok();
    world.set("CLAUDE_CODE_ENTRYPOINT", "claude-vscode");
    world
}

/// Each path below a folder, with its mode and its text, link target or size.
pub type Tree = BTreeMap<PathBuf, (u32, String)>;

pub trait Installing {
    fn install(&self) -> Ran;
    fn uninstall(&self) -> Ran;
    /// Runs the installed `claude-term`.
    fn installed(&self, args: &[&str]) -> Ran;
    fn settings(&self) -> Value;
    fn edit(&self, file: &str, from: &str, to: &str);
    fn chmod(&self, file: &str, mode: u32);
    fn tree(&self) -> Tree;
}

impl Installing for World {
    fn install(&self) -> Ran {
        self.run(&["claude-term", "install"])
    }

    fn uninstall(&self) -> Ran {
        self.run(&["claude-term", "uninstall"])
    }

    fn installed(&self, args: &[&str]) -> Ran {
        self.command(self.path("home/.claude/bin/claude-term")).args(args).run()
    }

    #[track_caller]
    fn settings(&self) -> Value {
        serde_json::from_str(self.read(SETTINGS).trim_start_matches('\u{feff}')).unwrap()
    }

    #[track_caller]
    fn edit(&self, file: &str, from: &str, to: &str) {
        assert!(self.read(file).contains(from), "no {from:?} in {}", self.read(file));
        self.write(file, self.read(file).replacen(from, to, 1));
    }

    fn chmod(&self, file: &str, mode: u32) {
        fs::set_permissions(self.path(file), fs::Permissions::from_mode(mode)).unwrap();
    }

    fn tree(&self) -> Tree {
        let (mut tree, mut pending) = (Tree::new(), vec![self.path("home")]);
        while let Some(path) = pending.pop() {
            let found = path.symlink_metadata().unwrap();
            let content = if found.is_dir() {
                pending.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
                String::new()
            } else if found.is_symlink() {
                path.read_link().unwrap().display().to_string()
            } else {
                fs::read_to_string(&path).unwrap_or_else(|_| format!("{} bytes", found.len()))
            };
            tree.insert(path, (found.mode(), content));
        }
        tree
    }
}

/// The doctor's report must have a failure with all of `words`.
#[track_caller]
pub fn fails_with(world: &World, words: &[&str]) -> String {
    let report = world.installed(&["doctor"]).exits(1).stdout;
    let has_all = |line: &str| words.iter().all(|word| line.contains(word));
    assert!(report.lines().any(|line| line.starts_with("FAIL") && has_all(line)), "{report}");
    report
}
