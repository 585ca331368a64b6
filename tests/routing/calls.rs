//! What routed and other calls do.

use crate::support::*;
use testkit::{Run, Signal, eventually};

#[test]
fn a_line_that_only_mentions_ct_use_is_not_routed() {
    let world = world("zsh");
    let call = bash(&world, "echo ${ZSH_VERSION:+zsh} 'ct-use a && b'; exit 3");
    assert_eq!(call.exits(3).stdout, "zsh ct-use a && b\n");
    wait_in(&world, "activity", "exit 3");
    assert_eq!(windows(&world), "activity\n");
}

#[test]
fn a_hooks_line_is_execd_unchanged() {
    let mut world = world("zsh");
    world.set("SHELL", "/no/such/fish");
    let hook = world.call(&["ct-route", "cat; echo $$ ct-use"]).start_with(b"input\n");
    let wanted = format!("input\n{} ct-use\n", hook.pid());
    assert_eq!(hook.finish().ok(), wanted);
    assert_eq!(windows(&world), "");
}

#[test]
fn a_former_prefix_sees_every_line() {
    let mut world = world("bash");
    let script =
        "#!/bin/bash\necho \"$#\" >>~/log; [[ ${!#} != *forbidden* ]] && exec bash -c \"${!#}\"\n";
    let former = world.script("my prefix", script).display().to_string();
    for prefix in [former.clone(), former + " -x \"$HOME\""] {
        world.set("CLAUDE_TERM_PREFIX", prefix);
        assert_eq!(world.run(&["ct-route", "echo 'hook'"]).ok(), "hook\n");
        assert_eq!(bash(&world, "ct-use w && echo \"it's $CLAUDE_TERM\"").ok(), "it's 1\n");
        bash(&world, "ct-use w && touch forbidden").exits(1);
    }
    assert_eq!(world.read("home/log"), "1\n1\n1\n3\n3\n3\n");
}

#[test]
fn a_command_runs_in_the_calls_directory_and_its_cd_lasts() {
    let world = world("bash");
    world.write("project/a b/file", "");
    bash(&world, "ct-use w && cd 'a b' && export KEPT=yes").ok();
    assert_eq!(world.read("tmp/cwd"), format!("{}\n", world.path("project/a b").display()));
    world.write("tmp/cwd", "");
    assert_eq!(bash(&world, "ct-use w && echo $KEPT *; cd /; false").exits(1).stdout, "yes a b\n");
    assert_eq!(world.read("tmp/cwd"), "");
}

#[test]
fn the_options_and_aliases_of_the_windows_shell_do_not_reach_a_command() {
    let zsh = world("zsh");
    let dotfile = "setopt extendedglob rcquotes braceccl; alias -g G='| tr a b'; alias -s txt=echo";
    zsh.write("home/.zshrc", dotfile);
    zsh.write("project/file", "");
    assert_eq!(bash(&zsh, "ct-use w && echo ^x 'a''b' {ab} \"!x\" G").ok(), "^x ab {ab} !x G\n");
    bash(&zsh, "ct-use w && x.txt").exits(127);
    assert_eq!(zsh.run(&["ct-run", "w", "echo ^x 'a''b' G"]).ok(), "file b'b\n");

    let world = world("bash");
    world.write("home/.bashrc", "shopt -s extglob failglob\nls() { echo wrapped; }; own() { case $1 in @(x|y)) ;; *) echo $1;; esac; }");
    assert_eq!(bash(&world, "ct-use w && ls; echo no*").ok(), "no*\n");
    assert_eq!(bash(&world, "ct-use w && own b").ok(), "b\n");
    assert!(bash(&world, "ct-use w && echo !(x)").stdout.contains("syntax error"));
}

#[test]
fn a_long_failure_keeps_its_end_and_a_success_all() {
    let world = world("bash");
    let all: String = (1..=50_000).map(|number| format!("{number}\n")).collect();
    for into in ["| cat", "> out; cat out"] {
        let run = |command: &str| {
            let line = format!("ct-route \"$1\" {into}");
            as_agent(&mut world.call(&["sh", "-c", &line, "sh", &world.wrapped("true", command)]))
                .run()
                .stdout
        };
        assert!(run("ct-use w && seq 50000") == all);
        let failed = run("ct-use w && seq 50000; false");
        assert!(
            failed.len() < 29_000
                && failed.starts_with("1\n2\n")
                && failed.ends_with("\n49999\n50000\n")
        );
        assert!(failed.contains("left out") && !failed.contains('\0'));
    }
}

#[test]
fn a_signal_interrupts_and_a_prompt_is_reported() {
    let world = world("bash");
    let call = bash_call(&world, "ct-use w && echo started; sleep 100").start();
    call.wait_for_stdout("started");
    call.signal(Signal::TERM);
    call.finish().exits(130);
    bash(&world, "ct-use w && read -p 'Name: '").exits(124).says("`Name:`");
}

