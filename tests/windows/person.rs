//! The person shares the window: they type, interrupt, scroll, split and attach.

use crate::support::*;
use testkit::{Run, Signal, eventually};

in_shells!(ctrl_c_ends_every_line: bash zsh fish dash ksh);
fn ctrl_c_ends_every_line(shell: &str) {
    let world = world(shell);
    let call = world.ct_in_background(&[], "sleep 100\ntouch after");
    world.keys(&["C-c"]);
    call.finish().exits(130);
    assert_eq!(world.ct("ls").ok(), "");
}

in_shells!(a_signal_interrupts_the_command: bash zsh fish dash);
fn a_signal_interrupts_the_command(shell: &str) {
    let world = world(shell);
    for signal in [Signal::INT, Signal::TERM] {
        let call = world.ct_in_background(&[], "sleep 100");
        call.signal(signal);
        call.finish().exits(130);
        assert_eq!(world.ct("echo next").ok(), "next\n");
    }
}

in_shells!(an_unfinished_command_of_the_persons_is_left_alone: bash zsh);
fn an_unfinished_command_of_the_persons_is_left_alone(shell: &str) {
    let world = world_with(shell, "PS2='more> '");
    world.ct("true").ok();
    world.keys(&["echo person \\", "Enter"]);
    world.shows("more>");
    world.ct("touch ran").exits(2).says("middle of a command");
    world.keys(&["alone", "Enter"]);
    world.shows("person alone\n");
    assert_eq!(world.ct("ls").ok(), "");
}

in_shells!(the_persons_program_gets_nothing: bash zsh fish dash);
fn the_persons_program_gets_nothing(shell: &str) {
    let world = world(shell);
    world.ct("true").ok();
    world.wait_for_state("idle");
    world.keys(&["cat > got", "Enter"]);
    testkit::wait_for_text("cat", || world.pane_fact("#{pane_current_command}"));
    world.ct("touch ran").exits(2).says("cat");
    world.run(&["ct-run", "w", "-f", "touch ran"]).exits(2).says("no shell's prompt");
    world.keys(&["C-d"]);
    world.wait_for_state("idle");
    assert_eq!(world.ct("ls; cat got").ok(), "got\n");
}

#[test]
fn it_keeps_to_its_pane() {
    let world = world("bash");
    world.ct("MINE=yes").ok();
    let pane = world.pane_fact("#{pane_id}");
    world.tmux(&["split-window", "-t", "claude:w", "cat > got"]);
    world.tmux(&["set", "-w", "-t", "claude:w", "synchronize-panes", "on"]);
    world.tmux(&["copy-mode", "-t", &pane]);
    assert_eq!(world.ct("echo $MINE").ok(), "yes\n");
    world.run(&["ct-send", "w", "echo sent$MINE", "Enter"]).ok();
    world.run(&["ct-read", "w", "--until", "sentyes"]).ok();
    assert_eq!(world.tmux(&["display", "-p", "-t", &pane, "#{pane_in_mode}"]), "1\n");

    world.tmux(&["new-session", "-d", "-s", "elsewhere", "sleep 100"]);
    world.tmux(&["join-pane", "-s", &pane, "-t", "elsewhere:"]);
    assert_eq!(world.ct("echo $MINE; cat got").ok(), "yes\n");
    assert!(world.run(&["ct-read", "w"]).ok().contains("echo $MINE"));
}

#[test]
fn a_narrow_client_cuts_nothing() {
    let world = world("bash");
    world.ct("true").ok();
    let _phone = world.terminal((40, 20), &["claude-term", "attach", "w"]);
    eventually(
        || if world.pane_fact("#{pane_width}") == "40" { Ok(()) } else { Err("wide".into()) },
    );
    let long = "y".repeat(150);
    assert_eq!(world.ct(&format!("echo {long}")).ok(), format!("{long}\n"));
    // tmux tells the terminal of a new size a moment after it lays the window out.
    assert_eq!(testkit::wait_for_text("19 ", || world.ct("stty size").ok()), "19 200\n");
    world.keys(&["stty size", "Enter"]);
    world.shows("19 40");
}

#[test]
fn a_new_window_does_not_move_the_view() {
    let world = world("bash");
    world.ct("echo first").ok();
    let terminal = world.terminal((100, 30), &["claude-term", "attach"]);
    terminal.wait_for("first");
    world.run(&["ct-run", "second", "echo second window"]).ok();
    assert!(world.listed("w")["viewing"] == true && world.listed("second")["viewing"] == false);
    terminal.press(&["claude-term attach second", "Enter"]);
    terminal.wait_for("second window");
}

