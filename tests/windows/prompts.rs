//! Real prompt frameworks and vi mode.

use crate::support::*;
use testkit::World;

/// Commands work, and the person's half-typed line survives them.
fn works(world: &World) {
    assert_eq!(world.ct("printf 'a\\nb'").ok(), "a\nb");
    assert_eq!(world.ct("sh -c 'exit 4'").exits(4).stdout, "");
    world.wait_for_state("idle");
    world.keys(&["echo half"]);
    world.shows("echo half");
    assert_eq!(world.ct("echo c\necho d").ok(), "c\nd\n");
    testkit::eventually(|| {
        let screen = world.screen("claude:w");
        if screen.rsplit("\nd\n").next().unwrap().contains("echo half") {
            Ok(())
        } else {
            Err(screen)
        }
    });
    world.keys(&["-typed", "Enter"]);
    world.shows("\nhalf-typed\n");
}

in_shells!(plain: bash zsh fish);
fn plain(shell: &str) {
    works(&world(shell));
}

in_shells!(vi_mode: bash zsh fish);
fn vi_mode(shell: &str) {
    let dotfile = match shell {
        "bash" => "set -o vi",
        "zsh" => "bindkey -v",
        _ => "fish_vi_key_bindings",
    };
    let world = world_with(shell, dotfile);
    works(&world);
    world.keys(&["echo one", "Escape"]);
    world.keys(&["0", "r", "X"]);
    world.shows("Xcho one");
    assert_eq!(world.ct("echo command mode").ok(), "command mode\n");
}

in_shells!(starship: bash zsh fish);
fn starship(shell: &str) {
    let dotfile = if shell == "fish" {
        "starship init fish | source"
    } else {
        &format!("eval \"$(starship init {shell})\"")
    };
    let world = world_with(shell, dotfile);
    world.write("home/.config/starship.toml", "format = 'ship $status$line_break$character'\n[status]\ndisabled = false\nformat = 'status $status'");
    works(&world);
    world.shows("ship status 4");
    if shell != "fish" {
        world.ct(&format!("source ~/.{shell}rc")).ok();
        assert_eq!(world.ct("echo again").ok(), "again\n");
    }
}

#[test]
fn pure() {
    let pure = testkit::tools_dir().join("node_modules/pure-prompt");
    let world =
        world_with("zsh", &format!("source {0}/async.zsh; source {0}/pure.zsh", pure.display()));
    works(&world);
    world.shows("❯");
}

#[test]
fn hooks_that_print_stay_out_of_the_output() {
    works(&world_with("bash", "PROMPT_COMMAND='echo noise'; PS0='noise\\n'; set -uC"));
    let zsh = "noise() { echo noise }; precmd_functions=(noise); preexec_functions=(noise); setopt nounset rcquotes noclobber correct";
    works(&world_with("zsh", zsh));
}

#[test]
fn strict_dotfiles_work() {
    for (shell, dotfile) in [
        ("bash", "readonly HISTCONTROL=x"),
        ("bash", "readonly PROMPT_COMMAND=:"),
        ("zsh", "setopt ignorebraces warncreateglobal"),
    ] {
        let world = world_with(shell, dotfile);
        assert_eq!(world.ct("echo a").ok() + &world.ct("echo b").ok(), "a\nb\n", "{dotfile}");
        assert!(!world.screen("claude:w").contains("__ct_"), "{}", world.screen("claude:w"));
    }
}
