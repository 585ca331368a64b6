//! What trips other agents in a shared terminal: pagers, editors, `set -e`, reloads and history.

use crate::support::*;
use testkit::{World, wait_for_text};

fn repository(world: &World) {
    world.script("pager", "#!/bin/sh\necho PAGED; cat >/dev/null\n");
    world.script("editor", "#!/bin/sh\necho EDITED\n");
    let config =
        "[user]\nname = A\nemail = a@example.com\n[core]\npager = pager\neditor = editor\n";
    world.write("home/.gitconfig", config);
    let history = "git init -q -b main; echo 0 >f; git add f; git commit -qm first
        git checkout -qb side; echo 1 >f; git commit -qam side
        git checkout -q main; echo 2 >f; git commit -qam main";
    world.run(&["sh", "-ec", history]).ok();
}

in_shells!(no_pager_or_editor_opens_unasked: bash zsh fish dash);
fn no_pager_or_editor_opens_unasked(shell: &str) {
    let world = world_with(shell, "export MANPAGER=pager");
    repository(&world);
    assert_eq!(world.ct("git log --format=%s").ok(), "main\nfirst\n");
    assert_eq!(
        world.ct("printenv MANPAGER PSQL_PAGER SYSTEMD_PAGER AWS_PAGER").ok(),
        "cat\ncat\ncat\n\n"
    );
    assert_eq!(world.ct("git -p log").ok(), "PAGED\n");
    world.ct("git rebase side").exits(1);
    assert!(!world.ct("git add f; git rebase --continue").ok().contains("EDITED"));
    assert!(world.ct("git rebase -i side").ok().contains("EDITED"));

    world.wait_for_state("idle");
    world.keys(&["clear; git log; echo \"<$MANPAGER|$GIT_EDITOR|$PAGER>\"", "Enter"]);
    world.shows("PAGED\n<pager||>");
    world.ct("export PAGER=mine").ok();
    world.wait_for_state("idle");
    world.keys(&["echo \"<$PAGER>\"", "Enter"]);
    world.shows("<mine>");
}

in_shells!(errexit_ends_the_command_and_nothing_else: bash zsh dash ksh);
fn errexit_ends_the_command_and_nothing_else(shell: &str) {
    let world = world(shell);
    world.ct("KEPT=yes").ok();
    for script in [
        "set -e; echo a; sh -c 'exit 3'; echo b",
        "set -eu\necho a\nsh -c 'exit 3'\necho b",
        "set -e; f() { echo a; sh -c 'exit 3'; echo b; }; for i in 1 2; do f; done; echo c",
        "set -e; trap 'echo a' EXIT; sh -c 'exit 3'; echo b",
    ] {
        assert_eq!(world.ct(script).exits(3).stdout, "a\n", "{script}");
        assert_eq!(world.ct("false; echo $KEPT$UNSET").ok(), "yes\n");
    }
    assert_eq!(world.ct("set -e; false || echo a; if false; then :; fi").ok(), "a\n");
    assert_eq!(world.ct("false; echo $KEPT").ok(), "yes\n");
    world.ct("cat >script <<'E'\nset -e\ntrap true EXIT\nE\nKEPT=still").ok();
    assert_eq!(world.ct("echo $KEPT").ok(), "still\n");
    world.ct("set -x; true").ok();
    assert_eq!(world.ct("echo quiet").ok(), "quiet\n");
}

in_shells!(errexit_in_a_sourced_file_keeps_what_came_before: bash zsh);
fn errexit_in_a_sourced_file_keeps_what_came_before(shell: &str) {
    let world = world(shell);
    world.write("project/script", "set -euo pipefail\nexport BEFORE=yes\nfalse\necho after\n");
    assert_eq!(world.ct(". ./script; echo next").exits(1).stdout, "");
    assert_eq!(world.ct("false | echo $BEFORE").ok(), "yes\n");
}

in_shells!(reloading_the_shell_works: bash zsh fish);
fn reloading_the_shell_works(shell: &str) {
    let (dotfile, source) = match shell {
        "bash" => ("PROMPT_COMMAND='true'; PS0=''", "source ~/.bashrc"),
        "zsh" => ("precmd_functions=(); preexec_functions=(); bindkey -d", "source ~/.zshrc"),
        _ => ("fish_default_key_bindings; true", "source ~/.config/fish/config.fish"),
    };
    let world = world_with(shell, dotfile);
    let reloads = [source, "exec $SHELL", source, "true; exec $SHELL -l"];
    for (round, reload) in reloads.into_iter().enumerate() {
        assert_eq!(world.ct(reload).ok(), "", "{reload}");
        assert_eq!(world.ct("echo agent").ok(), "agent\n", "after {reload}");
        world.wait_for_state("idle");
        world.keys(&[&format!("clear; echo \"{round}<$GIT_PAGER>\"; {reload}"), "Enter"]);
        world.shows(&format!("{round}<>\nready$"));
        assert_eq!(world.ct("echo person").ok(), "person\n", "after the person's {reload}");
    }
}

in_shells!(the_agents_commands_stay_out_of_history: bash zsh fish);
fn the_agents_commands_stay_out_of_history(shell: &str) {
    let (dotfile, file) = match shell {
        "bash" => ("PROMPT_COMMAND='history -a'", "home/.bash_history"),
        "zsh" => {
            ("HISTFILE=~/.history SAVEHIST=99 HISTSIZE=99; setopt share_history", "home/.history")
        }
        _ => ("", "home/.local/share/fish/fish_history"),
    };
    let world = world_with(shell, dotfile);
    for command in
        ["echo agent", "echo agent\necho agent", "echo 'agent", "exec $SHELL", "echo agent"]
    {
        world.ct(command);
    }
    world.wait_for_state("idle");
    world.keys(&["echo person", "Enter", "exit", "Enter"]);
    let history = wait_for_text("echo person", || world.read(file));
    assert!(
        !["agent", "__ct", "exec", "hooks"].iter().any(|word| history.contains(word)),
        "{history}"
    );
}

#[test]
fn history_hooks_see_a_line_that_they_skip() {
    let world = world_with(
        "zsh",
        "seen() { print -r -- \"[$1]\" >>~/seen }; preexec_functions=(seen); zshaddhistory_functions=(seen)",
    );
    world.ct("true").ok();
    assert_eq!(world.read("home/seen"), "[ true]\n");
}

in_shells!(redirecting_the_shell_does_not_last: bash zsh);
fn redirecting_the_shell_does_not_last(shell: &str) {
    let world = world(shell);
    world.ct("exec >log; echo a").ok();
    assert_eq!(world.ct("cat log").ok(), "a\n");
    world.ct("exec 2>/dev/null").ok();
    assert_eq!(world.ct("sh -c 'echo b >&2'").ok(), "b\n");
    world.ct("exec > >(tee log) 2>&1; echo c").ok();
    assert_eq!(world.ct("echo d").ok(), "d\n");
}

#[test]
fn removing_the_prompt_hooks_does_not_hang() {
    let world = world("bash");
    world.ct("unset PROMPT_COMMAND; false").exits(1);
    assert_eq!(
        world.ct("shopt -q login_shell && echo $HISTFILE").ok(),
        format!("{}\n", world.path("home/.bash_history").display())
    );
}
