//! Prompts, timeouts, servers and the queue.

use crate::support::*;
use testkit::{Run, Signal, World, eventually};

in_shells!(a_prompt_is_reported_and_can_be_answered: bash zsh fish dash);
fn a_prompt_is_reported_and_can_be_answered(shell: &str) {
    let world = world(shell);
    world.script("ask", "#!/bin/sh\necho before; printf 'Colour? '; read x; echo got $x; exit 3\n");
    let asked = world.ct("ask").exits(124).says("`Colour?`").says("ct-send w");
    assert_eq!(asked.stdout, "before\nColour? ");
    assert_eq!(world.listed("w")["state"], "waiting");
    eventually(|| {
        if world.pane_fact("#{window_bell_flag}") == "1" { Ok(()) } else { Err("no bell".into()) }
    });
    world.run(&["ct-send", "w", "red", "Enter"]).ok();
    let run = asked.stderr.split(' ').nth(2).unwrap();
    assert_eq!(world.run(&["ct-read", "w", "--wait", run]).exits(3).stdout, "red\ngot red\n");
}

#[test]
fn real_programs_that_wait_are_caught() {
    let world = world("bash");
    for (command, says) in [
        ("read -p 'Name: ' x", "`Name:`"),
        ("python3 -c 'import getpass; getpass.getpass(\"Key: \")'", "ask the person"),
        ("ssh-keygen -t ed25519 -f key", "secret"),
        ("python3 -q", "`>>>`"),
        ("node", "`>`"),
        ("seq 500 | less", "full-screen"),
    ] {
        let window = format!("w{}", command.len());
        let ran = world.run(&["ct-run", &window, "--json", command]).exits(124).says(says);
        assert_eq!(ran.json()["state"], "waiting");
        world.run(&["claude-term", "kill", &window]).ok();
    }
}

