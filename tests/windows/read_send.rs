//! `ct-read` and `ct-send`.

use crate::support::*;
use testkit::{Run, wait_for_text};

#[test]
fn read_gives_the_last_lines() {
    let world = world("bash");
    world.ct("seq 5000").ok();
    world.shows("5000\nready$");
    let read = |flags: &[&str]| world.call(&["ct-read", "w"]).args(flags).run().ok();
    assert_eq!(read(&[]).lines().count(), 40);
    assert_eq!(read(&["-n", "3"]).trim_end(), "4999\n5000\nready$");
    assert!(read(&["-a"]).contains("seq 5000\n1\n2\n"));
    assert_eq!(read(&["-n", "4000"]).lines().next(), Some("1002"));
    let json = world.run(&["claude-term", "read", "w", "-n", "2", "--json"]).json();
    assert!(json["state"] == "idle" && json["output"].as_str().unwrap().starts_with("5000\n"));
}

in_shells!(new_gives_each_line_once: bash zsh fish dash);
fn new_gives_each_line_once(shell: &str) {
    let world = world(shell);
    let new = || world.run(&["ct-read", "w", "--new"]).ok();
    world.ct("seq 11 12").ok();
    assert!(new().contains("seq 11 12\n11\n12\n"));
    world.ct("seq 21 22").ok();
    world.run(&["ct-read", "w", "--idle", "0.3"]).ok();
    assert_eq!(new(), "");
    world.ct("seq 31 32").ok();
    let text = new();
    assert!(
        text.contains("\n31\n32\n") && !text.contains("22") && !text.contains("__ct"),
        "{text}"
    );
}

#[test]
fn follow_streams_until_the_window_closes() {
    let world = world("zsh");
    world.ct("seq 3").ok();
    let follower = world.call(&["ct-read", "w", "--follow", "-n", "2"]).start();
    assert_eq!(follower.wait_for_stdout("3\n"), "2\n3\n");
    world.ct("seq 41 42").ok();
    follower.wait_for_stdout("41\n42\n");
    world.run(&["claude-term", "kill", "w"]).ok();
    follower.finish().ok();
}

in_shells!(until_means_the_command_that_was_just_sent: bash zsh fish);
fn until_means_the_command_that_was_just_sent(shell: &str) {
    let world = world(shell);
    world.ct("echo ready").ok();
    world.run(&["ct-send", "w", "true ready", "Enter"]).ok();
    world.run(&["ct-read", "w", "--until", "ready"]).exits(1).says("before anything matched");
    world.run(&["ct-send", "w", "echo up; sleep 100", "Enter"]).ok();
    assert_eq!(world.run(&["ct-read", "w", "--until", "up"]).ok(), "up\n");
    world.run(&["ct-read", "w", "--until", "never", "-t", "0.1"]).exits(124);
}

#[test]
fn a_full_screen_program_is_read_from_the_screen() {
    let world = world("bash");
    world.run(&["ct-run", "first", "true"]).ok();
    world
        .ct("printf hint; seq 1001 2000 | less")
        .exits(124)
        .says("`ct-read w`")
        .says("-t claude:1");
    world.ct("true").exits(2).says("`ct-read w --wait`");
    assert!(world.run(&["ct-read", "w", "--until", "1001"]).ok().starts_with("1001\n"));
    world.run(&["ct-read", "w", "--until", "1001", "-t", "0.2"]).exits(124);
    assert!(world.run(&["ct-read", "w"]).ok().trim_start().starts_with("1001\n"));
    world.run(&["ct-send", "w", "Down", "G"]).ok();
    assert!(world.run(&["ct-read", "w", "--until", "^2000"]).ok().contains("1999\n2000\n"));
    world.run(&["ct-send", "w", "q"]).ok();
    world.run(&["ct-read", "w", "--wait"]).ok();
}

#[test]
fn until_finds_a_full_screen_programs_text_and_a_later_read_has_none_of_it() {
    let world = world("bash");
    let program =
        format!("seq 5000; printf '\\e[?1049h'; seq -f x%g 30000; {GATE}; printf '\\e[?1049l'");
    world.run(&["ct-run", "w", "--until", "^x30000", &program]).ok();
    open_gate(&world);
    world.run(&["ct-read", "w", "--wait"]).ok();
    let read = world.run(&["ct-read", "w", "-n", "3000"]).ok();
    assert!(read.lines().count() == 3000 && !read.contains("\nx"), "{read}");
}

