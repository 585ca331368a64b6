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

in_shells!(a_shell_inside_a_wrapper_is_followed: bash zsh);
fn a_shell_inside_a_wrapper_is_followed(shell: &str) {
    let script = if cfg!(target_os = "linux") {
        format!("script -qfc {shell} /dev/null")
    } else {
        format!("script -q /dev/null {shell}")
    };
    for start in [format!("exec {script}"), format!("{script}; exit")] {
        let world =
            world_with(shell, &format!("[ -n \"$WRAPPED\" ] || {{ export WRAPPED=1; {start}; }}"));
        assert_eq!(world.ct("echo $WRAPPED; false").exits(1).stdout, "1\n", "{start}");
        world.ct("printf 'Name: '; head -n1").exits(124).says("`Name:`");
        world.run(&["ct-send", "w", "me", "Enter"]).ok();
        assert_eq!(world.run(&["ct-read", "w", "--wait"]).ok(), "me\nme\n");
        world.tmux(&["pipe-pane", "-t", "claude:w"]);
        assert_eq!(world.ct("echo again").ok(), "again\n", "{start}");
    }
}

in_shells!(the_callers_path_keeps_its_order: bash zsh fish dash);
fn the_callers_path_keeps_its_order(shell: &str) {
    let mut world = world(shell);
    let path = format!("{}:/opt/last", world.var("PATH").display());
    world.set("PATH", &path);
    assert!(world.ct("printenv PATH").ok().starts_with(&path));
}

/// fish takes a system for macOS if it has `path_helper`, and then reads `/etc/paths` by itself.
#[test]
#[cfg(target_os = "linux")]
fn so_it_does_in_fish_on_macos() {
    let mut world = world_with("fish", "set -x PATH /opt/own $PATH");
    let path = format!("/opt/venv:{}", world.var("PATH").display());
    world.set("PATH", &path);
    let script = r"cp -a /etc ../etc 2>/dev/null; printf '/opt/system\n/usr/bin\n' > ../etc/paths
        mount --bind ../etc /etc && mount -t tmpfs none /usr/libexec &&
        ln -s /bin/true /usr/libexec/path_helper &&
        fish -lc 'echo $PATH[2]' && ct-run w 'echo $PATH[1..2] $PATH[-1] $CLAUDE_TERM_PATH'";
    let said = world.run(&["unshare", "-rm", "sh", "-c", script]).ok();
    assert_eq!(said, "/opt/system\n/opt/own /opt/venv /opt/system\n");
}

#[test]
fn zsh_reads_every_dotfile_from_the_users_folder() {
    let world = world("zsh");
    world.write("home/.zshenv", "ZDOTDIR=~/zsh READ=env");
    for file in ["profile", "shrc", "login"] {
        world.write(&format!("home/zsh/.z{file}"), format!("READ+=,{file}"));
    }
    assert_eq!(world.ct("echo $READ ${ZDOTDIR:t}").ok(), "env,profile,shrc,login zsh\n");
}
