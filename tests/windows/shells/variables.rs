//! The variables that a window began with, which routed calls compare its exports to.

use crate::support::*;
use base::fingerprint::Fingerprint;
use std::path::PathBuf;
use testkit::World;

pub fn folder(world: &World) -> PathBuf {
    let state = format!("{}.claude-term/windows", world.pane_fact("#{socket_path}"));
    std::fs::read_dir(state).unwrap().next().unwrap().unwrap().path()
}

/// Whether the window's fingerprint `file` has the variable.
fn noted(world: &World, file: &str, name: &str, value: &str) -> bool {
    let bytes = std::fs::read(folder(world).join(file)).unwrap();
    Fingerprint::parse(&bytes).has(name.as_ref(), value.as_ref())
}

in_shells!(the_first_variables_are_noted_before_any_prompt_hook: bash zsh fish dash);
fn the_first_variables_are_noted_before_any_prompt_hook(shell: &str) {
    let hook = match shell {
        "bash" => "PROMPT_COMMAND='export HOOK=1'",
        "zsh" => "hook() { export HOOK=1 }; precmd_functions=(hook $precmd_functions)",
        "fish" => "function hook --on-event fish_prompt; export HOOK=1; end",
        _ => "",
    };
    let mut world = world_with(shell, &format!("export A=dotfile\n{hook}"));
    world.set("A", "caller");
    world.ct("export B=later; exec $SHELL").ok();
    world.ct("true").ok();
    assert!(noted(&world, "inherited", "A", "caller") && noted(&world, "initial", "A", "dotfile"));
    assert!(!noted(&world, "initial", "HOOK", "1") && !noted(&world, "initial", "B", "later"));
}

in_shells!(they_are_noted_when_the_dotfiles_start_another_shell: zsh fish dash);
fn they_are_noted_when_the_dotfiles_start_another_shell(shell: &str) {
    let mut world = world(shell);
    world.set("SHELL", world.which("bash"));
    world.write("home/.bashrc", format!("export A=dotfile; exec {shell}\n"));
    world.ct("export B=later").ok();
    assert!(noted(&world, "initial", "A", "dotfile") && !noted(&world, "initial", "B", "later"));
}
