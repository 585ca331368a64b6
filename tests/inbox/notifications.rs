//! Who is told, when, and of how much.

use crate::handoffs::{ALLOW, CONFIG, ask, attend, world};
use crate::support::*;
use testkit::{Run, eventually, wait_for_text};

#[test]
fn each_item_is_told_once_and_without_its_command() {
    let world = world();
    record_notifications(&world, "grace = 0");
    world.run(&["ct-run", "db", "read -p 'Secret name: ' x; read -p 'Secret code: ' y"]).exits(124);
    wait_until_told(&world, &["prompt"]);
    world.tmux(&["send-keys", "-t", "claude:db", "a", "Enter"]);
    wait_for_text("Secret code: (", || world.run(&["ct-inbox"]).ok());
    let _call = ask(&world, "read secret");
    wait_until_told(&world, &["prompt", "handoff"]);
    world
        .run(&["ct-run", "web", "--detach", "until [ -e go ]; do sleep 0.05; done; ls secret"])
        .ok();
    world.write("project/go", "");
    let told = wait_until_told(&world, &["prompt", "handoff", "failed"]);
    assert_eq!(told[2]["summary"], "project: a job has failed");
    assert_eq!(told[2]["id"], items(&world)[2]["id"]);
    assert!(!world.read("home/told").to_lowercase().contains("secret"));
}

#[test]
fn nothing_is_told_of_what_was_over_in_time_or_is_looked_at() {
    let world = world();
    record_notifications(&world, "grace = 600");
    let person = attend(&world);
    let call = ask(&world, "read -p 'Quick? ' x");
    person.wait_for("\nQuick?");
    person.press(&["Enter"]);
    call.finish().ok();

    record_notifications(&world, "grace = 0\ndetails = true");
    world.run(&["claude-term", "new", "seen"]).ok();
    let _looking = world.terminal((100, 30), &["claude-term", "attach", "seen"]);
    wait_for_text("claude", || world.tmux(&["list-clients"]));
    world.run(&["ct-run", "seen", "read -p 'Password: ' x"]).exits(124);
    world.run(&["ct-run", "unseen", "read -p 'Other password: ' x"]).exits(124);
    let told = wait_until_told(&world, &["prompt"]);
    assert!(
        told[0]["summary"].as_str().unwrap().starts_with("project: Other password:"),
        "{told:?}"
    );
}

#[test]
fn a_command_that_fails_or_hangs_holds_nothing_up() {
    for command in ["no-such-program", "sleep 20", "'unclosed"] {
        let world = world();
        world.write(CONFIG, format!("{ALLOW}[notify]\ngrace = 0\ncommand = \"{command}\"\n"));
        let call = ask(&world, "read x");
        wait_for_text("needs you", || world.read("home/desktop"));
        world.tmux(&["send-keys", "-t", "claude:handoff", "Enter"]);
        call.finish().ok();
    }
}

/// The manual's example, with a real ntfy server of our own in place of ntfy.sh.
#[test]
fn the_ntfy_example_reaches_a_subscriber() {
    let world = world();
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let mut ntfy = world.command(testkit::tools_dir().join("ntfy/bin/ntfy"));
    let _server = ntfy.args(["serve", "--listen-http", &port.to_string()]).start();
    let poll = format!("http://{port}/my-secret-topic/json?poll=1");
    let messages = || world.run(&["curl", "-fsS", &poll]);
    eventually(|| if messages().code == 0 { Ok(()) } else { Err("ntfy is not up".into()) });

    let manual = include_str!("../../docs/inbox.md");
    let example = manual.lines().find(|line| line.contains("https://ntfy.sh/")).unwrap();
    let example = example.replace("https://ntfy.sh", &format!("http://{port}"));
    world.write(CONFIG, format!("{ALLOW}[notify]\ngrace = 0\n{example}\n"));
    let _call = ask(&world, "read x");
    let got = lines(&wait_for_text("message", || messages().stdout));
    assert_eq!(got[0]["message"], "project: a handoff waits for you");
}
