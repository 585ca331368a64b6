//! Replies, stopping, and keys that are allowed for one program.

use crate::support::*;
use claude::Caller;
use testkit::{Run, World};
use windows::protocol::{Event, Party, Request, RunId};

#[test]
fn a_reply_is_one_step_of_a_debugger() {
    let world = world("bash");
    world
        .write("project/a.py", "x = 41\nbreakpoint()\nx += 1\nprint('end')\nraise SystemExit(3)\n");
    let reply = |line| agent(&world, "a", &["ct-send", "w", "--reply", line, "Enter"]).run();
    agent(&world, "a", &["ct-run", "w", "python3 a.py"]).run().exits(124);
    assert_eq!(reply("p x").ok(), "p x\n41\n(Pdb) ");
    let step = reply("n").ok();
    assert!(step.contains("-> print('end')") && !step.contains("41"), "{step}");
    let slow = reply("p __import__('time').sleep(1) or x").ok();
    assert!(slow.ends_with("\n42\n(Pdb) "), "{slow}");
    assert_eq!(reply("c").exits(3).stdout, "c\nend\n");
}

#[test]
fn each_line_for_a_plain_reader_gets_its_own_reply() {
    let world = world("bash");
    world.write("project/a.sh", "while read -rp 'Name: ' n; do echo \"got $n\"; done");
    world.run(&["ct-run", "w", "bash a.sh"]).exits(124);
    for word in ["one", "Name:", "three"] {
        let reply = world.run(&["ct-send", "w", "--reply", word, "Enter"]).ok();
        assert_eq!(reply, format!("{word}\ngot {word}\nName: "));
    }
}

in_shells!(a_reply_at_the_prompt_is_the_commands_output: bash zsh fish dash);
fn a_reply_at_the_prompt_is_the_commands_output(shell: &str) {
    let world = world(shell);
    world.ct("echo old").ok();
    let text = world.run(&["ct-send", "w", "--reply", "seq 7 8", "Enter"]).ok();
    assert!(text.contains("7\n8\n") && !text.contains("old"), "{text}");
    world.run(&["ct-send", "w", "--reply", "-t", "1", "sleep 100", "Enter"]).exits(124);
}

/// The events that end a request to stop, from the agent of the project at `root`.
fn stop(world: &World, root: &str) -> Vec<String> {
    let mut link = connect(world, "w", Caller::Agent, &Request::Status { mark_read: false });
    next_event(&mut link);
    link.queue(&Request::From(Party {
        project: world.path(root).display().to_string(),
        ..Party::default()
    }));
    link.queue(&Request::Stop);
    let mut events = Vec::new();
    loop {
        let event = next_event(&mut link);
        events.push(format!("{event:?}"));
        if matches!(event, Event::Ended { .. } | Event::Refused(_)) {
            return events;
        }
    }
}

#[test]
fn the_agent_stops_only_what_its_projects_agent_started() {
    let world = world("bash");
    let server = "sh -c 'echo up$0; exec sleep 100' 1";
    agent(&world, "a", &["ct-run", "w", "--until", "up1", server]).run().ok();
    assert!(stop(&world, "other").concat().contains("another project"));
    let events = stop(&world, "project").concat();
    assert!(events.contains("StoppedBy(Agent)") && events.contains("Exited(130)"), "{events}");
    assert!(stop(&world, "project").concat().contains("no command"));
    world.keys(&["sleep 100", "Enter"]);
    world.wait_for_state("running");
    assert!(stop(&world, "project").concat().contains("the person started"));
    let refused = agent(&world, "a", &["ct-run", "w", "true"])
        .run()
        .exits(2)
        .says("the person is using this window");
    assert!(!refused.stderr.contains("ct-send"), "{refused:?}");
}

#[test]
fn the_agent_is_told_that_the_person_stopped_a_command() {
    let world = world("bash");
    let call = agent(&world, "a", &["ct-run", "w", "sh -c 'echo up$0; exec sleep 100' 1"]).start();
    call.wait_for_stdout("up1");
    world.keys(&["C-c"]);
    call.finish().exits(130).says("the person stopped this");
    assert_eq!(
        agent(&world, "a", &["ct-run", "w", "sh -c 'exit 130'"]).run().exits(130).stderr,
        ""
    );
}

#[test]
fn a_call_says_that_it_queues_behind_another_sessions() {
    let world = world("bash");
    let first = agent(&world, "a", &["ct-run", "w", &format!("echo up; {GATE}")]).start();
    first.wait_for_stdout("up");
    let second = agent(&world, "b", &["ct-run", "w", "echo mine"]).start();
    second.wait_for_stderr("queued behind another session's call");
    open_gate(&world);
    assert_eq!((first.finish().stderr, second.finish().ok()), (String::new(), "mine\n".to_owned()));
}

fn start(world: &World, command: &str) -> RunId {
    let run = agent(world, "a", &["ct-run", "w", "--json", "--until", "^up", command]).run().json();
    run["run"].as_u64().unwrap() as RunId
}

fn allow(world: &World, by: Caller, run: RunId) -> bool {
    matches!(next_event(&mut connect(world, "w", by, &Request::AllowKeys(Some(run)))), Event::Ok)
}

in_shells!(allowed_keys_never_reach_the_shell: bash zsh fish);
fn allowed_keys_never_reach_the_shell(shell: &str) {
    let world = world(shell);
    let run = start(&world, "sh -c 'echo up; read a; echo $a >> got; read b; echo $b >> got'");
    let send =
        |keys: &str| agent(&world, "a", &["ct-send", "--while", &run.to_string(), "w", keys]).run();
    send("early\n").exits(2);
    assert!(!allow(&world, Caller::Agent, run) && allow(&world, Caller::Person, run));
    send("one\n").ok();
    send(&format!("two\n{}", "touch leaked\n".repeat(1000))).ok();
    world.run(&["ct-read", "w", "--wait"]).ok();
    send("touch leaked\n").exits(2).says("has ended");
    assert_eq!(world.ct("cat got; ls").ok(), "one\ntwo\ngot\n");
}

#[test]
fn an_allowance_covers_neither_a_shell_nor_the_next_program() {
    let world = world("bash");
    let run = start(&world, "sh -c 'echo up; read a'; sh -c 'echo next$0; cat' 1");
    assert!(allow(&world, Caller::Person, run));
    let send = || agent(&world, "a", &["ct-send", "--while", &run.to_string(), "w", "Enter"]).run();
    send().ok();
    world.shows("next1");
    send().exits(2).says("has ended");
    world.keys(&["C-d"]);
    world.wait_for_state("idle");
    let nested = start(&world, "PS1='up$ ' bash --norc");
    assert!(!allow(&world, Caller::Person, nested));
}
