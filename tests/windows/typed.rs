//! Shells without our hooks: the person's own windows, and shells behind ssh.

use crate::support::*;
use testkit::{Run, World};

fn persons_window(shell: &str) -> World {
    let world = world(shell);
    world.tmux(&["new-session", "-d", "-s", "claude", "-n", "w"]);
    world.shows("ready$");
    world
}

in_shells!(the_persons_window_works: bash zsh fish dash ksh);
fn the_persons_window_works(shell: &str) {
    let world = persons_window(shell);
    world.keys(&["export OWN=yes", "Enter"]);
    world.keys(&["touch merged "]);
    world.shows("touch merged");
    let as_agent =
        || world.call(&["ct-run", "w", "printf '%s\\t' $OWN; ls"]).env("CLAUDECODE", "1").run();
    as_agent().exits(2).says("claude-term share w");
    world.run(&["claude-term", "share", "w"]).ok();
    assert_eq!(as_agent().ok(), "yes\t");
    world.ct("sh -c 'exit 6'").exits(6);
    assert!(!world.screen("claude:w").contains("__ct"), "{}", world.screen("claude:w"));
    assert_eq!(world.tmux(&["list-windows"]).lines().count(), 1);
}

#[test]
fn the_persons_script_and_pipe_are_left_alone() {
    let world = persons_window("bash");
    world.tmux(&["pipe-pane", "-t", "claude:w", "cat > /dev/null"]);
    world.ct("true").exits(2).says("pipe-pane");
    assert!(world.run(&["ct-read", "w"]).ok().contains("ready$"));
    world.tmux(&[
        "new-window",
        "-d",
        "-n",
        "script",
        "bash",
        "-c",
        "read -p 'path$ ' x; touch got",
    ]);
    world.wait_for_screen("claude:script", "path$");
    world.run(&["ct-run", "script", "true"]).exits(2).says("busy");
    assert!(!world.path("project/got").exists());
}

#[test]
fn a_bash_that_cannot_take_the_hooks_gets_typed_marks() {
    let world = world_with("bash", "shopt -u promptvars; PROMPT_COMMAND='history -a'");
    assert_eq!(world.ct("echo \"a!b\"; false").exits(1).stdout, "a!b\n");
    let call = world.ct_in_background(&[], "sleep 100; touch after");
    world.keys(&["C-c"]);
    call.finish().exits(130);
    assert_eq!(world.ct("ls").ok(), "");
    assert_eq!(world.read("home/.bash_history"), "");
}

#[test]
fn dotfiles_that_start_another_shell_work() {
    for start in ["exec zsh", "exec dash", "zsh; exit"] {
        let world = world_with("bash", start);
        world.write("home/.zshrc", "PS1='zsh% '");
        assert_eq!(world.ct("echo x$BASH_VERSION").ok(), "x\n", "{start}");
    }
}

#[test]
fn dotfiles_that_ask_are_shown_and_not_answered() {
    let world = world_with("zsh", "read -k1 'reply?Update now? [Y/n] '");
    world.run(&["claude-term", "new", "w"]).exits(124).says("Update now?");
    world.ct("touch ran").exits(2).says("Update now?");
    world.keys(&["n"]);
    assert_eq!(world.ct("ls; echo $reply").ok(), "n\n");
}

/// The ssh command for a real sshd, which ssh starts for this one connection.
fn ssh_to_here(world: &World) -> String {
    let root = world.path("home").display().to_string();
    for key in ["host", "user"] {
        world
            .run(&["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", &format!("{root}/{key}")])
            .ok();
    }
    let config = format!(
        "HostKey {root}/host\nAuthorizedKeysFile {root}/user.pub\nStrictModes no\nUsePAM no\nPermitUserRC no\nSetEnv HOME={root}\n"
    );
    world.write("home/sshd_config", config);
    // Only root's sshd needs this folder, and only root can make it.
    let _ = std::fs::create_dir_all("/run/sshd");
    format!(
        "ssh -F none -q -t -i {root}/user -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null \
         -o ProxyCommand='/usr/sbin/sshd -i -f {root}/sshd_config' localhost"
    )
}

in_shells!(force_reaches_a_shell_behind_ssh: bash zsh dash);
fn force_reaches_a_shell_behind_ssh(remote: &str) {
    let world = world("bash");
    world.write("home/.zshrc", "PS1='far$ '");
    let login = format!(
        "{} \"env HOME={} PS1='far$ ' {remote}\"",
        ssh_to_here(&world),
        world.path("home").display()
    );
    world.ct(&login).exits(124).says("$`");
    world.ct("true").exits(2).says("busy with ssh");
    let forced = |command: &str| world.run(&["ct-run", "w", "-f", "-t", "40", command]);
    assert_eq!(
        forced("cat <<E\n${SSH_TTY:+remote}\t\nE\nFAR=1; false").exits(1).stdout,
        "remote\t\n"
    );
    assert_eq!(forced("echo $FAR").ok(), "1\n");
    assert_ne!(forced("echo 'open").code, 0);
    if remote != "dash" {
        let script = world.write("project/script", "set -e\nFAR=2\nsh -c 'exit 3'\necho after\n");
        assert!(!forced(&format!(". {}", script.display())).exits(3).stdout.contains("after"));
        assert_eq!(forced("false; echo $FAR").ok(), "2\n");
    }
    let call = world.ct_in_background(&["-f"], "sleep 100");
    world.keys(&["C-c"]);
    call.finish().exits(130);
    assert!(!forced("exit").exits(125).says("exited").stdout.contains("   "));
    forced("touch ran").exits(2).says("login that it held has ended");
    assert_eq!(world.ct("echo x$FAR").ok(), "x\n");
    assert_eq!(forced("ls ran 2>/dev/null || echo local").ok(), "local\n");
}

#[test]
fn force_never_runs_in_the_shell_that_a_dropped_login_leaves() {
    let world = world("bash");
    let login = format!("{} \"env PS1='far$ ' dash\"", ssh_to_here(&world));
    world.script("far", &format!("#!/bin/sh\nexec {login}\n"));
    let forced = |command: &str| world.run(&["ct-run", "w", "-f", "-t", "40", command]);
    let is_refused = || drop(forced("touch ~/ran").exits(2).says("login that it held has ended"));

    world.ct("ssh -F none -o ProxyCommand=false nowhere").exits(255);
    is_refused();
    world.ct("true").ok();

    world.keys(&["far", "Enter"]);
    world.wait_for_state("waiting");
    world.keys(&["exit", "Enter"]);
    world.wait_for_state("idle");
    is_refused();

    world.run(&["ct-send", "w", "far", "Enter"]).ok();
    world.wait_for_state("waiting");
    assert_eq!(forced("echo ${SSH_TTY:+remote}").ok(), "remote\n");
    forced(&login).exits(124);
    forced("exit").exits(125);
    is_refused();
    world.ct("true").exits(2).says("busy");
    forced("exit").exits(125);

    world.ct("exec far").exits(124);
    forced("exit").exits(125);
    is_refused();
    assert!(!world.path("home/ran").exists());
}

#[test]
fn force_types_no_command_into_a_repl() {
    let world = world("bash");
    world.ct("python3 -q").exits(124);
    world.run(&["ct-run", "w", "-f", "open('ran', 'w')"]).exits(2).says("did not answer");
    assert!(!world.screen("claude:w").contains("open("));
}