#[test]
fn reading_masks_credentials_and_running_does_not() {
    let world = world("bash");
    let token = format!("ghp_{}", "a1B2".repeat(9));
    world.write("project/token", format!("{token}\n"));
    assert_eq!(world.ct("cat token").ok().trim(), token);
    let until =
        |session, pattern| agent(&world, session, &["ct-read", "w", "--until", pattern]).run();
    assert_eq!(until("a", "masked").ok(), "[masked]\n");
    for flags in [&["--new"][..], &[], &["-a"], &["--json"]] {
        let text = world.call(&["ct-read", "w"]).args(flags).run().ok();
        assert!(text.contains("[masked]") && !text.contains(&token), "{flags:?}: {text}");
    }
    until("b", "ghp_a1").exits(1);
    assert!(world.run(&["ct-read", "w", "--raw"]).ok().contains(&token));
    assert!(world.run(&["ct-read", "w", "--wait"]).ok().contains(&token));
}

#[test]
fn sent_text_arrives_intact() {
    let world = world("bash");
    world.run(&["ct-run", "w", "--detach", "cat > got"]).ok();
    testkit::wait_for_text("cat", || world.pane_fact("#{pane_current_command}"));
    let (long, many) = ("z".repeat(100_000), "línea; #{x}\n".repeat(9000));
    world.run(&["ct-send", "w", "-n a;", "Space", ";", "Enter"]).ok();
    world.run(&["ct-send", "w", "-l", "--flag", "Enter\n"]).ok();
    world.run(&["claude-term", "send", "w", &long, "Enter"]).ok();
    world.call(&["ct-send", "w", "-"]).run_with(&many).ok();
    world.run(&["ct-send", "w", "C-d"]).ok();
    world.run(&["ct-read", "w", "--wait"]).ok();
    assert!(world.read("project/got") == format!("-n a; ;\n--flag Enter\n{long}\n{many}"));
}

in_shells!(several_lines_run_one_by_one: bash zsh fish dash);
fn several_lines_run_one_by_one(shell: &str) {
    let world = world(shell);
    world.run(&["claude-term", "new", "w"]).ok();
    world.run(&["ct-send", "w", "echo a >>log\r\necho b >>log\n"]).ok();
    wait_for_text("a\nb\n", || world.read("project/log"));
    world.run(&["ct-send", "w", "export SENT=yes", "Enter"]).ok();
    assert_eq!(world.ct("echo $SENT").ok(), "yes\n");
}

in_shells!(sent_text_does_not_merge_with_the_persons: bash zsh fish);
fn sent_text_does_not_merge_with_the_persons(shell: &str) {
    let world = world(shell);
    world.run(&["claude-term", "new", "w"]).ok();
    world.keys(&["echo half "]);
    world.shows("echo half");
    world.run(&["ct-send", "w", "echo "]).ok();
    world.run(&["ct-send", "w", "sent", "Enter"]).ok();
    world.shows("\nsent\nready$ echo half");
}

#[test]
fn keys_cannot_be_allowed_for_a_program_whose_leftovers_a_shell_would_read() {
    use windows::protocol::{Event, Request};
    let world = world("bash");
    for (index, (next, is_allowed)) in
        [("bash", false), ("exec $SHELL -l", false), ("echo ls | sh", true)].into_iter().enumerate()
    {
        let (name, command) = (format!("w{index}"), format!("sh -c 'echo up; read a'; {next}"));
        let words = ["ct-run", &name, "--json", "--until", "^up", &command];
        let run = agent(&world, "a", &words).run().json()["run"].as_u64().unwrap();
        let request = Request::AllowKeys(Some(run.try_into().unwrap()));
        let answer = next_event(&mut connect(&world, &name, claude::Caller::Person, &request));
        assert_eq!(matches!(answer, Event::Ok), is_allowed, "{next}");
    }
}

#[test]
fn a_prompt_keeps_its_inbox_item_while_the_person_types_from_the_console() {
    use windows::protocol::{Event, Request};
    let world = world("bash");
    world.run(&["ct-run", "w", "read -sp 'Password: ' x"]).exits(124);
    world.run(&["ct-read", "w", "--idle", "1.1"]).exits(0);
    let items = || world.run(&["ct-inbox", "--json"]).ok();
    let before = testkit::wait_for_text("Password:", items);
    for key in ["a", "b"] {
        let request = Request::Press(key.to_owned());
        let answer = next_event(&mut connect(&world, "w", claude::Caller::Person, &request));
        assert!(matches!(answer, Event::Ok));
    }
    assert_eq!(items(), before);
}
