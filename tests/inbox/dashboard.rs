//! The dashboard on a terminal of 44 columns.

use crate::handoffs::{ask, assert_stored_nowhere, attend, hand_off, wait_for_pending, world};
use crate::support::*;
use testkit::{Run, wait_for_text};

#[test]
fn a_sudo_is_approved_and_answered_from_the_list() {
    let world = world();
    let sudo = "#!/bin/bash\n[ $1 = -n ] && exit 1; [ $1 = -k ] && exit\n\
        read -sp 'Password: ' x; echo; echo got ${#x}\n";
    world.script("sudo", sudo);
    let person = dashboard(&world);
    person.wait_for("Nothing needs you.");
    let call = hand_off(&world, "touch began; sudo id");
    person.wait_for("It runs as another user.");
    assert!(!world.path("project/began").exists());
    press_until(&person, "y", "Ctrl-] back");
    person.wait_for("Password:");
    person.press(&["open sesame", "Enter"]);
    assert_eq!(call.finish().ok(), "Password: \ngot 11\n");
    person.wait_for("Nothing needs you.");
    assert_stored_nowhere(&world, "open sesame");
}

#[test]
fn a_handoff_is_left_and_declined_in_its_turn_or_before() {
    let world = world();
    let _watcher = attend(&world);
    let running = ask(&world, "read -p 'Code: ' x");
    wait_for_pending(&world, 1);
    let queued = ask(&world, "touch ran");
    wait_for_pending(&world, 2);
    let person = dashboard(&world);
    person.wait_for("Needs you (2)");
    press_until(&person, "Enter", "Ctrl-] back");
    person.wait_for("\nCode:");
    person.press(&["C-]"]);
    person.wait_for("Needs you (2)");
    person.press(&["Down"]);
    person.wait_for("It waits behind another");
    press_until(&person, "n", "Needs you (1)");
    queued.finish().exits(2).says("declined");
    press_until(&person, "n", "Nothing needs you.");
    running.finish().exits(130);
    assert!(!world.path("project/ran").exists());
}

#[test]
fn enter_goes_to_a_prompt_and_the_answer_leads_back() {
    let world = world();
    world.run(&["ct-run", "db", "read -p 'Your name: ' x; echo $x > name"]).exits(124);
    let person = dashboard(&world);
    person.wait_for("> prompt db@project");
    person.wait_for("Windows (1)");
    person.press(&["Enter"]);
    wait_for_text("claude", || world.tmux(&["list-clients"]));
    person.wait_for("Your name:");
    person.press(&["alice", "Enter"]);
    person.wait_for("Nothing needs you.");
    assert_eq!(world.read("project/name"), "alice\n");
    person.wait_for("exit 0 now");
}

#[test]
fn a_failure_shows_its_last_lines_until_it_is_dismissed() {
    let world = world();
    let job = "until [ -e go ]; do sleep 0.05; done; echo port $((40 * 2)) is taken; (exit 3)";
    world.run(&["ct-run", "web", "--detach", job]).ok();
    let person = dashboard(&world);
    world.write("project/go", "");
    person.wait_for("port 80 is taken");
    press_until(&person, "d", "Nothing needs you.");
    world.run(&["ct-read", "web"]).ok();
    assert_eq!(status_line(&world), "");
}

#[test]
fn the_terminal_is_given_back_after_a_key_or_a_signal() {
    for (key, code) in [(Some("q"), 0), (Some("C-c"), 0), (None, 130)] {
        let world = world();
        let script = "stty -g > before; echo top; sh -c 'echo $$ > pid; exec ct-inbox'; code=$?; \
            stty -g > after; echo left $code";
        let person = world.lasting_terminal((44, 10), &["sh", "-c", script]);
        person.wait_for("q quit");
        match key {
            Some(key) => person.press(&[key]),
            None => drop(world.run(&["sh", "-c", "kill $(cat pid)"]).ok()),
        }
        assert_eq!(person.wait_for("left").trim(), format!("top\nleft {code}"));
        assert_eq!(world.read("project/before"), world.read("project/after"));
    }
}

#[test]
fn it_works_in_a_tmux_popup() {
    let world = world();
    world.run(&["ct-run", "db", "read -p 'Your name: ' x"]).exits(124);
    world.run(&["claude-term", "new", "other"]).ok();
    let person = world.terminal((80, 30), &["claude-term", "attach", "other"]);
    let client = wait_for_text("/dev", || world.tmux(&["list-clients", "-F", "#{client_name}"]));
    let _popup = world.call(&["tmux", "popup", "-c", client.trim(), "-E", "ct-inbox"]).start();
    person.wait_for("> prompt db@project");
    person.press(&["Enter"]);
    testkit::eventually(|| {
        let clients = world.tmux(&["list-clients"]);
        if clients.lines().count() == 2 { Ok(()) } else { Err(clients) }
    });
    person.press(&["alice", "Enter"]);
    person.wait_for("Nothing needs you.");
}

#[test]
fn the_agent_gets_only_the_list() {
    let world = world();
    let _call = ask(&world, "read x");
    wait_for_kinds(&world, &["handoff"]);
    let agent = world.lasting_terminal((200, 10), &["env", "CLAUDECODE=1", "ct-inbox"]);
    assert!(agent.wait_for("handoff@project").contains("are the person's"));
}

#[test]
fn allowed_keys_end_with_the_program_and_not_with_its_command_line() {
    for command in ["python3 -q; cat", "python3 -q; exec cat"] {
        let world = world();
        world.write("project/two", format!("{command}\n"));
        world.run(&["ct-run", "repl", "bash two"]).exits(124);
        let person = dashboard(&world);
        person.wait_for("s allow ct-send while `bash two` runs");
        press_until(&person, "s", "stop allowing");
        world.run(&["ct-send", "repl", "exit()", "Enter"]).ok();
        person.wait_for("s allow ct-send");
    }
}
