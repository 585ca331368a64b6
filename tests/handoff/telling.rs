//! How the person finds out.

use crate::support::*;
use testkit::{World, eventually, wait_for_text};

pub fn status_line(world: &World) -> String {
    world.run(&["claude-term", "status"]).ok()
}

#[test]
fn with_nobody_attached_the_desktop_and_the_agent_get_the_attach_command() {
    let world = world();
    assert_eq!(status_line(&world), "");
    let call = ask(&world, "read x");
    let attach = world.path("tmp").display().to_string();
    assert!(call.wait_for_stderr("attach -t claude:0").contains(&attach));
    let shown = wait_for_text("attach -t claude:0", || world.read("home/desktop"));
    assert!(shown.contains("project: : ask; read x"), "{shown}");
    assert_eq!(status_line(&world), "waiting for you: handoff (: ask; read x)\n");
    wait_for_text("1", || world.tmux(&["display", "-p", "-t", "claude:0", "#{window_bell_flag}"]));
    world.tmux(&["send-keys", "-t", "claude:0", "Enter"]);
    call.finish().ok();
    wait_for_text("exit 0", || world.read("home/desktop"));
    assert_eq!(status_line(&world), "");
}

#[test]
fn an_attached_person_gets_a_tmux_message_in_which_the_command_stays_text() {
    let world = world();
    world.run(&["claude-term", "new", "w"]).ok();
    let person = world.terminal((160, 30), &["claude-term", "attach", "w"]);
    wait_for_text("claude", || world.tmux(&["list-clients"]));
    let call = ask(&world, "read x # #(ls) #{pid} %Y");
    eventually(|| {
        let screen = person.screen();
        let wanted = "window handoff: project: : ask; read x # #(ls) #{pid} %Y";
        if screen.contains(wanted) { Ok(()) } else { Err(screen) }
    });
    assert!(!status_line(&world).contains('#'));
    world.tmux(&["send-keys", "-t", "claude:handoff", "Enter"]);
    assert_eq!(call.finish().exits(0).stderr, "");
    assert_eq!(world.read("home/desktop"), "");
}

#[test]
fn the_desktop_is_told_as_configured() {
    let world = world();
    world.write(CONFIG, format!("{ALLOW}[notify]\nstart = 'never'\nfinish = 'always'"));
    let _person = attend(&world);
    ask(&world, "exit 3").finish().exits(3);
    assert!(!wait_for_text("exit 3", || world.read("home/desktop")).contains("needs you"));
}

#[test]
fn the_status_line_names_a_window_that_waits() {
    let world = world();
    world.run(&["ct-run", "db", "read -p 'Password: ' x"]).exits(124);
    world.run(&["ct-run", "web", "--detach", "sleep 600"]).ok();
    assert_eq!(status_line(&world), "waiting for you: db\n");
}
