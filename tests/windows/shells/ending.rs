//! A command's `exit`, `set -e` and traps end with that command.

use crate::support::*;
use testkit::World;

/// A world with that shell, or with a bash that takes no hooks.
fn world_of(shell: &str) -> World {
    match shell {
        "typed" => world_with("bash", "shopt -u promptvars"),
        "posix" => world_with("bash", "set -o posix"),
        "readonly" => world_with("bash", "readonly PROMPT_COMMAND='true'"),
        _ => world(shell),
    }
}

in_shells!(exit_ends_the_command_and_keeps_the_window: bash zsh fish dash ksh typed posix readonly);
fn exit_ends_the_command_and_keeps_the_window(shell: &str) {
    let world = world_of(shell);
    world.write("project/sub/f", "");
    let ran = world.ct("export KEPT=yes; cd sub; echo a; test -f nope || exit 1; echo b").exits(1);
    assert_eq!(ran.stdout, "a\n");
    assert_eq!(world.ct("echo $KEPT; ls; exit 0; echo b").ok(), "yes\nf\n");
    if shell != "fish" {
        world.write(
            "project/sub/f",
            "die() { echo dead >&2; exit 7; }\nfor i in 1 2; do die; done\n",
        );
        assert_eq!(world.ct(". ./f; echo b").exits(7).stdout, "dead\n");
        assert_eq!(
            world.ct("(exit 3); echo $? $(exit 4; echo b); false || exit").exits(1).stdout,
            "3\n"
        );
    }
    world.ct("exit").exits(125);
}

in_shells!(a_trap_never_fires_after_its_command: bash zsh dash ksh typed);
fn a_trap_never_fires_after_its_command(shell: &str) {
    let world = world_of(shell);
    world.write("project/src/f", "");
    world.write("project/script", "trap 'echo sourced' EXIT\n");
    for (command, code, output) in [
        ("D=$(mktemp -d); trap 'rm -rf \"$D\"; echo gone' EXIT; echo body", 0, "body\ngone\n"),
        ("D=src; exit 1", 1, ""),
        ("trap 'echo was $?' EXIT; exit 3", 3, "was 3\n"),
        ("trap 'echo a; exit 5; echo b' EXIT; true", 5, "a\n"),
        ("trap 'echo a' EXIT; trap - EXIT", 0, ""),
        ("(trap 'echo b' EXIT; echo a); echo c", 0, "a\nb\nc\n"),
        (". ./script; echo body", 0, "body\nsourced\n"),
        ("trap 'echo caught' WINCH INT; kill -WINCH $$; sleep 0.1", 0, "caught\n"),
        ("kill -WINCH $$; sleep 0.1; ls src", 0, "f\n"),
    ] {
        assert_eq!(world.ct(command).exits(code).stdout, output, "{command}");
    }
    let call = world.ct_in_background(&[], "trap 'touch cleaned' EXIT; echo armed; sleep 100");
    call.wait_for_stdout("armed");
    world.keys(&["C-c"]);
    call.finish().exits(130);
    assert_eq!(world.ct("rm cleaned").ok(), "");
    world.ct("exit").exits(125);
    assert!(world.path("project/src/f").exists() && !world.path("project/cleaned").exists());
}

#[test]
fn nor_does_one_of_fishs() {
    let world = world("fish");
    assert_eq!(world.ct("trap 'echo gone' EXIT; echo body").ok(), "body\ngone\n");
    assert_eq!(world.ct("trap -p").stdout, "");
}

in_shells!(errexit_with_traps_keeps_the_directory_and_exports: bash zsh typed);
fn errexit_with_traps_keeps_the_directory_and_exports(shell: &str) {
    let world = world_of(shell);
    world.write("project/sub/f", "");
    let script = "set -eu; trap 'echo exit $?' EXIT; trap 'echo err $?' ERR; cd sub; export A=1
        sh -c 'exit 3'; echo after";
    assert_eq!(world.ct(script).exits(3).stdout, "err 3\nexit 3\n");
    assert_eq!(world.ct("false; echo $A; ls").ok(), "1\nf\n");
    assert_eq!(world.ct("set -e; false; echo after").exits(1).stdout, "");
}

#[test]
fn an_error_that_ends_bash_under_errexit_keeps_the_window_and_its_exports() {
    let world = world_with("bash", "export ACCOUNT=default; alias hello='echo hi'");
    world.write("project/sub/f", "line\n");
    world.ct("cd sub").ok();
    let failures =
        ["echo $NOPE", ": ${NOPE:?}", ". ./nope", "while read l; do $NOPE; done <f >/dev/null"];
    for (round, failure) in failures.into_iter().enumerate() {
        let start = format!("set -euo pipefail; trap 'echo gone' EXIT; export ACCOUNT={round}");
        let output = world.ct(&format!("{start}; {failure}; echo after")).exits(1).stdout;
        assert!(output.contains("\ngone\n") && output.ends_with("and exports\n"), "{output}");
        assert_eq!(world.ct("false; hello $ACCOUNT$NOPE; ls").ok(), format!("hi {round}\nf\n"));
    }
    world.ct("set -e; builtin exit 3").exits(125);
}

#[test]
fn the_persons_traps_come_back() {
    let world = world_with("bash", "trap 'echo theirs' USR1; trap ': theirs' DEBUG");
    world.ct("trap 'echo ours' USR1 RETURN; trap ': ours' DEBUG").ok();
    let traps = world.ct("kill -USR1 $$; trap").ok();
    assert!(
        traps.starts_with("theirs\n")
            && traps.contains("': theirs' DEBUG")
            && !traps.contains("ours"),
        "{traps}"
    );
}

in_shells!(a_new_shell_prints_nothing_into_the_output: bash zsh fish);
fn a_new_shell_prints_nothing_into_the_output(shell: &str) {
    let prompt = if shell == "fish" {
        "function fish_prompt; printf 'two\\nlines$ '; end"
    } else {
        "PS1='two\nlines$ '"
    };
    let world = world_with(shell, &format!("echo welcome\n{prompt}"));
    assert_eq!(world.ct("exec $SHELL").ok(), "");
    assert_eq!(world.ct("echo before && exec $SHELL -l").ok(), "before\n");
    assert_eq!(world.ct("echo after").ok(), "after\n");
}

in_shells!(the_persons_errexit_does_not_let_a_routed_call_close_the_window: bash zsh);
fn the_persons_errexit_does_not_let_a_routed_call_close_the_window(shell: &str) {
    let world = world(shell);
    world.ct("true").ok();
    world.keys(&["set -e; KEPT=yes; echo armed$KEPT", "Enter"]);
    world.shows("armedyes");
    world.run(&["ct-route", &world.wrapped("true", "ct-use w && sh -c 'exit 3'")]).exits(3);
    assert_eq!(world.ct("echo $KEPT").ok(), "yes\n");
}