#[test]
fn the_lasting_windows_exports_reach_later_calls() {
    for shell in ["bash", "zsh"] {
        let world = world(shell);
        world.script("tool", "#!/bin/sh\necho system\n");
        world
            .run(&["sh", "-c", "mkdir x; printf '#!/bin/sh\\necho of x' > x/tool; chmod +x x/tool"])
            .ok();
        bash(&world, "ct-use w && export ACCOUNT=w").ok();
        let activate = "ct-use env && export PATH=$PWD/x:$PATH ODD=\"it's \\$(a)\"; unset TMPDIR";
        bash(&world, activate).ok();
        let probe = "tool; echo \"$ODD|$TMPDIR|$ACCOUNT\"";
        assert_eq!(bash(&world, probe).ok(), "of x\nit's $(a)||\n");
        assert_eq!(bash(&world, &format!("ct-use w && {probe}")).ok(), "of x\nit's $(a)||w\n");
        assert_eq!(bash(&world, "echo x$PAGER$CLAUDE_TERM").ok(), "x\n");
        bash(&world, "ct-use w && export ODD=own").ok();
        bash(&world, "ct-use env && export ODD=new ACCOUNT=env").ok();
        assert_eq!(bash(&world, "ct-use w && echo $ACCOUNT").ok(), "w\n");
        world.write("other/file", "");
        let elsewhere =
            bash_call(&world, "ct-use w && echo x$ACCOUNT").current_dir(world.path("other")).run();
        assert_eq!(elsewhere.says("another project").ok(), "x\n");
        assert_eq!(bash(&world, "ct-use w && echo $ODD").ok(), "own\n");

        let other =
            |command| bash_call(&world, command).env("CLAUDE_CODE_SESSION_ID", "two").run().ok();
        assert_eq!(other("tool"), "system\n");
        other("ct-use env && true");
        assert_eq!(other("tool"), "of x\n");
        bash(&world, "ct-use env && export PATH=${PATH#*:}").ok();
        assert_eq!(bash(&world, "tool").ok(), "system\n");
    }
}

#[test]
fn an_unattended_run_has_windows_of_its_own_until_it_ends() {
    let world = world("bash");
    bash(&world, "ct-use aws && export ACCOUNT=person").ok();
    let job = world.call(&["sleep", "100"]).start();
    let in_job = |command| {
        let mut call = bash_call(&world, command);
        call.env("CLAUDE_PID", job.pid().to_string()).env("CLAUDE_CODE_SESSION_ATTENDED", "0");
        call.env("CLAUDE_CODE_SESSION_ID", "job").env("ACCOUNT", "job").run().ok()
    };
    assert_eq!(in_job("ct-use aws && echo $ACCOUNT"), "job\n");
    assert!(in_job("ct-read aws").contains("\njob\n"));
    assert_eq!(bash(&world, "ct-use aws && echo $ACCOUNT").ok(), "person\n");
    drop(job);
    eventually(|| Some(windows(&world)).filter(|left| left != "aws\n").map_or(Ok(()), Err));
}

#[test]
fn a_sudo_password_serves_one_command() {
    let world = world("bash");
    let sudo = "#!/bin/sh\n[ $1 = -k ] && exec rm -f ~/stamp\n[ $1 = -n ] && exec test -e ~/stamp\ntouch ~/stamp\n";
    world.script("sudo", sudo);
    bash(&world, "ct-use w && sudo true && sudo -n true").ok();
    bash(&world, "ct-use w && sudo -n true").exits(1);
    bash(&world, "ct-use w && true").ok();
    world.tmux(&["send-keys", "-t", "claude:w", "sudo true; echo $((6 * 7))", "Enter"]);
    world.wait_for_screen("claude:w", "42");
    bash(&world, "ct-use w && sudo -n true").exits(1);
}

#[test]
fn a_command_follows_its_directory_and_the_prompt_hooks_do_too() {
    for (shell, hook) in [
        ("bash", "PROMPT_COMMAND='export HERE=${PWD##*/}'"),
        ("zsh", "precmd() { export HERE=${PWD##*/} }"),
    ] {
        let world = world(shell);
        world.write(&format!("home/.{shell}rc"), hook);
        bash(&world, "ct-use w && mkdir d; set -fC").ok();
        let inside =
            |command| bash_call(&world, command).current_dir(world.path("project/d")).run().ok();
        assert_eq!(inside("ct-use w && echo $HERE"), "d\n");
        world.run(&["sh", "-c", "mv d old; mkdir d; touch d/new"]).ok();
        assert_eq!(inside("ct-use w && echo > new; echo *; rm -f ./*"), "new\n");
    }
}
