//! Dotfiles that take over the prompt, the line editor or the terminal.

use crate::support::*;

#[test]
fn ctrl_c_ends_a_command_when_prompt_command_is_read_only() {
    for dotfile in ["readonly PROMPT_COMMAND", "readonly PROMPT_COMMAND='PS1=\"ready$ \"'"] {
        let world = world_with("bash", dotfile);
        for _ in 0..2 {
            let call = world.ct_in_background(&[], "sleep 100 || touch after");
            world.keys(&["C-c"]);
            call.finish().exits(130);
            assert_eq!(world.ct("ls; false").exits(1).stdout, "", "{dotfile}");
        }
        world.keys(&["echo \"<$PAGER$PS1>\"", "Enter"]);
        world.shows("<ready$ >");
    }
}

/// As bash-preexec does, this takes the first place in `PROMPT_COMMAND` back at every prompt.
const PREEXEC: &str = r#"__bp_precmd_invoke_cmd() {
    local status=$? hook
    if [[ $PROMPT_COMMAND != __bp_* ]]; then
        echo moved >>~/moves; PROMPT_COMMAND="__bp_precmd_invoke_cmd;${PROMPT_COMMAND/__bp_precmd_invoke_cmd/:}"
    fi
    for hook in "${precmd_functions[@]}"; do (exit $status); $hook; done
}
noise() { echo noise $?; }
PROMPT_COMMAND=__bp_precmd_invoke_cmd precmd_functions=(noise)"#;

#[test]
fn bash_preexec_keeps_its_place() {
    let world = world_with("bash", PREEXEC);
    assert_eq!(world.ct("echo a").ok() + &world.ct("echo b; (exit 4)").exits(4).stdout, "a\nb\n");
    world.shows("noise 4");
    assert_eq!(world.read("home/moves"), "");
}
