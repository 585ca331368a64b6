//! A command that must start in another directory, where the shell's hooks have a say.

use crate::support::*;
use testkit::{Ran, World};

fn in_sub(world: &World, command: &str) -> Ran {
    world.run(&["ct-run", "w", "-t", "40", "-C", "sub", "--", command])
}

in_shells!(prompt_hooks_follow_the_move_before_the_command_runs: bash zsh fish);
fn prompt_hooks_follow_the_move_before_the_command_runs(shell: &str) {
    let hook = match shell {
        "bash" => "PROMPT_COMMAND='export HERE=$PWD'",
        "zsh" => "precmd() { export HERE=$PWD }",
        _ => "function hook --on-event fish_prompt; export HERE=$PWD; end",
    };
    let world = world_with(shell, hook);
    world.write("project/sub/f", "");
    world.ct("true").ok();
    world.wait_for_state("idle");
    world.keys(&["echo half"]);
    world.shows("echo half");
    assert_eq!(in_sub(&world, "basename $HERE").ok(), "sub\n");
    world.shows("sub\nready$ echo half");
}

#[test]
fn a_hook_that_asks_is_seen_and_the_command_never_runs() {
    let hook =
        "chpwd() { printf 'Source it? ([Y]es/[n]o) '; read -k 1 answer; echo \"<$answer>\" }";
    let world = world_with("zsh", hook);
    world.write("project/sub/f", "");
    world.ct("true").ok();
    in_sub(&world, "touch ~/ran").exits(2).says("Source it?");
    world.ct("touch ~/ran").exits(2).says("Source it?");
    world.keys(&["n"]);
    world.shows("<n>");
    assert_eq!(world.ct("basename $PWD").ok(), "sub\n");
    assert!(!world.path("home/ran").exists());
}