#[test]
fn the_users_tmux_configuration_holds() {
    let world = world("zsh");
    let config = "set -g base-index 1\nset -g pane-base-index 1\nset -g default-command 'sleep 100'\n\
        set -g remain-on-exit on\nset -g automatic-rename on\nset -g allow-rename on\nset -g renumber-windows on";
    world.write("home/.tmux.conf", config);
    world.tmux(&["new-session", "-d", "-s", "claude-other"]);
    world.tmux(&["new-session", "-d", "-s", "claude"]);
    let globals = || ["-g", "-gw", "-s"].map(|scope| world.tmux(&["show-options", scope]));
    let before = globals();
    assert_eq!(world.ct("printf '\\033krenamed\\033\\\\ok'; stty size").ok(), "ok50 200\n");
    assert_eq!(world.run(&["ct-run", "sleep", "echo mine"]).ok(), "mine\n");
    assert_eq!(world.pane_fact("#{window_index}"), "2");
    world.ct("exit").exits(125);
    assert_eq!(world.ct("echo again").ok(), "again\n");
    assert_eq!(globals(), before);
}

#[test]
fn a_configuration_that_makes_or_destroys_sessions_works() {
    for config in ["new-session -d -s claude", "set -g destroy-unattached on"] {
        let world = world("bash");
        world.write("home/.tmux.conf", config);
        assert_eq!(world.ct("echo ok").ok(), "ok\n", "{config}");
    }
}

#[test]
fn no_secret_reaches_the_server_and_nothing_of_claudes_a_window() {
    let world = world("bash");
    let mut call = world.call(&["ct-run", "w", "env; tty"]);
    call.envs([
        ("CLOUD_SECRET", "hush"),
        ("ANTHROPIC_API_KEY", "k"),
        ("CLAUDECODE", "1"),
        ("CLAUDE_CODE_X", "1"),
        ("GPG_TTY", "/dev/null"),
    ]);
    let env = call.run().ok();
    assert!(
        env.contains("CLOUD_SECRET=hush\n")
            && env.contains("CLAUDE_TERM=1\n")
            && env.contains("CLAUDE_CONFIG_DIR=")
    );
    assert!(env.contains(&format!("GPG_TTY={}\n", env.lines().last().unwrap())), "{env}");
    assert!(
        !["ANTHROPIC", "CLAUDECODE", "CLAUDE_CODE", "\nENV="].iter().any(|name| env.contains(name)),
        "{env}"
    );
    assert!(!world.tmux(&["show-environment", "-g"]).contains("hush"));
    world.run(&["grep", "-rq", "hush", "../tmp"]).exits(1);
    world.run(&["ct-run", "other", "printenv CLOUD_SECRET"]).exits(1);
}

in_shells!(a_call_interrupted_after_ctrl_s_never_runs: bash zsh dash);
fn a_call_interrupted_after_ctrl_s_never_runs(shell: &str) {
    let world = world(shell);
    world.ct("true").ok();
    world.wait_for_state("idle");
    world.keys(&["C-s"]);
    let call = world.call(&["ct-run", "w", "touch ran"]).start();
    world.wait_for_state("running");
    call.signal(Signal::TERM);
    call.finish().exits(130);
    world.keys(&["C-q"]);
    assert_eq!(world.ct("ls").ok(), "");
}

in_shells!(a_picker_that_a_key_opened_gets_nothing: bash zsh);
fn a_picker_that_a_key_opened_gets_nothing(shell: &str) {
    let binding = match shell {
        "bash" => r#"bind -x '"\C-t": chosen=$(picker)'"#,
        _ => "pick() { chosen=$(picker) }; zle -N pick; bindkey ^T pick",
    };
    let world = world_with(shell, binding);
    let picker =
        "exec </dev/tty; was=$(stty -g); stty raw; printf 'pick> ' >/dev/tty; head -c1; stty $was";
    world.script("picker", &format!("#!/bin/sh\n{picker}\n"));
    world.ct("true").ok();
    world.wait_for_state("idle");
    world.keys(&["C-t"]);
    world.shows("pick>");
    world.ct("touch ran").exits(2).says("the person is using this window");
    world.keys(&["x"]);
    world.wait_for_state("idle");
    assert_eq!(world.ct("ls; echo $chosen").ok(), "x\n");
}