#[test]
fn a_program_that_only_waits_on_its_terminal_is_caught_however_it_waits() {
    if testkit::hides_proc() || !cfg!(target_os = "linux") {
        return;
    }
    let world = world("bash");
    world.write("project/in.js", "process.stdin.on('data', () => {})");
    world.write("project/package.json", r#"{"scripts": {"in": "node in.js"}}"#);
    // A wait that was stopped and continued, as by Ctrl-Z and `fg`.
    let continued = "import os, select, signal
child = os.fork()
if not child:
    keys = select.poll(); keys.register(0, select.POLLIN); keys.poll(); os.read(0, 1); os._exit(0)
while open(f'/proc/{child}/stat').read().split()[2] != 'S': pass
os.kill(child, signal.SIGSTOP); os.waitpid(child, os.WUNTRACED); os.kill(child, signal.SIGCONT)
os.wait()";
    world.write("project/continued.py", continued);
    let python = |code: &str| {
        format!("python3 -c 'import asyncio, select, sys, threading as t, time\n{code}'")
    };
    for command in [
        "cat".to_owned(),
        "node in.js".to_owned(),
        "npm run -s in".to_owned(),
        "cat | node in.js".to_owned(),
        "read -t 100 x".to_owned(),
        python("while not select.select([0], [], [], 0.5)[0]: pass"),
        python("t.Thread(target=time.sleep, args=[99], daemon=True).start(); sys.stdin.read()"),
        python("l = asyncio.new_event_loop(); l.add_reader(0, l.stop); l.run_forever()"),
        "python3 continued.py".to_owned(),
    ] {
        let ran = world.ct(&format!("echo so far; {command}")).exits(124).says("`ct-send w C-d`");
        assert_eq!(ran.stdout, "so far\n", "{command}");
        world.run(&["ct-send", "w", "C-d"]).ok();
        assert!(world.run(&["ct-read", "w", "--wait"]).code < 2, "{command}");
    }
}

#[test]
fn a_watcher_is_reported_with_its_key_for_quitting() {
    let world = world("bash");
    let watcher = "process.stdin.setRawMode(true).on('data', key => key == 'q' && process.exit(3))
        setInterval(() => {}, 500); console.log('1 passed\\n  press h to show help, press q to quit')";
    world.write("project/watch.js", watcher);
    assert!(world.ct("node watch.js").exits(124).says("`ct-send w q`").stdout.contains("1 passed"));
    world.run(&["ct-send", "w", "q"]).ok();
    world.run(&["ct-read", "w", "--wait"]).exits(3);
}

#[test]
fn slow_and_quiet_commands_are_not_waiting() {
    let world = world("bash");
    let reader = "import sys, threading as t, time; t.Thread(target=sys.stdin.readline, daemon=True).start(); time.sleep(1.2)";
    let mut calls = vec![
        "printf 'Status: '; sleep 1.2 | cat".to_owned(),
        "node -e 'process.stdout.write(\"Result: \"); setTimeout(() => {}, 1200)'".to_owned(),
        "node -e 'process.stdin.resume(); setTimeout(process.exit, 2500)'".to_owned(),
        "node -e 'process.stdin.resume(); child_process.exec(\"sleep 2\", () => process.exit())'"
            .to_owned(),
        format!("python3 -c '{reader}'"),
    ];
    if cfg!(target_os = "linux") && !testkit::hides_proc() {
        calls.push("printf 'Continue? [y/N] '; sleep 1.2".to_owned());
        calls.push("stty raw; printf '> '; sleep 1.2; stty sane".to_owned());
    }
    let start =
        |(n, command): (_, String)| world.call(&["ct-run", &format!("w{n}"), &command]).start();
    let calls: Vec<_> = calls.into_iter().enumerate().map(start).collect();
    calls.into_iter().for_each(|call| drop(call.finish().ok()));
}

/// A world in which the recorder may not see what `hidden` is blocked in.
fn without_ptrace() -> World {
    let world = world("bash");
    let undumpable = "import ctypes, sys, time\nif sys.platform == 'linux': ctypes.CDLL(None).prctl(4, 0, 0, 0, 0)";
    world.script("hidden", &format!("#!/usr/bin/env python3\n{undumpable}\nexec(sys.argv[1])\n"));
    let as_root = world.run(&["id", "-u"]).ok() == "0\n";
    let limited: &[&str] =
        if as_root { &["setpriv", "--bounding-set", "-sys_ptrace"] } else { &[] };
    world.run(&[limited, &["ct-run", "w", "true"]].concat()).ok();
    world
}

#[test]
fn where_the_system_hides_the_wait_known_shapes_count() {
    let world = without_ptrace();
    world.ct("hidden 'print(end=\"Status: \", flush=True); time.sleep(1.2)'").ok();
    world.ct("hidden 'input(\"Proceed? [y/N] \")'").exits(124).says("[y/N]");
    world.run(&["ct-send", "w", "y", "Enter"]).ok();
    world.run(&["ct-read", "w", "--wait"]).ok();
    world.ct("hidden 'import getpass; getpass.getpass()'").exits(124).says("secret");
    world.run(&["ct-send", "w", "Enter"]).ok();
    world.run(&["ct-read", "w", "--wait"]).ok();
    // Linux still tells that the terminal has a reader.
    let is_told = cfg!(target_os = "linux") && !testkit::hides_proc();
    let (limit, says) = if is_told { ("40", "`hm`") } else { ("2", "out of time") };
    world.run(&["ct-run", "w", "-t", limit, "hidden 'input(\"hm \")'"]).exits(124).says(says);
}

#[test]
fn a_host_key_is_the_persons_to_accept_and_the_message_has_its_own_line() {
    let ask = "ct-run w \"read -p 'Are you sure you want to continue connecting (yes/no)? '\" 2>&1";
    let said = world("bash").run(&["sh", "-c", ask]).exits(124).stdout;
    assert!(
        said.contains("(yes/no)? \nct-run: ")
            && said.contains("person's decision")
            && !said.contains("ct-send"),
        "{said}"
    );
}

#[test]
fn with_w_the_person_answers() {
    let world = world("zsh");
    let call = world.ct_in_background(&["-w"], "read 'x?Go on? '; echo got $x");
    call.wait_for_stderr("Go on?");
    world.keys(&["yes", "Enter"]);
    assert_eq!(call.finish().ok(), "started\nGo on? yes\ngot yes\n");
}

#[test]
fn a_late_answer_is_refused() {
    let world = world("bash");
    world.ct("read -p 'Delete? ' a; read -p 'Really? ' b; echo end $a $b").exits(124);
    world.keys(&["n", "Enter"]);
    world.shows("\nReally?");
    world.run(&["ct-send", "w", "y", "Enter"]).exits(2).says("already answered");
    world.run(&["ct-send", "w", "y", "Enter"]).exits(2).says("already answered");
    world.keys(&["n", "Enter"]);
    assert!(world.run(&["ct-read", "w", "--wait"]).ok().ends_with("end n n\n"));
    world.run(&["ct-send", "w", "y", "Enter"]).exits(2).says("already answered");
    world.run(&["ct-send", "w", "echo $((6 * 7))", "Enter"]).ok();
    assert_eq!(line_count(&world.shows("42"), "ready$ y"), 0);
}

#[test]
fn a_timeout_leaves_the_command_running_and_wait_gives_the_rest() {
    let world = world("bash");
    world.ct("true").ok();
    let first =
        world.run(&["ct-run", "w", "-t", "1", &format!("echo one; {GATE}; echo two; (exit 5)")]);
    let first = first.exits(124).says("do not run it again");
    world.ct("touch ran").exits(2).says("busy with sh");
    let second = world.run(&["ct-read", "w", "--wait", "-t", "0.1"]).exits(124);
    open_gate(&world);
    let rest = world.run(&["ct-read", "w", "--wait"]).exits(5);
    assert_eq!(first.stdout + &second.stdout + &rest.stdout, "one\ntwo\n");
    assert_eq!(world.ct("ls").ok(), "gate\n");
    world.run(&["ct-read", "w", "--wait", "1"]).exits(2).says("no run 1");
}

#[test]
fn a_server_is_left_running() {
    let world = world("bash");
    let ready = world.run(&["ct-run", "w", "--until", "^ready \\d+$", "echo ready 1; sleep 100"]);
    assert_eq!(ready.ok(), "ready 1\n");
    assert_eq!(world.listed("w")["state"], "running");
    world.run(&["ct-send", "w", "C-c"]).ok();
    world.run(&["ct-read", "w", "--wait"]).exits(130);
    world
        .run(&["ct-run", "w", "--until", "ready", "true ready"])
        .exits(1)
        .says("before anything matched");
    world.run(&["ct-run", "w", "--detach", &format!("echo all; {GATE}")]).ok();
    open_gate(&world);
    assert_eq!(world.run(&["ct-read", "w", "--wait"]).ok(), "all\n");
}

#[test]
fn calls_queue_and_those_given_up_never_run() {
    let world = world("bash");
    let first = world.ct_in_background(&[], GATE);
    let [queued, interrupted, killed] = ["echo queued", "touch ran", "touch ran"]
        .map(|command| world.call(&["ct-run", "w", command]).start());
    world.run(&["ct-run", "w", "-t", "1", "touch ran"]).exits(2).says("nothing was done");
    interrupted.signal(Signal::INT);
    assert_ne!(interrupted.finish().code, 0);
    killed.signal(Signal::KILL);
    killed.finish();
    open_gate(&world);
    first.finish().ok();
    assert_eq!(queued.finish().ok(), "queued\n");
    assert_eq!(world.ct("ls").ok(), "gate\n");
}

in_shells!(callers_that_race_to_create_a_window_share_one: bash zsh fish dash);
fn callers_that_race_to_create_a_window_share_one(shell: &str) {
    let world = world(shell);
    let calls: Vec<_> = (0..12)
        .map(|n| world.call(&["ct-run", "w", &format!("echo {n} | tee -a log")]).start())
        .collect();
    for (n, call) in calls.into_iter().enumerate() {
        assert_eq!(call.finish().ok(), format!("{n}\n"));
    }
    assert_eq!(world.read("project/log").lines().count(), 12);
    assert_eq!(world.tmux(&["list-windows", "-a", "-F", "#W"]), "w\n");
}
